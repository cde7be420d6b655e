// An optional bias is read although its address is null.
// check: --groups 1 --push u64=0 --zeros y=8
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Floats { float at[]; };
layout(binding = 0) buffer Y { float y[]; };
layout(push_constant) uniform Push { uint64_t bias; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (bias == 0) return;
#endif
    y[i] += Floats(bias).at[i];  //~ error out-of-bounds
}
