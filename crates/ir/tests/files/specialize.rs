//! Specialization.

use spirula_base::{ErrorKind, Result};
use spirula_ir::{Module, SpecValue, Specialization};

use crate::parse;

const KERNEL: &str = r#"
    const $n: i32 = spec 0 default 4
    const $scale: f16 = spec 1 default 1.0
    const $less: i32 = ISub($n, 1:i32)
    global @tile: ptr<Workgroup, array<f16, $less>>
    global @unused: ptr<Private, u32>
    entry "main" @main size ($n, 1, 1)
    entry "other" @other size (1, 1, 1)
    fn @main() {
      %p: ptr<Workgroup, f16> = AccessChain(@tile, 0:u32)
      Store(%p, $scale)
      return
    }
    fn @other() { Store(@unused, 1:u32) return }"#;

fn specialize(entry: Option<&str>, constants: &[(u32, SpecValue)]) -> Result<Module> {
    let (entry, constants) = (entry.map(str::to_owned), constants.iter().copied().collect());
    parse(KERNEL).specialize(&Specialization { entry, constants, ..Default::default() })
}

fn expected(n: u32, length: u32, scale: &str) -> String {
    let text = format!(
        "global @tile: ptr<Workgroup, array<f16, {length}>>
         entry \"main\" @main size ({n}, 1, 1)
         fn @main() {{
           %p: ptr<Workgroup, f16> = AccessChain(@tile, 0:u32)
           Store(%p, {scale}:f16)
           return
         }}"
    );
    parse(&text).to_string()
}

#[test]
fn defaults_fix_every_size_and_only_what_is_used_stays() {
    assert_eq!(specialize(Some("main"), &[]).unwrap().to_string(), expected(4, 3, "1.0"));
}

#[test]
fn values_take_their_constants_types_and_other_ids_are_ignored() {
    let constants = [(0, SpecValue::Int(64)), (1, SpecValue::Int(-2)), (9, SpecValue::Bool(true))];
    assert_eq!(specialize(Some("main"), &constants).unwrap().to_string(), expected(64, 63, "-2.0"));
}

#[test]
fn a_value_that_does_not_fit_is_the_callers_mistake() {
    for constant in
        [(0, SpecValue::Int(1 << 31)), (0, SpecValue::Float(2.0)), (1, SpecValue::Float(1e5))]
    {
        let error = specialize(Some("main"), &[constant]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
        assert!(error.message().contains(&format!("specialization constant {}", constant.0)));
    }
}

#[test]
fn a_size_of_zero_names_the_constant_behind_it() {
    let error = specialize(Some("main"), &[(0, SpecValue::Int(1))]).unwrap_err().to_string();
    assert!(error.contains("length is 0") && error.contains("constant 0 (`n`)"), "{error}");
}

#[test]
fn one_of_several_entry_points_has_to_be_named() {
    for entry in [None, Some("absent")] {
        let error = specialize(entry, &[]).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("`main`, `other`"));
    }
}
