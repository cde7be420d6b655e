// The last workgroup sums the parts of all, and then clears the counter with a plain store.
// check: --groups 4 --zeros parts=256 --zeros done=1 --zeros y=64
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) coherent buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
shared uint before;
const int BOTH = gl_StorageSemanticsBuffer | gl_StorageSemanticsShared;

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    parts[i] = i + 1;
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BOTH, gl_SemanticsAcquireRelease);
    if (t == 0) before = atomicAdd(done[0], 1, gl_ScopeQueueFamily, BOTH, gl_SemanticsAcquireRelease);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BOTH, gl_SemanticsAcquireRelease);
    if (before != gl_NumWorkGroups.x - 1) return;
    uint sum = 0;
    for (uint p = 0; p < gl_NumWorkGroups.x; p++) sum += parts[p * 64 + 63 - t];
    y[t] = sum;
    if (t == 0) done[0] = 0;
}
