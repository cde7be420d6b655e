// A relaxed read-modify-write between a release and an acquire keeps them in step.
// check: --groups 3 --zeros message=1 --zeros state=1 --zeros y=1
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 1) in;
layout(binding = 0) nonprivate buffer Message { uint message; };
layout(binding = 1) buffer State { uint state; };
layout(binding = 2) writeonly buffer Y { uint y; };
const int PUBLISH = gl_SemanticsRelease | gl_SemanticsMakeAvailable;
const int RECEIVE = gl_SemanticsAcquire | gl_SemanticsMakeVisible;

void main() {
    uint g = gl_WorkGroupID.x;
    if (g == 0) {
        message = 42;
        atomicOr(state, 1, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, PUBLISH);
    } else if (g == 1) {
        atomicOr(state, 2, gl_ScopeQueueFamily, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    } else if (atomicLoad(state, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, RECEIVE) == 3) {
        y = message;
    }
}
