// A write after a read needs order, but nothing made available or visible.
// check: --groups 1 --buffer x=1,2,3,4
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 4) in;
layout(binding = 0) nonprivate buffer X { float x[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    float partner = x[t ^ 1];
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    x[t] = partner;
}
