// The counter releases each partial result, but the last workgroup does not acquire them.
// check: --groups 4 --zeros parts=4 --zeros done=1 --zeros y=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
#ifdef FIXED
const int ORDER = gl_SemanticsAcquireRelease;
#else
const int ORDER = gl_SemanticsRelease;
#endif

void main() {
    uint g = gl_WorkGroupID.x;
    parts[g] = g + 1;  //~ related
    uint before = atomicAdd(done[0], 1, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, ORDER);
    if (before != gl_NumWorkGroups.x - 1) return;
    uint sum = 0;
    for (uint p = 0; p < gl_NumWorkGroups.x; p++) sum += parts[p];  //~ error race
    y[0] = sum;
}
