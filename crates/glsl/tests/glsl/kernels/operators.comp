#version 460
#include "check.glsl"

const int TABLE[][2] = {{1, 2}, {3, 4}, {5, 6}};
int open[], later[];
int later[4];
struct Point { vec2 at; bool seen; };

void main() {
    CHECK(hide(2) + 3 * 4 - 6 / 2 == 11 && (hide(1) << 2 + 1 | 1 ^ 3 & 2) == 11);
    CHECK(hide(-7) / 2 == -3 && hide(7) % 4 == 3 && hide(0xFFFFFFFFu) / 2u == 0x7FFFFFFFu);
    CHECK(hide(-8) >> 1u == -4 && hide(0x80000000u) >> 31 == 1u && ~hide(0) == -1);
    CHECK(hide(-1) > 0u && hide(1) / 2.0 == 0.5 && 010 == 8 && 0xffffffff == -1);
    CHECK(int(hide(-2.7)) == -2 && uint(hide(-1)) == 4294967295u && float(hide(true)) == 1.0);
    CHECK(bool(hide(0.5)) && !bool(hide(0)) && double(hide(0.1)) != 0.1lf);
    float nan = uintBitsToFloat(hide(0x7FC00000u));
    CHECK(nan != nan && !(nan == nan) && !(nan < 1.0) && !(nan >= 1.0));

    vec4 v = vec4(hide(1), ivec2(2, 3), 4u);
    CHECK(v.wzyx.xy == vec2(4, 3) && v.bgr[hide(2)] == 1.0 && v.x.xxx == vec3(1));
    v.zx = v.xz;
    v.yw.y -= 1.0;
    CHECK(v == vec4(3, 2, 1, 3) && v != vec4(3, 2, 1, 4));
    CHECK(12.0 / v == vec4(4, 6, 12, 4) && ivec2(v) * 2 == ivec2(6, 4) && (uvec2(1, 2) << hide(3)) == uvec2(8, 16));
    CHECK(v++ == vec4(3, 2, 1, 3) && --v == vec4(3, 2, 1, 3));

    mat2x3 m = mat2x3(hide(1), 2, 3, 4, 5, 6);
    CHECK(m[1] == vec3(4, 5, 6) && m * vec2(1, 10) == vec3(41, 52, 63) && vec3(1, 10, 100) * m == vec2(321, 654));
    CHECK(transpose(m) * m == mat2(14, 32, 32, 77) && (m + 1.0)[0] == vec3(2, 3, 4) && (-m / m)[1] == vec3(-1));
    CHECK(mat3(m) == mat3(1, 2, 3, 4, 5, 6, 0, 0, 1) && mat2(m) == mat2(1, 2, 4, 5) && vec4(m) == vec4(1, 2, 3, 4));
    CHECK(mat3x2(hide(2.0)) == mat3x2(2, 0, 0, 2, 0, 0) && dmat2x3(m) == m);
    mat2 shear = mat2(1, 0, hide(1), 1);
    vec2 row = vec2(2, 3);
    row *= shear;
    CHECK(row == vec2(2, 5));

    CHECK(TABLE.length() == 3 && TABLE[hide(2)][hide(0)] == 5 && TABLE[1][1] == 4);
    open[2] = 8;
    later[hide(3)] = open[2];
    CHECK(later.length() == 4 && later[3] == 8 && 2.0.xx == vec2(2));
    Point p = {{1, 2}, true}, q = p;
    q.at.y = 3.0;
    CHECK(p == Point(vec2(1, 2), true) && p != q && (hide(false) ? p : q).at.y == 3.0);
    CHECK((hide(true) ? 1 : 2.5) / 2 == 0.5 && (hide(false) ? vec2(1) : vec2(2, 3)).y == 3.0);
    float sized[int(pow(2.0, 10.0)) + int(length(vec2(3, 4))) + max(ivec2(1, 7), 2).y];
    CHECK(sized.length() == 1036);
}
