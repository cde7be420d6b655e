// Only a control barrier without memory semantics orders the reads of a tile before its reuse.
// check: --groups 1 --zeros y=64
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[64];

void main() {
    uint t = gl_LocalInvocationID.x;
    cells[t] = t + 1;
    barrier();
    uint mirrored = cells[63 - t];  //~ related
#ifdef FIXED
    barrier();
#else
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
#endif
    cells[t] = 2 * mirrored;  //~ warning race
    barrier();
    y[t] = cells[t ^ 1];
}
