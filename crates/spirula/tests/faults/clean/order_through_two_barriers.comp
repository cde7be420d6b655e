// A write reaches another subgroup through a subgroup barrier and then a release and an acquire.
// check: --groups 1 --zeros y=1
#version 460
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[64], done;

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t == 0) done = 0;
    barrier();
    cells[t] = t + 1;
    subgroupBarrier();
    if (!subgroupElect()) return;
    uint before = atomicAdd(done, 1, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    if (before != gl_NumSubgroups - 1) return;
    uint sum = 0;
    for (uint k = 0; k < 64; k++) sum += cells[k];
    y[0] = sum;
}
