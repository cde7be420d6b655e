// A subgroup loads a bias with stride zero, and adds it to a tile that it has loaded from the output.
// check: --groups 2 --zeros bias=16 --zeros y=512
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Bias { float bias[]; };
layout(binding = 1) buffer Y { float y[]; };

void main() {
    uint g = gl_WorkGroupID.x;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum, biases;
    coopMatLoad(biases, bias, 0, 0, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(sum, y, g * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(sum + biases, y, g * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
}
