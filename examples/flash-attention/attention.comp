#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Causal attention over [heads][tokens][D] arrays. A workgroup takes TILE queries, and rescales its
// running softmax for each TILE keys. Dispatch (ceil(tokens / TILE), heads) groups.
layout(local_size_x = 128) in;

layout(constant_id = 0) const uint D = 64;
layout(constant_id = 1) const uint TILE = 32;

layout(binding = 0) readonly buffer Q { float16_t q[]; };
layout(binding = 1) readonly buffer K { float16_t k[]; };
layout(binding = 2) readonly buffer V { float16_t v[]; };
layout(binding = 3) writeonly buffer O { float o[]; };
layout(push_constant) uniform Sizes { uint tokens; };

#define HALVES(rows, columns, use) coopmat<float16_t, gl_ScopeWorkgroup, rows, columns, use>
#define SCORES coopmat<float, gl_ScopeWorkgroup, TILE, TILE, gl_MatrixUseAccumulator>
#define VALUES coopmat<float, gl_ScopeWorkgroup, TILE, D, gl_MatrixUseAccumulator>
const int ROWS = gl_CooperativeMatrixReduceRowNV, PADDED = gl_CooperativeMatrixClampModeConstantNV;
const float LOWEST = -1e30;

float add(const in float a, const in float b) { return a + b; }
float larger(const in float a, const in float b) { return max(a, b); }
float each_larger(const in uint row, const in uint column, const in float a, const in float b) { return max(a, b); }
float exponential(const in uint row, const in uint column, const in float a) { return exp(a); }
float masked(const in uint row, const in uint column, const in float score, const in uint lead) {
    return column <= row + lead ? score * inversesqrt(float(D)) : LOWEST;
}

tensorLayoutNV<2, PADDED> tile(uint first) {
    return sliceTensorLayoutNV(setTensorLayoutDimensionNV(createTensorLayoutNV(2, PADDED), tokens, D), first, TILE, 0, D);
}

void main() {
    uint first = gl_WorkGroupID.x * TILE, head = gl_WorkGroupID.y * tokens * D;
    HALVES(TILE, D, gl_MatrixUseA) queries;
    coopMatLoadTensorNV(queries, q, head, tile(first));

    SCORES peak = SCORES(LOWEST);
    VALUES sum = VALUES(0.0), total = VALUES(0.0);
    for (uint key = 0; key <= first; key += TILE) {
        HALVES(D, TILE, gl_MatrixUseB) keys;
        HALVES(TILE, D, gl_MatrixUseB) values;
        coopMatLoadTensorNV(keys, k, head, tile(key), createTensorViewNV(2, false, 1, 0));
        coopMatLoadTensorNV(values, v, head, tile(key));

        SCORES scores, highest, weights, decay;
        coopMatPerElementNV(scores, coopMatMulAdd(queries, keys, SCORES(0.0)), masked, first - key);
        coopMatReduceNV(highest, scores, ROWS, larger);
        coopMatPerElementNV(highest, highest, each_larger, peak);
        coopMatPerElementNV(weights, scores - highest, exponential);
        coopMatPerElementNV(decay, peak - highest, exponential);
        peak = highest;

        // A reduction also spreads each row's value over the result's D columns.
        VALUES kept, added;
        coopMatReduceNV(kept, decay, ROWS, larger);
        coopMatReduceNV(added, weights, ROWS, add);
        total = total * kept + added;
        sum = coopMatMulAdd(HALVES(TILE, TILE, gl_MatrixUseA)(weights), values, sum * kept);
    }
    coopMatStoreTensorNV(sum / total, o, head, tile(first));
}
