//! Each case has a comment such as `; invalid: words of the message` on the line to blame.

use spirula_base::{ErrorKind, Result};
use spirula_ir::{Module, Program, Specialization};

use crate::{cases, complete, import};

fn check(file: &str, complete: fn(&str) -> String, read: fn(&str) -> Result<Module>) {
    let kinds = [("; invalid: ", ErrorKind::Invalid), ("; unsupported: ", ErrorKind::Unsupported)];
    let mut faults = Vec::new();
    for (title, case) in cases(file) {
        let text = complete(case);
        let marked = |(line, text): (u32, &str)| {
            kinds
                .iter()
                .find_map(|&(mark, kind)| Some((line, kind, text.split_once(mark)?.1.to_owned())))
        };
        let (line, kind, words) = (1..).zip(text.lines()).find_map(marked).expect(title);
        match read(&text).and_then(|module| Program::new(&module, &Specialization::default())) {
            Ok(_) => faults.push(format!("{title}: it is accepted")),
            Err(error) => {
                let found = (error.kind(), error.place().and_then(|place| place.line));
                if found != (kind, Some(line)) || !error.message().contains(&words) {
                    faults
                        .push(format!("{title}: expected line {line}, but {:?}: {error}", found.0));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn faulty_spirv_is_refused_at_its_line() {
    check(include_str!("data/faulty_spirv.txt"), complete, import);
}

#[test]
fn faulty_ir_is_refused_at_its_line() {
    let complete = |case: &str| format!("entry \"main\" @main size (8, 1, 1)\n{case}");
    check(include_str!("data/faulty_ir.txt"), complete, |text| Module::parse("case", text));
}
