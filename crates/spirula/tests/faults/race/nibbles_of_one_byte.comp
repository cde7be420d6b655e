// Two invocations each rewrite a whole byte to set one half of it.
// check: --groups 1 --zeros codes=8
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(binding = 0) writeonly buffer Codes { uint8_t codes[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i % 2 == 0) codes[i / 2] = uint8_t(i | (i + 1) << 4);
#else
    codes[i / 2] = uint8_t(i << 4 * (i % 2));  //~ error race
#endif
}
