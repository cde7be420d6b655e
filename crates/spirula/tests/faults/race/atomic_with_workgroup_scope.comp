// Atomics of workgroup scope update a total that all workgroups share.
// check: --groups 2 --zeros total=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) buffer Total { uint total[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    atomicAdd(total[0], i + 1, gl_ScopeQueueFamily, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
#else
    atomicAdd(total[0], i + 1, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);  //~ error race
#endif
}
