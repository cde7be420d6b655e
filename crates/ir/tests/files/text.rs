//! The text form.

use spirula_ir::Module;

use crate::parse;

pub const EVERYTHING: &str = include_str!("data/everything.ir");

#[test]
fn every_construct_is_printed_as_it_was_written() {
    assert_eq!(parse(EVERYTHING).to_string(), EVERYTHING);
}

#[test]
fn layout_comments_and_line_ends_make_no_difference() {
    let saved =
        format!("\u{feff}; é\n{}", EVERYTHING.replace("\n", " ; note\r\n").replace("  ", "\t"));
    assert_eq!(parse(&saved).to_string(), EVERYTHING);
}

#[test]
fn text_that_is_cut_short_is_refused_with_a_line() {
    let functions = EVERYTHING.find("fn @main").unwrap()..EVERYTHING.len() - 1;
    for end in functions {
        let error = Module::parse("cut", &EVERYTHING[..end]).err();
        assert!(error.is_some_and(|it| it.place().unwrap().line.is_some()), "at byte {end}");
    }
}

#[test]
fn the_manual_shows_valid_ir() {
    let manual = include_str!("../../../../docs/ir.md");
    let example = manual.split("```").nth(1).unwrap().trim_start_matches("text\n");
    assert_eq!(parse(example).to_string(), example);
}
