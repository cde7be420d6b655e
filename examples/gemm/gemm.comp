#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// C[m][n] = A[m][k] * B[k][n] for multiples of 16. The subgroups of a workgroup share a strip of
// 16 rows, and take its tiles in turn. Dispatch m / 16 groups.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint n, k; };

#define TILE(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, use>
const int ROW_MAJOR = gl_CooperativeMatrixLayoutRowMajor;

void main() {
    uint row = gl_WorkGroupID.x * 16;
    for (uint column = gl_SubgroupID * 16; column < n; column += gl_NumSubgroups * 16) {
        TILE(float, gl_MatrixUseAccumulator) sum = TILE(float, gl_MatrixUseAccumulator)(0.0);
        for (uint p = 0; p < k; p += 16) {
            TILE(float16_t, gl_MatrixUseA) left;
            TILE(float16_t, gl_MatrixUseB) right;
            coopMatLoad(left, a, row * k + p, k, ROW_MAJOR);
            coopMatLoad(right, b, p * n + column, n, ROW_MAJOR);
            sum = coopMatMulAdd(left, right, sum);
        }
        coopMatStore(sum, c, row * n + column, n, ROW_MAJOR);
    }
}
