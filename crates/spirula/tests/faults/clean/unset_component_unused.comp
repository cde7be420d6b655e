// A vector with an unset component is scaled and passed on, and only the others are stored.
// check: --groups 1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

float brightness(vec4 colour) {
    return dot(colour.rgb, vec3(0.3, 0.6, 0.1));
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 colour;
    colour.rgb = vec3(i);
    y[i] = brightness(colour * 2.0);
}
