//! Scripts past the limits of AmberScript.

use super::case::{Case, GIB, Input, MIB, TIB, case, lines, spirula};

const TEXT: &str = "8388608 bytes in a script";
const DECLARATIONS: &str = "1024 shaders, buffers or pipelines";
const BUFFERS: &str = "2147483648 bytes in all the buffers";
const SHADER: &str = "SHADER compute s$i GLSL\n#version 460\nvoid main() {}\nEND";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("a script", &[8 * MIB + 1, TIB], TEXT,
        |n| spirula("run s.amber").sparse("s.amber", "#!amber\n", n)),
    case("a shader's file", &[8 * MIB + 1, TIB], TEXT,
        |n| script("SHADER compute s GLSL FILE a").sparse("a", "", n)),
    case("a text file", &[8 * MIB + 1, TIB], TEXT,
        |n| script("BUFFER b DATA_TYPE uint8 SIZE 1 FILE TEXT a").sparse("a", "", n)),
    case("a binary file", &[2 * GIB + 1, TIB], "bytes",
        |n| script("BUFFER b DATA_TYPE uint8 SIZE 1 FILE BINARY a").sparse("a", "", n)),
    case("shaders", &[1025, 100_000], DECLARATIONS, |n| script(&lines(n, SHADER))),
    case("buffers", &[1025, 100_000], DECLARATIONS,
        |n| script(&lines(n, "BUFFER b$i DATA_TYPE uint8 SIZE 1 FILL 0"))),
    case("pipelines", &[1025, 100_000], DECLARATIONS,
        |n| script(&(lines(1, SHADER) + &lines(n, "PIPELINE compute p$i\nATTACH s0\nEND")))),
    case("virtual files", &[1025, 100_000], DECLARATIONS,
        |n| script(&lines(n, "VIRTUAL_FILE f$i\nEND"))),
    case("a buffer", &[2 * GIB + 1, 1 << 62], BUFFERS,
        |n| script(&format!("BUFFER b DATA_TYPE uint8 SIZE {n} FILL 0"))),
    case("buffers of 1 GiB", &[3, 1000], BUFFERS,
        |n| script(&lines(n, &format!("BUFFER b$i DATA_TYPE uint8 SIZE {GIB} FILL 1")))),
    case("buffers from a file of 1 GiB", &[3], BUFFERS, |n| {
        let buffer = format!("BUFFER b$i DATA_TYPE uint8 SIZE {GIB} FILE BINARY a");
        script(&lines(n, &buffer)).sparse("a", "", GIB)
    }),
];

fn script(commands: &str) -> Input {
    spirula("run s.amber").file("s.amber", format!("#!amber\n{commands}\n"))
}
