// One case of a switch on the invocation has a control barrier of workgroup scope.
// check: --groups 1 --zeros y=64
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    switch (t / 32) {
    case 0:
        y[t] = 1;
#ifndef FIXED
        controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);  //~ error divergent-barrier
#endif
        break;
    default:
        y[t] = 2;
    }
#ifdef FIXED
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
#endif
}
