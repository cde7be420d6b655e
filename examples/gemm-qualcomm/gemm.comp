#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_QCOM_cooperative_matrix_conversion : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// C[m][16] = relu(A[m][k] * transpose(B[16][k])), for k a multiple of 32. The matrices never pass
// through memory: an invocation reads a row of A and one of B, and ends with a row of C.
// Dispatch m / 64 groups, with subgroups of 64.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { f16vec2 b[]; };
layout(binding = 2) writeonly buffer C { float c[][16]; };
layout(push_constant) uniform Sizes { uint k; };

#define SUM coopmat<float, gl_ScopeSubgroup, 64, 16, gl_MatrixUseAccumulator>

void main() {
    uint row = gl_GlobalInvocationID.x, column = gl_LocalInvocationID.x % 16;
    SUM sum = SUM(0.0);
    for (uint p = 0; p < k; p += 32) {
        float16_t of_a[32], of_b[32], part[16];
        uint words[16];
        for (uint i = 0; i < 32; i++) of_a[i] = a[row * k + p + i];
        for (uint i = 0; i < 16; i++) words[i] = packFloat2x16(b[(column * k + p) / 2 + i]);
        bitcastQCOM(words, of_b);

        for (int start = 0; start < 32; start += 16) {
            coopmat<float16_t, gl_ScopeSubgroup, 64, 16, gl_MatrixUseA> left;
            coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> right;
            extractSubArrayQCOM(of_a, start, part);
            vectorToCoopmatQCOM(part, left);
            extractSubArrayQCOM(of_b, start, part);
            vectorToCoopmatQCOM(part, right);
            sum = coopMatMulAdd(left, right, sum);
        }
    }
    float result[16];
    coopmatToVectorQCOM(sum, result);
    for (uint i = 0; i < 16; i++) c[row][i] = max(result[i], 0.0);
}
