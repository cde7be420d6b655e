// The dispatch as a whole takes more steps than the budget, which is for each workgroup.
// check: --groups 500 --max-steps 10000 --zeros y=500
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint g = gl_WorkGroupID.x;
    uint hash = g;
    for (uint k = 0; k < 40; k++) hash = hash * 31 + k;
    y[g] = hash;
}
