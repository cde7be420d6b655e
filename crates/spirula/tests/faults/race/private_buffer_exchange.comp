// Under the Vulkan memory model, no barrier orders accesses to a buffer that is private.
// check: --groups 1 --zeros scratch=64 --zeros y=64
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
#ifdef FIXED
layout(binding = 0) workgroupcoherent buffer Scratch { uint scratch[]; };
#else
layout(binding = 0) buffer Scratch { uint scratch[]; };
#endif
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    scratch[t] = t + 1;  //~ related
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    y[t] = scratch[63 - t];  //~ error race
}
