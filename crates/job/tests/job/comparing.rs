//! An element passes if it is equal, NaN like the expected one, or within the tolerance.

use spirula_job::{Comparison, Number};

use crate::{Folder, f32_npy, npy};

fn compare(folder: Folder, keys: &str) -> Comparison {
    folder.load(keys).unwrap().buffers[0].compare().unwrap().unwrap()
}

#[test]
fn the_rule_is_that_of_the_job_format() {
    for (dtype, got, want, tolerance, passes) in [
        ("f32", "nan", "nan", "", true),
        ("f32", "-0.0", "0.0", "", true),
        ("f32", "inf", "inf", "", true),
        ("f32", "nan", "1", "atol = 1e30", false),
        ("f32", "1", "inf", "rtol = 1", false),
        ("f32", "-inf", "inf", "rtol = 1", false),
        ("f32", "5", "4", "rtol = 0.25", true),
        ("f32", "4", "3", "rtol = 0.25", false),
        ("f32", "4", "3", "rtol = 0.25\natol = 0.25", true),
        ("u64", "18446744073709551615", "18446744073709551614", "", false),
        ("i64", "9007199254740993", "9007199254740991", "atol = 1", false),
        ("i64", "9007199254740993", "9007199254740991", "atol = 2", true),
        ("u8", "0", "255", "atol = 1", false),
    ] {
        let keys = format!("dtype = '{dtype}'\ndata = [{got}]\nexpect = [{want}]\n{tolerance}");
        assert_eq!(compare(Folder::new(), &keys).mismatches == 0, passes, "{keys}");
    }
}

#[test]
fn the_worst_element_is_the_furthest_outside_its_tolerance() {
    // In Fortran order, this is [[1, 1000, 3], [4, 5, 6]].
    let want = [1u16, 4, 1000, 5, 3, 6].map(u16::to_le_bytes).concat();
    let folder = Folder::new().with("y.npy", npy(1, "'<u2'", true, "(2, 3)", &want));
    let keys = "dtype = 'u16'\ndata = [1, 1200, 3, 4, 8, 6]\nexpect = 'y.npy'\nrtol = 0.1";
    let Comparison { count, mismatches, max_error, worst, .. } = compare(folder, keys);
    assert_eq!((count, mismatches, max_error), (6, 2, 200.0));
    let worst = worst.unwrap();
    assert_eq!((worst.index, worst.coordinates), (4, vec![1, 1]));
    assert_eq!(
        (worst.got.1, worst.want.1, worst.tolerance_used),
        (Number::Int(8), Number::Int(5), 6.0)
    );
}

#[test]
fn bytes_are_read_as_the_expected_arrays_type() {
    let folder = || Folder::new().with("y.npy", f32_npy(&[1.0]));
    let result = compare(folder(), "dtype = 'u8'\ndata = [0, 0, 0x80, 0x3F]\nexpect = 'y.npy'");
    assert_eq!((result.count, result.mismatches), (1, 0));
    assert_eq!(compare(folder(), "dtype = 'u32'\ndata = [1]\nexpect = 'y.npy'").mismatches, 1);
    let error = folder().error("dtype = 'f32'\nzeros = 2\nexpect = 'y.npy'");
    assert_eq!(
        error,
        "6:10: the expected array has 4 bytes (1 of f32), but the buffer has 8 (2 of f32)"
    );
}

#[test]
fn narrow_floats_are_compared_with_wide_ones_by_value() {
    let folder = Folder::new().with("y.npy", f32_npy(&[0.1, 2.0]));
    let result = compare(folder, "dtype = 'bf16'\ndata = [0.1, 3]\nexpect = 'y.npy'");
    assert_eq!((result.mismatches, result.max_error), (1, 1.0));
}
