// The sixth field of six bits runs past the end of its word.
// check: --groups 1 --buffer codes=305419896,7 --zeros y=6
#version 460
layout(local_size_x = 6) in;
layout(binding = 0) readonly buffer Codes { uint codes[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#ifdef FIXED
    y[i] = bitfieldExtract(codes[i / 5], 6 * (i % 5), 6);
#else
    y[i] = bitfieldExtract(codes[0], 6 * i, 6);  //~ error undefined
#endif
}
