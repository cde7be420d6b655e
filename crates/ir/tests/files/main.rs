//! Import, the verifier, specialization, the text form and export, on small input files.

mod export;
mod import;
mod limits;
mod refusals;
mod specialize;
mod text;

use spirula_base::Result;
use spirula_ir::Module;

/// The start of every module in SPIR-V assembly. A case adds declarations, and then `%main`.
const PRELUDE: &str = include_str!("data/prelude.spvasm");

/// The cases of a file, each as its title and its text. A line `;; title` starts one.
fn cases(file: &str) -> Vec<(&str, &str)> {
    let cases: Vec<_> =
        file.split("\n;; ").skip(1).map(|it| it.split_once('\n').unwrap()).collect();
    assert!(!cases.is_empty());
    cases
}

fn import(assembly: &str) -> Result<Module> {
    Module::import(&spirula_spirv::Module::assemble("case", assembly)?)
}

fn parse(text: &str) -> Module {
    Module::parse("case", text).unwrap()
}

/// Puts `%main` around the lines after `main:`, if there is such a line, and the prelude first.
fn complete(case: &str) -> String {
    let start = "%main = OpFunction %void None %Main  %entry = OpLabel";
    let end = if case.contains("main:") { "OpFunctionEnd" } else { "" };
    format!("{PRELUDE}{}{end}", case.replace("main:", start))
}
