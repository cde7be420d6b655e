//! Scripts on the interpreter.

mod expectations;
mod mistakes;
mod pipelines;

use spirula_amber::{Report, Script};
use spirula_base::Result;
use spirula_interp::Interpreter;
use spirula_runtime::Control;

const ADD: &str = include_str!("add.spvasm");

fn run_script(script: &Script) -> Result<Report> {
    script.prepare(&Interpreter::new(1.try_into().ok())?, Some(8))?.run(&Control::default())
}

/// `lines` start on line 2.
fn run(lines: &str) -> Result<Report> {
    run_script(&Script::parse("test.amber", &format!("#!amber\n{lines}"))?)
}

/// Checks that there are `EXPECT` lines, and that they all hold.
#[track_caller]
fn passes(lines: &str) {
    let report = run(lines).unwrap();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
    assert_eq!(report.expectations, lines.matches("EXPECT").count().max(1));
}

/// Declares the shader `add`, and the buffers `start` and `words`.
fn with_shader(start: i32, lines: &str) -> String {
    format!(
        "SHADER compute add SPIRV-ASM TARGET_ENV vulkan1.1\n{ADD}END
         BUFFER start DATA_TYPE int32 DATA {start} 99 END
         BUFFER words DATA_TYPE int32 SIZE 4 SERIES_FROM 10 INC_BY 10
         {lines}"
    )
}
