#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_spirv_intrinsics : require
#include "check.glsl"

// Subgroups have 32 invocations.
layout(local_size_x = 64) in;
shared int least = {};
shared uint most = {}, once = {};
shared float total = {};

spirv_instruction(set = "GLSL.std.450", id = 4) float magnitude(float x);
spirv_instruction(id = 81) uint component(uvec2 v, spirv_literal int index);

void main() {
    uint lane = gl_SubgroupInvocationID;
    CHECK(gl_SubgroupSize == 32 && gl_NumSubgroups == 2 && gl_SubgroupID * 32 + lane == gl_LocalInvocationIndex);
    CHECK(subgroupAdd(lane) == 496 && subgroupInclusiveAdd(1) == lane + 1 && subgroupExclusiveAdd(1.0) == lane);
    CHECK(subgroupMin(int(lane) - 1) == -1 && subgroupMax(lane - 1) == 0xFFFFFFFFu && subgroupClusteredOr(lane, 4) == (lane | 3));
    CHECK(subgroupXor(lane == 3) && !subgroupAnd(lane == 3) && subgroupAny(lane == 3) && !subgroupAllEqual(lane));
    CHECK(subgroupBallot(lane < 4) == uvec4(15, 0, 0, 0) && subgroupBallotExclusiveBitCount(uvec4(1)) == uint(lane > 0));
    CHECK(subgroupShuffleXor(lane, 1) == (lane ^ 1) && subgroupBroadcast(lane, 7) == 7 && subgroupElect() == (lane == 0));
    CHECK(subgroupQuadSwapVertical(lane) == (lane ^ 2) && subgroupQuadBroadcast(lane, 1) == (lane & ~3u) + 1);

    atomicMin(least, 10 - int(lane));
    atomicMax(most, lane - 1, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    atomicAdd(total, 0.5);
    atomicCompSwap(once, 0, 9);
    barrier();
    CHECK(least == -21 && most == 0xFFFFFFFFu && total == 32.0 && once == 9);
    CHECK(magnitude(-float(lane)) == lane && component(uvec2(1, lane), 1) == lane);
}
