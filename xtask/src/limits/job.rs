//! Jobs and their arrays, past the limits on files and on a dispatch.

use super::case::{Case, GIB, Input, KIB, MIB, TIB, case, lines, nest, spirula, times};

const EMPTY: &str = "#version 460\nvoid main() {}";
const BUFFER: &str = "limit of 2 GiB";
const BYTES: &str = "'|u1'";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("a job file", &[8 * MIB + 1, TIB], "8 MiB", |n| spirula("run j.toml").sparse("j.toml", "", n)),
    case("a profile", &[8 * MIB + 1, TIB], "8 MiB",
        |n| job("").flags("--profile p.toml").sparse("p.toml", "", n)),
    case("nested lists", &[81, 1_000_000], "recursion depth",
        |n| buffer(&format!("dtype = 'u8'\ndata = {}", nest(n, "[", "1", "]")))),
    case("zeros", &[2 * GIB + 1, 1 << 62], BUFFER, |n| buffer(&format!("dtype = 'u8'\nzeros = {n}"))),
    case("a cube of zeros", &[646, 4 * GIB], BUFFER,
        |n| buffer(&format!("dtype = 'f64'\nzeros = [{n}, {n}, {n}]"))),
    case("zeros from a flag", &[2 * GIB + 1, u64::MAX], BUFFER,
        |n| job("").flags(&format!("--zeros 0={n}:u8"))),
    case("a raw file", &[2 * GIB + 1, TIB], BUFFER,
        |n| buffer("dtype = 'u8'\ndata = 'a.bin'").sparse("a.bin", "", n)),
    case("a .npy file", &[2 * GIB + 1, TIB], BUFFER, |n| npy(BYTES, n, 0, n)),
    case("a .npy file that widens", &[256 * MIB + 1, 2 * GIB], BUFFER,
        |n| job("").flags("--buffer 0=a.npy:f64").sparse("a.npy", npy_header(BYTES, n, 0), n + KIB)),
    case("a .npy file that claims more", &[2 * GIB, 1 << 62], "bytes", |n| npy(BYTES, n, 0, 0)),
    case("a .npy header", &[16 * KIB, 30 * MIB], "16 KiB", |n| npy(BYTES, 1, n, 1)),
    case("brackets in a .npy header", &[8, 5000], "8 levels",
        |n| npy(&nest(n, "[", "", "]"), 1, 0, 1)),
    case("a .safetensors header", &[100_000_001, TIB], "100 MB",
        |n| buffer("data = 'a.safetensors:t'").sparse("a.safetensors", n.to_le_bytes(), n + 8)),
    case("buffers", &[65_536, 100_000], "65535 buffers",
        |n| job(&lines(n, "[[buffer]]\nname = 'b$i'\nzeros = 1\ndtype = 'u8'"))),
    case("workgroups on two axes", &[3_037_000_500, 4 * GIB - 1], "2^63",
        |n| job("").flags(&format!("--groups {n},{n}"))),
    case("threads", &[1025, 4 * GIB - 1], "limit of 1024",
        |n| job("").flags(&format!("--threads {n}"))),
    case("the first workgroup's id", &[4 * GIB - 1], "32 bits",
        |n| job(&format!("base_group = [{n}]")).flags("--groups 2")),
];

fn job(keys: &str) -> Input {
    let text = format!("kernel = 'k.comp'\ngroups = [1]\n{keys}\n");
    spirula("run j.toml").file("k.comp", EMPTY).file("j.toml", text)
}

fn buffer(keys: &str) -> Input {
    job(&format!("[[buffer]]\nbinding = 0\n{keys}"))
}

/// A file that says it has `count` elements, and has `bytes` after its header.
fn npy(dtype: &str, count: u64, padding: u64, bytes: u64) -> Input {
    let header = npy_header(dtype, count, padding);
    let length = header.len() as u64 + bytes;
    buffer("data = 'a.npy'").sparse("a.npy", header, length)
}

/// In version 2 of the format, whose header may have any length.
fn npy_header(dtype: &str, count: u64, padding: u64) -> Vec<u8> {
    let keys = format!("'descr': {dtype}, 'fortran_order': False, 'shape': ({count},)");
    let text = format!("{{{keys}}}{}\n", times(padding, " "));
    [&b"\x93NUMPY\x02\0"[..], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
