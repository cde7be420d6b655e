// A loop that does nothing still takes steps.
// check: --groups 1 --max-steps 1000
#version 460

void main() {
#ifndef FIXED
    while (true) {}  //~ error no-progress
#endif
}
