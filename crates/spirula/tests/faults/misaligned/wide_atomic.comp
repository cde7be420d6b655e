// A 64-bit counter follows a 4-byte header with no padding.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 8) buffer Counter { uint64_t total; };
layout(push_constant) uniform Push { uint64_t record; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    atomicAdd(Counter(record + 8).total, uint64_t(i));
#else
    atomicAdd(Counter(record + 4).total, uint64_t(i));  //~ error misaligned
#endif
}
