// `CHECK` notes on its own line that it held (1) or failed (2). The test wants 1 on every such line.
layout(binding = 0) buffer Outcomes { uint outcomes[]; };
#define CHECK(condition) atomicOr(outcomes[__LINE__], (condition) ? 1u : 2u)

// Hide a value from constant folding.
int hide(int x) { return x; }
uint hide(uint x) { return x; }
float hide(float x) { return x; }
bool hide(bool x) { return x; }
