// A reference without an alignment promises 16 bytes, and is made for every float.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
#ifdef FIXED
layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Float { float value; };
#else
layout(buffer_reference) writeonly buffer Float { float value; };
#endif
layout(push_constant) uniform Push { uint64_t y; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    Float(y + 4 * i).value = float(i);  //~ error misaligned
}
