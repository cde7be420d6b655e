// Three components of a vector are set, and all four are stored.
// check: --groups 1 --zeros y=16:f32
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { vec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 colour;
    colour.rgb = vec3(i);
#ifdef FIXED
    colour.a = 1.0;
#endif
    y[i] = colour;  //~ error uninitialized
}
