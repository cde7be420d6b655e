// The lowest lane of a ballot is stored although no lane voted.
// check: --groups 1 --zeros x=32 --zeros y=1
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 positive = subgroupBallot(x[i] > 0.0);
    uint first = subgroupBallotFindLSB(positive);  //~ error undefined
#ifdef FIXED
    if (positive == uvec4(0)) first = 32;
#endif
    if (i == 0) y[0] = first;
}
