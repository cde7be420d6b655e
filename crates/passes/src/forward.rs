//! Bypasses the results and loop parameters that always carry the same value.
//!
//! Only their uses change. Dead code removal then takes them away.

use spirula_base::IndexVec;
use spirula_ir::{Function, Kind, Local, Region, Value};

use crate::rename::Substitution;
use crate::tree::{self, Breaks};

pub fn forward(function: &mut Function) {
    let mut search = Search {
        defined_at: function.locals.types.table(0),
        clock: 0,
        breaks: Breaks::default(),
        substitution: Substitution::default(),
    };
    search.region(&function.body);
    let substitution = search.substitution;
    tree::for_each_operand(&mut function.body, |value| *value = substitution.resolve(*value));
}

struct Search<'a> {
    /// How many constructs had begun when each local was defined.
    defined_at: IndexVec<Local, u32>,
    clock: u32,
    breaks: Breaks<'a>,
    substitution: Substitution,
}

impl<'a> Search<'a> {
    fn region(&mut self, region: &'a Region) {
        for instruction in &region.instructions {
            let kind = &instruction.kind;
            if !matches!(kind, Kind::Operation(_)) {
                self.clock += 1;
                let start = self.clock;
                self.define(tree::parameters(kind));
                kind.regions().for_each(|inner| self.region(inner));
                self.bypass(tree::parameters(kind), &tree::parameter_sources(kind), start);
                let sources = self.breaks.result_sources(instruction);
                self.bypass(&instruction.results, &sources, start);
            }
            self.define(&instruction.results);
        }
        self.breaks.note(&region.exit);
    }

    fn define(&mut self, locals: &[Local]) {
        locals.iter().for_each(|&local| self.defined_at[local] = self.clock);
    }

    /// Binds each local that only takes itself and one value from before the construct's `start`.
    fn bypass(&mut self, locals: &[Local], sources: &[&[Value]], start: u32) {
        for (index, &local) in locals.iter().enumerate() {
            let values = sources.iter().map(|source| self.substitution.resolve(source[index]));
            let mut others = values.filter(|&value| value != Value::Local(local));
            if let Some(first) = others.next()
                && others.all(|value| value == first)
                && first.local().is_none_or(|first| self.defined_at[first] < start)
            {
                self.substitution.bind(local, first);
            }
        }
    }
}
