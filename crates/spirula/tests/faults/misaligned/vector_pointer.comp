// A reference that promises 16-byte alignment points at a row of six floats.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 4) in;
#ifdef FIXED
layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Row { vec4 head; };
#else
layout(buffer_reference, scalar, buffer_reference_align = 16) readonly buffer Row { vec4 head; };
#endif
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint64_t x; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 head = Row(x + i * 24).head;  //~ error misaligned
    y[i] = dot(head, head);
}
