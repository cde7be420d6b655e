#version 460
#include "check.glsl"

struct Pair { int a; float b[2]; };
int early = hide(4) * 2;
int global;

int which(float x) { return 1; }
int which(double x) { return 2; }
int which(ivec2 x) { return 3; }
int two(int a, int b) { return a * 10 + b; }
void swap(inout int a, inout int b) { int t = a; a = b; b = t; }
void seven(out int x) { x = 7; }
void halves(out vec2 x) { x = vec2(0.5, 1.5); }
int copies(inout int x) { x = 1; return global; }
float change(Pair p) { p.b[1] = 9.0; return p.b[1]; }
int[2] both(int n) { return int[](n, n + 1); }
int later(int n);
float abs(Pair p) { return 42.0; }

void main() {
    CHECK(early == 8);
    CHECK(which(1) == 1 && which(1u) == 1 && which(1.0lf) == 2 && which(ivec2(0)) == 3);
    int i = 1, j = 2;
    CHECK(two(i, i++) == 11 && two(i++, i) == 23);
    swap(i, j);
    CHECK(i == 2 && j == 3);
    float widened;
    seven(widened);
    CHECK(widened == 7.0);
    vec4 v = vec4(0);
    halves(v.wy);
    CHECK(v == vec4(0, 1.5, 0, 0.5));
    global = 5;
    CHECK(copies(global) == 5 && global == 1);
    Pair p = Pair(1, float[](2, 3));
    CHECK(change(p) == 9.0 && p.b[1] == 3.0);
    CHECK(both(4)[hide(1)] == 5 && both(4).length() == 2);
    int a[3] = {0, 0, 0};
    i = 0;
    seven(a[i++]);
    a[i++] += 2;
    CHECK(i == 2 && a == int[](7, 2, 0));
    CHECK(later(3) == 9);
    CHECK(abs(p) == 42.0 && abs(hide(-2.0)) == 2.0);
}

int later(int n) { return n * n; }
