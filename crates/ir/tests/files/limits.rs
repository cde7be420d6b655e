//! Limits that only a long module reaches.

use spirula_base::{ErrorKind, Result};
use spirula_ir::{Module, Program, Specialization};

/// A kernel with these declarations, whose body is `code`.
fn prepare(declarations: &str, code: &str) -> Result<Program> {
    let text = format!(
        "{declarations} entry \"main\" @main size (4, 1, 1) fn @main() {{ {code} return }}"
    );
    Program::new(&Module::parse("case", &text)?, &Specialization::default())
}

/// A line for each number from 1 to `count`, which also gets the number before it.
fn chain(count: u32, line: impl Fn(u32, u32) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

#[track_caller]
fn assert_refused(outcome: Result<Program>, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(words), "{error}");
}

#[test]
fn opaque_types_count_as_levels() {
    let types = chain(64, |new, old| format!("type $t{new} = OpTypeSampledImage($t{old})"));
    assert_refused(prepare(&format!("type $t0 = OpTypeSampler() {types}"), ""), "nested types");
}

#[test]
fn operations_on_constants_are_counted_together() {
    let with_insertions = |count| {
        let ty = "array<u32, 65536>";
        let insertions = chain(count, |new, old| {
            format!("const $c{new}: {ty} = CompositeInsert(1:u32, $c{old}, {new})")
        });
        let code = format!("%x: u32 = CompositeExtract($c{count}, 0)");
        prepare(&format!("const $c0: {ty} = splat 0:u32 {insertions}"), &code)
    };
    with_insertions(64).unwrap();
    assert_refused(with_insertions(65), "specialization constants");
}

#[test]
fn expansions_of_the_extensions_are_counted_together() {
    let matrix = |name, usage| {
        format!(
            "type ${name} = OpTypeCooperativeMatrixKHR(type f32, 3:u32, 128:u32, 128:u32, {usage}:u32)"
        )
    };
    let types = [matrix("A", 0), matrix("B", 1), matrix("C", 2)].join("\n");
    let products = chain(3000, |new, old| {
        format!("%c{new}: $C = OpCooperativeMatrixMulAddKHR(null:$A, null:$B, %c{old})")
    });
    let code = format!("%c0: $C = OpCopyObject(null:$C) {products}");
    assert_refused(prepare(&types, &code), "machine-learning extensions");
}
