// A buffer is written through its address while other invocations read it through its binding.
#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Words { uint at[]; };
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { Words cache; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    cache.at[64 + i] = i + 1;
#else
    cache.at[63 - i] = i + 1;  //~ related
#endif
    y[i] = x[i];  //~ error race
}
