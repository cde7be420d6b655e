// One invocation of each workgroup updates a total under a lock.
// check: --groups 4 --zeros lock=1 --zeros total=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) buffer Lock { uint lock[]; };
layout(binding = 1) coherent buffer Total { uint total[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
    if (t != 0) return;
    while (atomicExchange(lock[0], 1, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) != 0) {}
    total[0] += g + 1;
    atomicStore(lock[0], 0u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
