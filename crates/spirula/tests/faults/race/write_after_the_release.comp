// The partial result is scaled after the counter has released it.
// check: --groups 2 --zeros parts=2 --zeros done=1 --zeros y=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };

void main() {
    uint g = gl_WorkGroupID.x;
    parts[g] = g + 1;
#ifdef FIXED
    parts[g] *= 3;
#endif
    uint before = atomicAdd(done[0], 1, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
#ifndef FIXED
    parts[g] *= 3;  //~ related
#endif
    if (before == 1) y[0] = parts[0] + parts[1];  //~ error race
}
