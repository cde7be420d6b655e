#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_NV_cooperative_vector : require
#extension GL_QCOM_cooperative_matrix_conversion : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "check.glsl"

// Binding 1 holds 256 words, each its own index, and constant 0 is 5.
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint FIVE = 1;
layout(binding = 1) buffer Words { uint words[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
shared float result[32 * 8];

#define MATRIX(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
#define SUM MATRIX(float, 8, 8, Accumulator)
#define SHOW(matrix) barrier(); coopMatStore(matrix, result, 0, 8, gl_CooperativeMatrixLayoutRowMajor); barrier()

float place(const in uint row, const in uint column, const in float x, const in float scale) { return x + scale * row + column; }
float larger(const in float a, const in float b) { return max(a, b); }
float decode(const in Word word, const in uint block[2], const in uint inside[2]) { return word.value + 0.5 * inside[1]; }

void main() {
    MATRIX(uint, 8, FIVE + 3, A) a;
    coopMatLoad(a, words, 1, 16, gl_CooperativeMatrixLayoutRowMajor);
    SUM sum = coopMatMulAdd(MATRIX(float, 8, FIVE + 3, A)(a), MATRIX(float, FIVE + 3, 8, B)(2.0), SUM(0.5));
    SHOW(sum);
    CHECK(result[0] == 72.5 && result[8 + 3] == 328.5);
    for (int i = 0; i < sum.length(); i++) sum[i] = 1.0;
    SHOW(-sum * 3.0 + SUM(1.0));
    CHECK(result[63] == -2.0);

    coopMatPerElementNV(sum, sum, place, 10.0);
    SHOW(sum);
    CHECK(result[2 * 8 + 3] == 24.0);
    MATRIX(float, 8, 8, B) turned;
    coopMatTransposeNV(turned, sum);
    SHOW(turned);
    CHECK(result[2 * 8 + 3] == 33.0);
    coopMatReduceNV(sum, sum, gl_CooperativeMatrixReduceRowNV, larger);
    SHOW(MATRIX(float, 8, 8, A)(sum));
    CHECK(result[2 * 8] == 28.0);

    tensorLayoutNV<2> tiles = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 2);
    tiles = sliceTensorLayoutNV(setTensorLayoutDimensionNV(tiles, 16, 16), 1, 8, 4, 8);
    coopMatLoadTensorNV(sum, words, 0, tiles, decode);
    SHOW(sum);
    CHECK(result[0] == 10.0 && result[8 + 3] == 19.5);

    float row[8] = {0, 1, 2, 3, 4, 5, 6, gl_LocalInvocationIndex}, tail[2];
    MATRIX(float, 32, 8, A) rows;
    vectorToCoopmatQCOM(row, rows);
    SHOW(rows);
    extractSubArrayQCOM(row, 6, tail);
    CHECK(result[20 * 8 + 7] == 20.0 && tail[1] == gl_LocalInvocationIndex);

    coopvecNV<uint, 3> loaded, product;
    coopVecLoadNV(loaded, words, 16);
    loaded = max(loaded + coopvecNV<uint, 3>(0, 1, 2), coopvecNV<uint, 3>(5));
    CHECK(loaded[0] == 5 && loaded[hide(2)] == 8);
    const int UINT = gl_ComponentTypeUnsignedInt32NV;
    coopVecMatMulAddNV(product, coopvecNV<uint, 2>(1, 10), UINT, words, 64, UINT, words, 16, UINT,
        3, 2, gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 16);
    CHECK(product[0] == 190 && product[2] == 280);
}
