// A quotient by zero decides a branch.
// check: --groups 1 --zeros y=4 --push heads=2,kv_heads=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint heads; uint kv_heads; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uint kv_head = i / max(heads / kv_heads, 1);
#else
    uint kv_head = i / (heads / kv_heads);  //~ error undefined
#endif
    if (kv_head < kv_heads) y[i] = 1;
}
