// An address leaves its buffer and comes back before it is used.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Float { float value; };
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { Float x; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    Float end = x + 16;
    y[i] = (end - (9 + i)).value;
}
