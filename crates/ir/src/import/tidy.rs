//! Keeps the tree plain: a scope stays only if something leaves it early, and what follows an
//! early exit is not nested in it. No rewrite changes which invocations run an instruction together.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_base::{Index, Location};

use crate::{Exit, Instruction, Kind, Label, Region, Values};

/// A scope with this many early exits, or fewer, is better off as nested ifs.
const FEW_EXITS: usize = 3;

/// How many breaks there are to each label.
#[derive(Default)]
pub(super) struct Breaks(FxHashMap<Label, usize>);

pub(super) fn onward() -> Exit {
    Exit::Yield(Values::new())
}

pub(super) fn statement(kind: Kind, location: Location) -> Instruction {
    Instruction { results: SmallVec::new(), kind, location }
}

pub(super) fn region_of(kind: Kind, location: Location) -> Region {
    Region { instructions: vec![statement(kind, location)], exit: onward() }
}

fn goes_on(region: &Region) -> bool {
    matches!(region.exit, Exit::Yield(_))
}

fn breaks_to(region: &Region, scope: Label) -> bool {
    matches!(region.exit, Exit::Break(label, _) if label == scope)
}

impl Breaks {
    pub fn add(&mut self, label: Label) -> Exit {
        *self.0.entry(label).or_default() += 1;
        Exit::Break(label, Values::new())
    }

    pub fn any(&self, label: Label) -> bool {
        self.0.contains_key(&label)
    }

    /// Appends `body`, in a scope if it needs one. If nothing reaches the end of the scope, gives
    /// the exit that ends the region around it.
    #[inline(never)]
    pub fn close(
        &mut self,
        label: Label,
        mut body: Region,
        location: Location,
        out: &mut Vec<Instruction>,
    ) -> Option<Exit> {
        let reached = self.0.remove(&label);
        let mut early = reached.unwrap_or(0);
        if early > 0 {
            early -= fall_out(&mut body, label, false);
        }
        if (1..=FEW_EXITS).contains(&early) {
            early -= fall_out(&mut body, label, true);
        }
        hoist(&mut body);
        if early > 0 {
            out.push(statement(Kind::Scope { label, body }, location));
            return None;
        }
        out.append(&mut body.instructions);
        match body.exit {
            Exit::Yield(_) => reached.is_none().then_some(Exit::Unreachable),
            exit => Some(exit),
        }
    }
}

/// Turns the breaks to `scope` that nothing follows into yields, and counts them. With `nest`,
/// what follows a conditional break first moves into the other arm.
fn fall_out(region: &mut Region, scope: Label, nest: bool) -> usize {
    if nest {
        nest_rest(region, scope);
    }
    let own = breaks_to(region, scope);
    let last = region.instructions.last_mut().map(|last| &mut last.kind);
    let last = last.filter(|last| !matches!(last, Kind::Loop { .. }));
    let never_ends = matches!(last, Some(Kind::If { .. } | Kind::Switch { .. }))
        && !last.iter().flat_map(|last| last.regions()).any(goes_on);
    if !(own || never_ends || matches!(region.exit, Exit::Yield(_))) {
        return 0;
    }
    let mut count = usize::from(own);
    for inner in last.into_iter().flat_map(Kind::regions_mut) {
        count += fall_out(inner, scope, nest);
    }
    if count > 0 {
        region.exit = onward();
    }
    count
}

fn nest_rest(region: &mut Region, scope: Label) {
    fn other_arm(instruction: &mut Instruction, scope: Label) -> Option<&mut Region> {
        let Kind::If { then, otherwise, .. } = &mut instruction.kind else { return None };
        let other = if breaks_to(then, scope) {
            otherwise
        } else {
            breaks_to(otherwise, scope).then_some(then)?
        };
        goes_on(other).then_some(other)
    }
    let mut instructions = region.instructions.iter_mut();
    let Some(at) = instructions.position(|each| other_arm(each, scope).is_some()) else { return };
    let rest = region.instructions.split_off(at + 1);
    if let Some(arm) = other_arm(&mut region.instructions[at], scope) {
        arm.instructions.extend(rest);
        arm.exit = std::mem::replace(&mut region.exit, onward());
    }
}

/// If `region` ends with an `If` that has an arm that leaves, moves the other arm after the `If`.
/// Where both leave, the one that leaves for further out stays.
pub(super) fn hoist(region: &mut Region) {
    let distance = |arm: &Region| match arm.exit {
        Exit::Yield(_) => 0,
        Exit::Break(label, _) => usize::MAX - 1 - label.index(),
        Exit::Return(_) | Exit::Unreachable => usize::MAX,
    };
    let (true, Some(Instruction { kind: Kind::If { then, otherwise, .. }, .. })) =
        (goes_on(region), region.instructions.last_mut())
    else {
        return;
    };
    if goes_on(then) && goes_on(otherwise) {
        return;
    }
    let arm = if distance(then) < distance(otherwise) { then } else { otherwise };
    let arm = std::mem::replace(arm, Region::new(onward()));
    region.instructions.extend(arm.instructions);
    region.exit = arm.exit;
}
