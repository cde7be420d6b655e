#version 460
#extension GL_EXT_integer_dot_product : require
#extension GL_AMD_shader_trinary_minmax : require
#include "check.glsl"

bool near(float a, float b) { return abs(a - b) < 1e-5; }

void main() {
    float x = hide(-1.5);
    CHECK(floor(x) == -2.0 && ceil(x) == -1.0 && trunc(x) == -1.0 && roundEven(x) == -2.0 && fract(x) == 0.5);
    CHECK(mod(x, 2.0) == 0.5 && mod(vec2(x, 5), 2.0) == vec2(0.5, 1) && sign(x) == -1.0 && sign(hide(-3)) == -1);
    CHECK(min(hide(-1), 1) == -1 && min(hide(-1), 1u) == 1u && clamp(vec2(x, 9), 0, 1) == vec2(0, 1));
    CHECK(mix(vec2(0, 10), vec2(4, 20), hide(0.25)) == vec2(1, 12.5) && mix(ivec2(1, 2), ivec2(3, 4), bvec2(hide(true), false)) == ivec2(3, 2));
    CHECK(step(0.0, vec2(x, 0)) == vec2(0, 1) && smoothstep(0.0, 4.0, hide(1.0)) == 0.15625 && fma(x, 2.0, 1.0) == -2.0);
    float whole;
    int power;
    CHECK(modf(x, whole) == -0.5 && whole == -1.0 && frexp(hide(12.0), power) == 0.75 && power == 4 && ldexp(x, 3) == -12.0);
    CHECK(near(atan(hide(1.0), -1.0), 2.3561945) && near(pow(hide(9.0), 0.5), 3.0) && near(degrees(hide(1.0)), 57.29578));
    CHECK(near(exp(hide(1.0)), 2.7182817) && near(log2(hide(8.0)), 3.0) && near(inversesqrt(hide(4.0)), 0.5));
    CHECK(isinf(1.0 / hide(0.0)) && !isnan(x) && floatBitsToInt(hide(1.0)) == 0x3F800000);
    CHECK(min3(hide(3), 1, 2) == 1 && max3(hide(1), 3, 2) == 3 && mid3(hide(3), 1, 2) == 2 && mid3(hide(1), 2, 3) == 2 && mid3(hide(2), 3, 1) == 2);

    vec3 v = vec3(hide(2.0), 3, 6);
    CHECK(length(v) == 7.0 && distance(v, vec3(2, 0, 2)) == 5.0 && dot(v, v) == 49.0 && dot(x, x) == 2.25);
    CHECK(cross(v, vec3(1, 0, 0)) == vec3(0, 6, -3) && reflect(v, vec3(0, 1, 0)) == vec3(2, -3, 6) && faceforward(v, v, v) == -v);
    mat2 m = mat2(hide(1), 2, 3, 4);
    CHECK(determinant(m) == -2.0 && inverse(m) == mat2(-2, 1, 1.5, -0.5) && matrixCompMult(m, m) == mat2(1, 4, 9, 16));
    CHECK(outerProduct(v, vec2(1, 10)) == mat2x3(2, 3, 6, 20, 30, 60));
    CHECK(lessThan(v, vec3(3)) == bvec3(true, false, false) && any(equal(v, vec3(6))) && !all(not(notEqual(v, vec3(6)))));

    uint carry, high, low;
    CHECK(uaddCarry(hide(0xFFFFFFFFu), 2u, carry) == 1u && carry == 1u && usubBorrow(hide(1u), 2u, carry) == 0xFFFFFFFFu && carry == 1u);
    umulExtended(hide(0x80000001u), 6u, high, low);
    CHECK(high == 3u && low == 6u);
    CHECK(bitfieldExtract(hide(0xF0), 4, 4) == -1 && bitfieldExtract(hide(0xF0u), 4, 4) == 15u && bitfieldInsert(hide(0xFFu), 0u, 2, 4) == 0xC3u);
    CHECK(bitfieldReverse(hide(1u)) == 0x80000000u && bitCount(hide(-1)) == 32 && findLSB(hide(0)) == -1 && findMSB(hide(-3)) == 1 && findMSB(hide(5u)) == 2);
    CHECK(packUnorm4x8(vec4(hide(1.0), 0, 0, 0.2)) == 0x330000FFu && unpackHalf2x16(hide(0xC0003C00u)) == vec2(1, -2));
    CHECK(dotPacked4x8EXT(hide(0x000002FF), 0x00000304) == 2 && dotPacked4x8EXT(hide(0x000002FFu), 0x000003FF) == -249);
    CHECK(dotAccSatEXT(ivec2(hide(2), 3), ivec2(4, 5), 0x7FFFFFF0) == 0x7FFFFFFF && dotEXT(uvec2(hide(2u), 3), ivec2(-4, 5)) == 7);
}
