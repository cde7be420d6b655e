//! Each container and layout gives little-endian elements in C order.

use crate::{Folder, f32_bytes, f32_npy, npy};

fn bytes_of(file: Vec<u8>, more_keys: &str) -> Vec<u8> {
    Folder::new().with("x.npy", file).bytes(&format!("data = 'x.npy'\n{more_keys}"))
}

#[test]
fn every_version_order_and_endianness_of_npy_gives_the_same_bytes() {
    // Large enough to be read in several pieces.
    let [planes, rows, columns] = [7u32, 131, 67];
    let in_c: Vec<u32> = (0..planes * rows * columns).collect();
    let in_fortran: Vec<u32> = (in_c.iter())
        .map(|at| (at % planes * rows + at / planes % rows) * columns + at / planes / rows)
        .collect();
    let expected: Vec<u8> = in_c.iter().flat_map(|value| value.to_le_bytes()).collect();
    for (version, fortran, big) in [(1, false, true), (2, true, false), (3, true, true)] {
        let values = if fortran { &in_fortran } else { &in_c };
        let (descr, encode): (_, fn(u32) -> _) =
            if big { ("'>u4'", u32::to_be_bytes) } else { ("'<u4'", u32::to_le_bytes) };
        let data: Vec<u8> = values.iter().copied().flat_map(encode).collect();
        let file = npy(version, descr, fortran, &format!("({planes}, {rows}, {columns})"), &data);
        assert!(bytes_of(file, "") == expected, "version {version}");
    }
}

#[test]
fn items_that_are_not_one_number_stay_whole() {
    let complex = f32_bytes(&[0.0, 1.0, 4.0, 5.0, 2.0, 3.0, 6.0, 7.0]);
    let in_order = f32_bytes(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    assert_eq!(bytes_of(npy(1, "'<c8'", true, "(2, 2)", &complex), ""), in_order);
    let record = "[('scale', '<f2'), ('quants', '|i1', (2,))]";
    assert_eq!(bytes_of(npy(1, record, false, "(1,)", &[1, 2, 3, 4]), ""), [1, 2, 3, 4]);
    let bfloats = npy(1, "'<V2'", true, "(2, 2)", &[0, 1, 4, 5, 2, 3, 6, 7]);
    assert_eq!(bytes_of(bfloats, "dtype = 'bf16'"), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(bytes_of(npy(1, "'|b1'", false, "()", &[1]), ""), [1]);
    assert_eq!(bytes_of(npy(1, "'<f4'", false, "(0, 3)", &[]), ""), [0; 0]);
}

#[test]
fn the_narrow_floats_of_ml_dtypes_keep_their_values() {
    let nibbles = |items| npy(1, "'<V1'", true, "(2, 2)", items);
    assert_eq!(bytes_of(nibbles(&[1, 3, 2, 0xC]), "dtype = 'e2m1'"), [0x21, 0xC3]);
    let folder = Folder::new().with("x.npy", nibbles(&[1, 2, 0x21, 0]));
    assert!(folder.error("data = 'x.npy'\ndtype = 'e2m1'").contains("too wide for e2m1"));
    let e5m2 = npy(1, "'<f1'", false, "(2,)", &[0x3C, 0xC1]);
    assert_eq!(bytes_of(e5m2, "dtype = 'f32'"), f32_bytes(&[1.0, -2.5]));
}

#[test]
fn unnamed_floats_are_not_read_as_floats_of_another_width() {
    for (descr, shape, dtype) in
        [("'<V2'", "(2,)", "f32"), ("'<V2'", "(2,)", "e4m3"), ("'<V1'", "(4,)", "bf16")]
    {
        let folder = Folder::new().with("x.npy", npy(1, descr, false, shape, &[0; 4]));
        let error = folder.error(&format!("data = 'x.npy'\ndtype = '{dtype}'"));
        assert!(error.contains(&format!("cannot be read as {dtype}")), "{error}");
    }
}

#[test]
fn a_dtype_converts_values_but_only_names_raw_bytes() {
    let folder =
        Folder::new().with("x.npy", f32_npy(&[1.0, -2.0, 3.0])).with("x.bin", [1, 2, 3, 4]);
    let converted = |dtype| folder.bytes(&format!("data = 'x.npy'\ndtype = '{dtype}'"));
    assert_eq!(converted("bf16"), [0x80, 0x3F, 0x00, 0xC0, 0x40, 0x40]);
    assert_eq!(converted("e4m3"), [0x38, 0xC0, 0x44]);
    assert_eq!(converted("e2m1"), [0xC2, 0x05]);
    assert_eq!(converted("i8"), [1, 0xFE, 3]);
    let error = folder.error("data = 'x.npy'\ndtype = 'u8'");
    assert_eq!(error, "4:8: -2.0 is out of range for u8; it is element 1");
    assert_eq!(folder.bytes("data = 'x.bin'\ndtype = 'f16'"), [1, 2, 3, 4]);
    assert!(
        folder.error("data = 'x.bin'\ndtype = 'f64'").contains("cannot be read as elements of f64")
    );
}

#[test]
fn a_tensor_is_found_by_its_name() {
    let header = r#"{"__metadata__": {"format": "pt"},
        "bias": {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]},
        "layers.0:weight": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [2, 6]}}"#;
    let length = (header.len() as u64).to_le_bytes();
    let file = [&length, header.as_bytes(), &[9, 9, 0x80, 0x3F, 0x00, 0xC0]].concat();
    let folder = Folder::new().with("m.safetensors", file);
    let weight = folder.bytes("data = 'm.safetensors:layers.0:weight'\ndtype = 'f32'");
    assert_eq!(weight, f32_bytes(&[1.0, -2.0]));
    assert!(folder.error("data = 'm.safetensors:bais'").contains("did you mean `bias`?"));
    assert!(folder.error("data = 'm.safetensors'").contains("needs the name of a tensor"));
}

#[test]
fn a_damaged_file_is_an_error_at_its_key() {
    let nested = format!("{}'<f4'{}", "[".repeat(200), "]".repeat(200));
    for (name, file, expected) in [
        ("x.npy", npy(1, "'<f4'", false, "(3,)", &[0; 8]), "with 8 of the array's 12 bytes"),
        ("x.npy", npy(1, "'<f4'", true, "(4294967296, 4294967296)", &[]), "cut short"),
        ("x.npy", f32_npy(&[1.0])[..20].to_vec(), "its header is cut short"),
        ("x.npy", npy(1, &nested, false, "()", &[]), "nested too deeply"),
        ("x.npy", npy(1, "'<U3'", false, "()", &[0; 12]), "'<U3' is not supported"),
        ("x.npy", npy(1, "'|O'", false, "()", &[0; 8]), "'|O' is not supported"),
        ("x.npy", b"1.0 2.0".to_vec(), "does not start as a .npy file does"),
        ("x.csv", b"1.0,2.0".to_vec(), ".csv files are not supported"),
        ("x.safetensors", vec![0xFF; 16], "its header is damaged"),
    ] {
        let error = Folder::new().with(name, file).error(&format!("data = '{name}'"));
        assert!(error.starts_with("4:8: ") && error.contains(expected), "{error}");
    }
}
