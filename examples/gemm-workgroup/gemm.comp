#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// C[m][n] += A[m][k] * transpose(B[n][k]) for any sizes, with one tile of C for each workgroup.
// The tensor layouts pad the ragged edges with zeros. Dispatch (ceil(m / TM), ceil(n / TN)) groups.
layout(local_size_x = 256) in;

layout(constant_id = 0) const uint TM = 128;
layout(constant_id = 1) const uint TN = 128;
layout(constant_id = 2) const uint TK = 32;

layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint m, n, k; };

#define LAYOUT tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV>

LAYOUT matrix(uint rows, uint columns) {
    return setTensorLayoutDimensionNV(createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV), rows, columns);
}

void main() {
    uint row = gl_WorkGroupID.x * TM, column = gl_WorkGroupID.y * TN;
    LAYOUT tile = sliceTensorLayoutNV(matrix(m, n), row, TM, column, TN);
    tensorViewNV<2, false, 1, 0> transposed = createTensorViewNV(2, false, 1, 0);

    coopmat<float, gl_ScopeWorkgroup, TM, TN, gl_MatrixUseAccumulator> sum;
    coopMatLoadTensorNV(sum, c, 0, tile);
    for (uint p = 0; p < k; p += TK) {
        coopmat<float16_t, gl_ScopeWorkgroup, TM, TK, gl_MatrixUseA> left;
        coopmat<float16_t, gl_ScopeWorkgroup, TK, TN, gl_MatrixUseB> right;
        coopMatLoadTensorNV(left, a, 0, sliceTensorLayoutNV(matrix(m, k), row, TM, p, TK));
        coopMatLoadTensorNV(right, b, 0, sliceTensorLayoutNV(matrix(n, k), column, TN, p, TK), transposed);
        sum = coopMatMulAdd(left, right, sum);
    }
    coopMatStoreTensorNV(sum, c, 0, tile);
}
