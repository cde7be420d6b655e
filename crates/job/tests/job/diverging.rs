//! Two runs differ where the job's expectation, its tolerance or mere rounding does not explain it.

use spirula_job::Divergence;

use crate::Folder;

/// Of a buffer that starts as nines.
fn divergence(keys: &str, reference: &str, other: &str) -> Option<Divergence> {
    let load = |data| Folder::new().load(&format!("data = {data}\n{keys}")).unwrap();
    Divergence::find(&load("[[9, 9], [9, 9]]"), &load(reference), &load(other)).unwrap().pop()
}

#[test]
fn without_a_tolerance_floats_may_lose_half_their_digits_and_integers_none() {
    for (dtype, reference, other, differs) in [
        ("f32", "[[1, 1000], [nan, 0]]", "[[1.0001, 1000.1], [nan, 0.0001]]", false),
        ("f32", "[[1, 1e30], [2, 3]]", "[[1.01, 1e30], [2, 3]]", true),
        ("f32", "[[1, 2], [3, 4]]", "[[1, 2], [3, nan]]", true),
        ("f32", "[[0, 0], [0, 0]]", "[[0, 0], [-0.0, 1e-9]]", true),
        ("f16", "[[1, 2], [3, 4]]", "[[1.01, 2], [3, 4]]", false),
        ("f64", "[[1, 2], [3, 4]]", "[[1.0001, 2], [3, 4]]", true),
        ("u32", "[[1, 2], [3, 4000000]]", "[[1, 2], [3, 4000001]]", true),
    ] {
        let found = divergence(&format!("dtype = '{dtype}'"), reference, other);
        assert_eq!(found.is_some(), differs, "{dtype} {other}");
    }
}

#[test]
fn an_expectation_that_the_reference_meets_is_the_measure() {
    let keys = "dtype = 'f32'\nexpect = [1, 2, 3, 4]\natol = 0.5";
    assert_eq!(divergence(keys, "[[0.5, 2], [3, 4]]", "[[1.5, 2], [3, 4]]"), None);
    let found = divergence(keys, "[[1, 2], [3.5, 4]]", "[[1, 2], [3.75, 4]]").unwrap();
    assert_eq!(
        found.to_string(),
        "binding 0 differs in 1 of 4 elements, first at [1, 0]: 3.75 instead of 3.5"
    );
    assert_eq!(divergence(keys, "[[7, 2], [3, 4]]", "[[7.25, 2], [3, 4]]"), None);
}

#[test]
fn elements_that_kept_their_first_value_are_counted() {
    let facts = |other| {
        let found = divergence("dtype = 'i32'", "[[1, 2], [3, 9]]", other).unwrap();
        (found.differing, found.unwritten, found.is_untouched, found.first.index)
    };
    assert_eq!(facts("[[9, 9], [9, 9]]"), (3, 3, true, 0));
    assert_eq!(facts("[[1, 9], [4, 9]]"), (2, 1, false, 1));
}
