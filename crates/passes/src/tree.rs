//! Questions about trees of regions that several passes ask.

use rustc_hash::FxHashMap;
use spirula_ir::{Exit, Instruction, Kind, Label, Local, Region, Value};

/// How many instructions a region holds, at any depth.
pub fn size(region: &Region) -> usize {
    let mut size = 0;
    region.walk(&mut |_| size += 1);
    size
}

pub fn yields(region: &Region) -> bool {
    matches!(region.exit, Exit::Yield(_))
}

pub fn label(kind: &Kind) -> Option<Label> {
    match kind {
        Kind::Loop { label, .. } | Kind::Scope { label, .. } => Some(*label),
        _ => None,
    }
}

/// The parameters of a loop. Other instructions have none.
pub fn parameters(kind: &Kind) -> &[Local] {
    match kind {
        Kind::Loop { parameters, .. } => parameters,
        _ => &[],
    }
}

/// The lists of values that a loop's parameters take.
pub fn parameter_sources(kind: &Kind) -> Vec<&[Value]> {
    match kind {
        Kind::Loop { initial, body: Region { exit: Exit::Yield(next), .. }, .. } => {
            vec![initial, next]
        }
        Kind::Loop { initial, .. } => vec![initial],
        _ => Vec::new(),
    }
}

/// Visits every region, an inner one before the one around it.
pub fn for_each_region(region: &mut Region, visit: &mut impl FnMut(&mut Region)) {
    for instruction in &mut region.instructions {
        instruction.kind.regions_mut().for_each(|inner| for_each_region(inner, visit));
    }
    visit(region);
}

/// Offers every use of a value for replacement.
pub fn for_each_operand(body: &mut Region, mut visit: impl FnMut(&mut Value)) {
    for_each_region(body, &mut |region| {
        for instruction in &mut region.instructions {
            instruction.kind.operands_mut().for_each(&mut visit);
        }
        region.exit.operands_mut().iter_mut().for_each(&mut visit);
    });
}

/// The breaks that a walk has passed, kept until it leaves the construct that they leave.
#[derive(Default)]
pub struct Breaks<'a>(FxHashMap<Label, Vec<&'a [Value]>>);

impl<'a> Breaks<'a> {
    pub fn note(&mut self, exit: &'a Exit) {
        if let Exit::Break(label, values) = exit {
            self.0.entry(*label).or_default().push(values);
        }
    }

    /// The lists of values that a construct's results take, once its regions have been walked.
    pub fn result_sources(&mut self, construct: &'a Instruction) -> Vec<&'a [Value]> {
        let kind = &construct.kind;
        let mut sources = label(kind).and_then(|label| self.0.remove(&label)).unwrap_or_default();
        if !matches!(kind, Kind::Loop { .. }) {
            let yielding = kind.regions().filter(|region| yields(region));
            sources.extend(yielding.map(|region| region.exit.operands()));
        }
        sources
    }
}
