//! Writes a random kernel, and the dispatch that goes with it, in one pass.
//!
//! Nothing is checked afterwards: a kernel is well defined by construction.
//!
//! - An index carries its largest value, so an access is in bounds unless it is meant not to be.
//! - An invocation writes only its own slots, and reads those of others only between barriers.
//! - Each value has a [`Level`](types::Level), and barriers stand only where all invocations arrive.
//! - Each loop has a counter that ends it.
//! - Each result is stored, or mixed into a hash that is.

#[macro_use]
mod writer;

mod access;
mod aggregate;
mod area;
mod branch;
mod dice;
mod emit;
mod exchange;
mod expression;
mod float;
mod function;
mod index;
mod inputs;
mod integer;
mod loops;
mod ownership;
mod plan;
mod port;
mod statement;
mod subgroup;
mod types;

use std::collections::BTreeSet;

use self::area::Area;
use self::dice::Dice;
use self::function::{Callee, Frame};
use self::inputs::Inputs;
use self::plan::Plan;
use self::writer::Writer;
use crate::{Case, Recipe};

struct Generator<'a> {
    dice: Dice,
    dropped: &'a BTreeSet<u64>,
    steps: Vec<u64>,
    plan: Plan,
    writer: Writer,
    inputs: Inputs,
    areas: Vec<Area>,
    views: Vec<spirula_runtime::View>,
    callees: Vec<Callee>,
    /// The function being written.
    frame: Frame,
}

pub fn generate(recipe: &Recipe) -> Case {
    let dice = Dice::new(recipe.seed);
    let plan = Plan::new(&dice, recipe.mode);
    let mut writer = Writer::default();
    let inputs = Inputs::new(&dice, &plan, &mut writer);
    let (steps, areas, views, callees, frame) = Default::default();
    let dropped = &recipe.dropped;
    let mut generator =
        Generator { dice, dropped, steps, plan, writer, inputs, areas, views, callees, frame };
    let decoys = generator.step(Generator::decoys).unwrap_or_default();
    generator.declare_areas();
    for _ in 0..generator.dice.pick(&[0, 0, 0, 1, 1, 2]) {
        generator.step(Generator::callee);
    }
    let main = generator.main();
    let Generator { plan, writer, inputs, areas, views, steps, .. } = generator;
    let buffers = areas.iter().filter(|area| !area.is_shared());
    Case {
        assembly: writer.finish(main, plan.workgroup_size, plan.addresses),
        groups: plan.groups,
        subgroup_size: (plan.wide || plan.subgroups).then_some(plan.subgroup_size),
        push: inputs.push,
        decoys,
        constants: inputs.constants,
        buffers: buffers.map(|area| area.contents(&plan)).collect(),
        views,
        steps,
    }
}

impl Generator<'_> {
    /// Does `work`, unless shrinking has dropped it. It rolls dice of its own, whose seed names
    /// it, so that the rest of the kernel stays much the same without it.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let seed = self.dice.bits();
        if self.dropped.contains(&seed) {
            return None;
        }
        self.steps.push(seed);
        let outer = std::mem::replace(&mut self.dice, Dice::new(seed));
        let result = work(self);
        self.dice = outer;
        Some(result)
    }
}
