#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_float_mxint8 : require
#extension GL_EXT_float_ue8m0 : require
#extension GL_EXT_long_vector : require
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_ARB_shader_ballot : require
#include "check.glsl"

int which(int x) { return 1; }
int which(uint x) { return 2; }
int which(float x) { return 3; }

void main() {
    int8_t minus_one = int8_t(hide(255));
    uint8_t most = uint8_t(minus_one);
    CHECK(minus_one == -1 && most == 255 && uint64_t(minus_one) == 0xFFFFFFFFFFFFFFFFul && int64_t(most) == 255l);
    CHECK(most + most == 254 && most + 1 == 256 && minus_one + uint16_t(0) == 65535 && hide(1u) - 2l == -1l);
    CHECK(which(most) == 1 && which(1.0hf) == 3 && sqrt(uint8_t(hide(2))) == sqrt(hide(2.0)));
    float16_t larger = max(1.5hf, most);
    CHECK(larger == 255.0);
    CHECK(float16_t(hide(2049.0)) == 2048.0 && float16BitsToUint16(float16_t(hide(1.0))) == 0x3C00us);
    CHECK(unpack8(hide(0x04030201u)) == u8vec4(1, 2, 3, 4) && pack32(i16vec2(hide(-1), 1)) == 0x1FFFF && packUint2x32(uvec2(hide(1u), 2)) == 0x200000001ul);
    CHECK(bitCount(minus_one) == 8 && findMSB(most) == 7 && findMSB(minus_one) == -1 && bitfieldReverse(uint8_t(hide(3))) == 0xC0);
    CHECK(bitfieldExtract(uint16_t(hide(0xC)), 2, 2) == -1 && bitfieldExtract(u8vec2(hide(2)), 0, 2) == ivec2(-2) && bitfieldExtract(minus_one, 20, 4) == -1);
    CHECK(bitfieldInsert(uint8_t(hide(1)), uint8_t(3), 8, 2) == 0x301);
    uint carry, high, low;
    CHECK(uaddCarry(most, most, carry) == 510u && carry == 0u && usubBorrow(uint16_t(0), uint16_t(most), carry) == 0xFFFFFF01u && carry == 1u);
    umulExtended(most, most, high, low);
    int signed_high, signed_low;
    imulExtended(int16_t(hide(-300)), 300s, signed_high, signed_low);
    CHECK(high == 0u && low == 65025u && signed_high == -1 && signed_low == -90000);
    CHECK(max3(most, most, most) + most == 510 && readFirstInvocationARB(most) + most == 510);
    uint16_t power;
    CHECK(frexp(float16_t(hide(12.0)), power) == 0.75 && power == 4);
    u64vec4 wide = u64vec4(0, 1ul << 40, 0x8000000000000006ul, 12) * hide(1u);
    CHECK(bitCount(wide) == i64vec4(0, 1, 3, 2) && findLSB(wide) == i64vec4(-1, 40, 1, 2) && findMSB(wide) == i64vec4(-1, 40, 63, 3));
    CHECK(findMSB(-i64vec4(wide)) == i64vec4(-1, 39, 62, 3) && findMSB(int64_t(minus_one)) == -1 && bitCount(int64_t(minus_one)) == 64);
    int table[200];
    table[uint8_t(hide(150))] = 7;
    CHECK(table[150] == 7);

    CHECK(bfloat16BitsToUintEXT(bfloat16_t(hide(1.5))) == 0x3FC0 && float(uintBitsToBFloat16EXT(uint16_t(hide(0xC020)))) == -2.5);
    CHECK(bfloat16BitsToUintEXT(dot(bfloat16_t(hide(1.5)), bfloat16_t(2))) == 0x4040);
    floate4m3_t small;
    saturatedConvertEXT(small, hide(1000.0));
    CHECK(float(small) == 448.0 && floate4m3BitsToUintEXT(floate4m3_t(hide(1.0))) == 0x38);
    CHECK(vec2(unpackFloat2xfe2m1EXT(uint8_t(hide(0xF1)))) == vec2(0.5, -6) && float(1.5fe2m1) == 1.5);
    CHECK(floatmxint8BitsToIntEXT(floatmxint8_t(10)) == 127 && float(intBitsToFloatmxint8EXT(int8_t(hide(-32)))) == -0.5);
    CHECK(floatue8m0BitsToUintEXT(floatue8m0_t(7.0)) == 129 && float(uintBitsToFloatue8m0EXT(uint8_t(hide(126)))) == 0.5);

    vector<float, 6> six = vector<float, 6>(vec2(hide(1), 2), 3, vec3(4, 5, 6));
    six = max(six * 2.0, 5.0) + vector<int, 6>(1);
    vector<uint16_t, 5> fields = bitfieldExtract(vector<uint16_t, 5>(hide(0xC)), 2, 2);
    CHECK(fields[4] == 3 && bitfieldInsert(fields, fields, 4, 2)[0] == 0x33);
    vector<uint16_t, 5> carries;
    CHECK(uaddCarry(fields, vector<uint16_t, 5>(65535), carries)[4] == 2 && carries[4] == 1);
    CHECK(six.length() == 6 && six[0] == 6.0 && six[hide(5)] == 13.0 && dot(six, vector<float, 6>(1)) == 52.0);
}
