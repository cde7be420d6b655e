// A search in a called function stops narrowing for one invocation.
// check: --groups 1 --max-steps 100000 --buffer ends=2,4,6,8 --buffer keys=1,2,7,0 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Ends { uint ends[]; };
layout(binding = 1) readonly buffer Keys { uint keys[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };

uint search(uint key) {
    uint low = 0, high = 3;
    while (low < high) {  //~ error no-progress
        uint middle = (low + high) / 2;
        if (ends[middle] >= key) high = middle;
#ifdef FIXED
        else low = middle + 1;
#else
        else low = middle;
#endif
    }
    return low;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = search(keys[i]);
}
