//! Tells one invocation's path and values, line by line.

use std::str::FromStr;

use spirula_base::{Error, Location, Result};
use spirula_ir::{Program, Scalar, Type, TypeId};
use spirula_runtime::Dispatch;

use super::log::Log;
use super::memories::Memories;
use super::values::taint_of;
use crate::machine::{Machine, Registers};
use crate::plan::notes::{Note, Probe};
use crate::plan::{Action, Register, Step};
use crate::pointer::Space;

/// A matrix would otherwise fill the screen.
const EVENTS_ON_A_LINE: usize = 16;

/// An invocation to trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace {
    pub workgroup: Id,
    pub invocation: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    /// With x changing fastest.
    Index(u64),
    Coordinates([u32; 3]),
}

impl FromStr for Trace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = |text: &str| {
            let numbers: Option<Vec<u32>> =
                text.split(',').map(|it| it.trim().parse().ok()).collect();
            match numbers?[..] {
                [index] => Some(Id::Index(index.into())),
                [x, y] => Some(Id::Coordinates([x, y, 0])),
                [x, y, z] => Some(Id::Coordinates([x, y, z])),
                _ => None,
            }
        };
        let ids = text
            .split_once(':')
            .and_then(|(workgroup, invocation)| id(workgroup).zip(id(invocation)));
        ids.map(|(workgroup, invocation)| Self { workgroup, invocation })
            .ok_or("expected GROUP:INVOCATION, such as 0:5 or 1,2:0,3".into())
    }
}

impl Trace {
    /// The index of the workgroup, and the lane.
    pub(super) fn resolve(self, program: &Program, dispatch: &Dispatch) -> Result<(u64, usize)> {
        let index = |id, size: [u32; 3], what| {
            let [width, height, depth] = size.map(u64::from);
            let index = match id {
                Id::Index(index) => Some(index).filter(|&it| it < width * height * depth),
                Id::Coordinates([x, y, z]) => (x < size[0] && y < size[1] && z < size[2])
                    .then(|| (u64::from(z) * height + u64::from(y)) * width + u64::from(x)),
            };
            index.ok_or_else(|| Error::usage(format!("the {what} to trace is not among the {width} x {height} x {depth} that there are")))
        };
        let group = index(self.workgroup, dispatch.groups, "workgroup")?;
        Ok((group, index(self.invocation, program.workgroup_size, "invocation")? as usize))
    }
}

pub struct Tracer<'a> {
    program: &'a Program,
    memories: &'a Memories<'a>,
    group: u64,
    lane: usize,
    /// The line that the invocation is on, how many calls deep, and what has happened there.
    line: Option<(Location, usize)>,
    events: Vec<String>,
}

impl<'a> Tracer<'a> {
    pub fn new(program: &'a Program, memories: &'a Memories<'a>, group: u64, lane: usize) -> Self {
        Self { program, memories, group, lane, line: None, events: Vec::new() }
    }

    fn is_here(&self, machine: &Machine, log: &Log) -> bool {
        log.group == self.group && machine.active.contains(self.lane)
    }

    pub fn before(&mut self, machine: &Machine, step: &Step, log: &Log) {
        let is_bookkeeping =
            matches!(step.action, Action::Clear(_) | Action::Scope { .. } | Action::Copy(_));
        let line = Some((Location { column: 0, ..step.location }, log.calls.len()));
        if self.is_here(machine, log)
            && !is_bookkeeping
            && !log.calls.is_empty()
            && line != self.line
        {
            self.flush(machine);
            self.line = line;
        }
    }

    pub fn after(&mut self, machine: &Machine, step: &Step, log: &Log, taints: &Registers) {
        if !self.is_here(machine, log) || self.line.is_none() {
            return;
        }
        let bits = |register: Register| machine.registers[register].bits().lane(self.lane);
        let show = |register, scalar, ty| match taint_of(taints, register, self.lane).is_doubtful()
        {
            true => "(undefined)".to_owned(),
            false => self.number(bits(register), scalar, ty),
        };
        let (space, address, register, verb, scalar) = match (&step.action, step.note.as_deref()) {
            (Action::Probe(probe), _) => {
                let Probe::Show { name, values } = &**probe else { return };
                let types = &self.program.module.context.types;
                let all = values.iter().filter_map(|&(register, ty)| {
                    Some(show(register, types.scalar(ty)?, Some(ty)))
                });
                let text = all.collect::<Vec<_>>().join(", ");
                return self.events.push(if values.len() == 1 {
                    format!("{name} = {text}")
                } else {
                    format!("{name} = ({text})")
                });
            }
            (&Action::StoreCell { value, .. }, Some(Note::Access(note))) => {
                (Space::Private, note.address, value, "=", note.scalar)
            }
            (&Action::Store { access, value: register }, Some(Note::Access(note)))
                if !note.is_scratch =>
            {
                (access.space, access.address(bits(access.pointer)), register, "=", note.scalar)
            }
            (
                &Action::Load { access, result } | &Action::Atomic { access, result, .. },
                Some(Note::Access(note)),
            ) if access.space != Space::Private && !note.is_scratch => {
                let verb = if note.atomic.is_some() { "was" } else { "is" };
                (access.space, access.address(bits(access.pointer)), result, verb, note.scalar)
            }
            _ => return,
        };
        if self.memories.is_named(space, address) {
            let path = self.memories.path(space, address);
            let event = format!("{} {verb} {}", path.text, show(register, scalar, path.ty));
            self.events.push(event);
        }
    }

    fn number(&self, bits: u64, scalar: Scalar, ty: Option<TypeId>) -> String {
        match (scalar, ty.map(|ty| &self.program.module.context.types[ty])) {
            (Scalar::Bool, _) => (bits != 0).to_string(),
            (Scalar::F64, _) => format!("{:?}", f64::from_bits(bits)),
            (Scalar::Float(format), _) => format!("{:?}", format.decode(bits) as f32),
            (_, Some(Type::Int { signed: true, .. })) => scalar.signed(bits).to_string(),
            (_, Some(Type::Pointer { .. })) => format!("{bits:#x}"),
            _ => bits.to_string(),
        }
    }

    /// Prints the line that the invocation leaves.
    pub fn flush(&mut self, machine: &Machine) {
        let mut events = std::mem::take(&mut self.events);
        let Some((location, depth)) = self.line.take() else { return };
        let Some(mut place) = location.place(&self.program.module.context.sources) else { return };
        if let Some(more @ 1..) = events.len().checked_sub(EVENTS_ON_A_LINE) {
            events.splice(EVENTS_ON_A_LINE.., [format!("and {more} more")]);
        }
        let (indent, source) = ("  ".repeat(depth - 1), place.excerpt.take().unwrap_or_default());
        let mut text = format!("{indent}{place}: {}", source.trim()).trim_end().to_owned();
        if !events.is_empty() {
            text += &format!("\n{indent}    {}", events.join(", "));
        }
        machine.launch.control.print(&text);
    }
}
