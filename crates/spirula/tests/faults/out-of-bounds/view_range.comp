// A store passes the bound range, though it stays inside the buffer behind it.
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i >= y.length()) return;
#endif
    y[i] = float(i);  //~ error out-of-bounds
}
