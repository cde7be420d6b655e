// Invocations and workgroups write different bytes of one word, in shared memory and in a buffer.
// check: --groups 3 --zeros y=21
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 7) in;
layout(binding = 0) writeonly buffer Y { uint8_t y[]; };
shared uint8_t bytes[7];

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    bytes[t] = uint8_t(i + 1);
    barrier();
    y[i] = bytes[6 - t];
}
