//! What helps to debug and tune a shader: printing, clocks and hints.

use spirula_base::{Index, Result};
use spirula_ir::Op::{AssumeTrueKHR, DebugPrintf, ExpectKHR};
use spirula_ir::{Operation, Size};
use spirula_spirv::{Opcode, Scope};

use super::*;
use crate::check::{Operand, ids};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("expectEXT", INTEGERS_AND_BOOL, "T[N], T[N] -> T[N]", plain(ExpectKHR)).needs(ext::EXPECT_ASSUME),
    row("assumeEXT", &[], "bool", plain(AssumeTrueKHR)).needs(ext::EXPECT_ASSUME),
    coded("debugPrintfEXT", "...", ext::PRINTF, print),
    coded("clockARB", "-> uint64_t", ext::CLOCK, |it, call| clock(it, call, Scope::Subgroup)),
    coded("clock2x32ARB", "-> uvec2", ext::CLOCK, |it, call| clock(it, call, Scope::Subgroup)),
    coded("clockRealtimeEXT", "-> uint64_t", ext::REALTIME_CLOCK, |it, call| clock(it, call, Scope::Device)),
    coded("clockRealtime2x32EXT", "-> uvec2", ext::REALTIME_CLOCK, |it, call| clock(it, call, Scope::Device)),
];

fn print(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let Some(Operand::String(format)) = call.arguments.first().map(|first| &first.operand) else {
        return Err(checker.error("the first argument must be a format, in quotes"));
    };
    let mut arguments = Vec::new();
    for index in 1..call.arguments.len() {
        let value = loaded(checker, call, index)?;
        expect(checker, call, index, "a scalar or a vector", |ty| {
            matches!(ty, Type::Scalar(_) | Type::Vector(_, Size::Fixed(2..=4)) | Type::Reference(_))
        })?;
        arguments.push(value.value);
    }
    let format = checker.context.strings.push(format.clone()).index() as u32;
    Ok(checker.operation(Operation::new(DebugPrintf, &arguments, &[format]), Type::Void))
}

fn clock(checker: &mut Checker, call: &Call, scope: Scope) -> Result<Typed> {
    let scope = checker.uint(scope.0);
    Ok(checker.opaque(Opcode::ReadClockKHR, call.result, ids(&[scope])))
}
