// A workgroup picks a tensor past the end of an array of tensors.
#version 460
#extension GL_ARM_tensors : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform readonly tensorARM<float, 1> layers[2];
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
#ifdef FIXED
    if (g >= 2) return;
#endif
    float value;
    tensorReadARM(layers[g], uint[](t), value);  //~ error out-of-bounds
    y[g * 4 + t] = value;
}
