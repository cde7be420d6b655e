#version 460
#include "check.glsl"

int trace = 0;
bool mark(int digit, bool result) { trace = trace * 10 + digit; return result; }

int cases(int n) {
    int sum = 0;
    switch (n) {
        case 0: sum += 1;
        case 1: case 2: sum += 10; break;
        case 3: sum += 100;
        default: sum += 1000;
        case 4: sum += 10000; if (n == 4) break; sum += 5;
        case 5: sum += 100000; break;
        case 6: return -1;
        case 7: int late = 3;
        case 8: late = n; sum = late;
    }
    return sum;
}

int first_square_above(int n) {
    for (int i = 0;; i++) if (i * i > n) return i;
}

void main() {
    CHECK(cases(0) == 11 && cases(1) == 10 && cases(2) == 10);
    CHECK(cases(3) == 111105 && cases(99) == 111005);
    CHECK(cases(4) == 10000 && cases(5) == 100000 && cases(6) == -1);
    CHECK(cases(7) == 7 && cases(8) == 8);
    CHECK(first_square_above(17) == 5);

    int sum = 0;
    for (int i = 0; i < 10; i++) {
        if (i == 7) break;
        switch (i % 3) { case 0: continue; case 1: break; default: sum += 100; }
        sum += i;
    }
    CHECK(sum == 212);

    int n = 0;
    do { n++; if (n < 5) continue; n += 10; } while (n < 3);
    CHECK(n == 3);
    do n++; while (false);
    CHECK(n == 4);
    while (bool more = n < 9) n += 2;
    CHECK(n == 10);

    int step = 1, rounds = 0;
    for (int i = 0; i < 4; i += step) { int step = 100; rounds++; }
    CHECK(rounds == 4);
    int shadow = 2;
    { int shadow = shadow + 1; CHECK(shadow == 3); }

    mark(1, false) && mark(2, true) || mark(3, true) || mark(4, true);
    CHECK(trace == 13);
    trace = 0;
    mark(1, true) ^^ mark(2, true) ? mark(3, true) : mark(4, true);
    CHECK(trace == 124);
    if (hide(true)) if (hide(false)) n = 1; else n = 2;
    CHECK(n == 2);
    CHECK((n = 5, n + 1) == 6);
}
