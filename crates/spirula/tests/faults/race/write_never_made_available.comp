// The barrier orders non-private accesses, but makes no write available or visible.
// check: --groups 1 --zeros scratch=64 --zeros y=64
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) nonprivate buffer Scratch { uint scratch[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
#ifdef FIXED
const int ORDER = gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible;
#else
const int ORDER = gl_SemanticsAcquireRelease;
#endif

void main() {
    uint t = gl_LocalInvocationID.x;
    scratch[t] = t + 1;  //~ related
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, ORDER);
    y[t] = scratch[63 - t];  //~ error race
}
