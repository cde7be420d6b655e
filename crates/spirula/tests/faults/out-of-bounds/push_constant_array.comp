// The loop over dimensions runs off an array of push constants into the next member.
// check: --groups 1 --push u32=1,u32=2,u32=4,u32=3 --zeros y=8
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint strides[3]; uint rank; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint offset = 0;
#ifdef FIXED
    for (uint d = 1; d <= rank; d++) offset += (i >> d & 1) * strides[d - 1];
#else
    for (uint d = 1; d <= rank; d++) offset += (i >> d & 1) * strides[d];  //~ error out-of-bounds
#endif
    y[i] = offset;
}
