#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#include "check.glsl"

// Binding 1 holds 256 words, each its own index, so a member's value is a quarter of its offset.
struct Inner { uint a; uvec2 b; };
#define MEMBERS uint first; uvec3 three; uint after; uint many[2]; Inner inner[2]; uint last; mat2x3 columns; layout(row_major) mat2x3 rows; uint end;
layout(binding = 1, std140) buffer Wide { MEMBERS } wide;
layout(binding = 1, std430) buffer Usual { MEMBERS } usual;
layout(binding = 1, scalar) buffer Tight { MEMBERS } tight;
layout(binding = 1) buffer Placed { layout(offset = 20) uint a; layout(align = 64) uint b; bool flag; bvec2 flags; uvec2 rest[]; };
layout(binding = 1) buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(buffer_reference, buffer_reference_align = 8) buffer Node { uint value; Node next; uint more; };
layout(push_constant) uniform Push { Node start; };

void main() {
    CHECK(wide.three.x == 4 && wide.after == 7 && wide.many[1] == 12 && wide.inner[1].b.y == 23 && wide.last == 24);
    CHECK(floatBitsToUint(wide.columns[1][2]) == 34 && floatBitsToUint(wide.rows[1][2]) == 45 && wide.end == 48);
    CHECK(usual.three.x == 4 && usual.many[1] == 9 && usual.inner[1].b.y == 17 && usual.last == 18);
    CHECK(floatBitsToUint(usual.columns[1][2]) == 26 && floatBitsToUint(usual.rows[1][2]) == 33 && usual.end == 34);
    CHECK(tight.three.x == 1 && tight.many[1] == 6 && tight.inner[1].b.y == 12 && tight.last == 13);
    CHECK(floatBitsToUint(tight.columns[1][2]) == 19 && floatBitsToUint(tight.rows[1][2]) == 25 && tight.end == 26);
    CHECK(a == 5 && b == 16 && flag && all(flags) && rest[1].x == 22 && rest.length() == 118);
    CHECK(uint(bytes[4 * 200]) == 200 && int(float(bytes[8])) == 2);

    Inner copy[2] = wide.inner;
    CHECK(copy[0] == Inner(16u, uvec2(18, 19)) && wide.many == uint[](8, 12));
    tight.inner = copy;
    CHECK(words[7] == 16 && words[12] == 23);
    flags = bvec2(false, true);
    CHECK(words[18] == 0 && words[19] == 1);
    usual.three.zx = uvec2(50, 60);
    CHECK(words[4] == 60 && words[5] == 5 && words[6] == 50);

    Node node = start + 10;
    CHECK(node.value == 60 && node.more == 64 && start[11].value == 66 && node - start == 10);
    node.next = node + 1;
    CHECK(node.next.value == 66 && Node(uint64_t(node) + 8).value == words[62] && Node(uvec2(node)).more == 64);
}
