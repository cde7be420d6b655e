// One invocation releases the workgroup's results without waiting for the others to write them.
// check: --groups 2 --zeros parts=128 --zeros done=1 --zeros y=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    parts[i] = i + 1;  //~ related
#ifdef FIXED
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
#endif
    if (t != 0) return;
    uint before = atomicAdd(done[0], 1, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    if (before != gl_NumWorkGroups.x - 1) return;
    uint sum = 0;
    for (uint p = 0; p < parts.length(); p++) sum += parts[p];  //~ error race
    y[0] = sum;
}
