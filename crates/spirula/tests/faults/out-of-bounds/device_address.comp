// A load through a device address passes the end of its buffer.
#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 32) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Floats { float at[]; };
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { Floats x; uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = i < n ? x.at[i] : 0.0;
#else
    y[i] = x.at[i];  //~ error out-of-bounds
#endif
}
