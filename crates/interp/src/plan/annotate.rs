//! Writes the notes of a plan for checking, and plans the marks.

use spirula_base::{Index, Result};
use spirula_ir::marks::{Mark, MarkId, Rule};
use spirula_ir::op::Semantics;
use spirula_ir::{Local, Op, Operation, Scalar, Type, TypeId, Value};
use spirula_spirv::{MemoryAccess, MemorySemantics, Scope, StorageClass};

use super::Action;
use super::notes::{AccessNote, Cause, Class, Fence, Float, Level, Note, Origin, OriginId, Probe};
use super::notes::{SITES, Site, SiteId};
use super::planner::{Planner, Registers};
use super::trail::{Role, Trail};

impl Planner<'_> {
    /// Attaches a note to the last step.
    pub fn note(&mut self, note: impl FnOnce(&mut Self) -> Note) {
        if self.is_for_checking {
            let note = Some(Box::new(note(self)));
            self.frame.steps.last_mut().expect("a step was emitted").note = note;
        }
    }

    pub fn origin(&mut self, cause: Cause) -> OriginId {
        self.plan.notes.origins.push(Origin { location: self.frame.location, cause })
    }

    pub fn unset(&mut self, name: Option<&String>, nameless: &str) -> OriginId {
        let name = name.filter(|name| !name.is_empty());
        self.origin(Cause::Unset(name.map_or(nameless.to_owned(), |name| format!("`{name}`"))))
    }

    fn level(&self, scope: Value) -> Level {
        Level::of(Scope(scope.bits(self.context).expect("a scope is a constant") as u32))
    }

    fn fence(&mut self, scope: Value, semantics: Value) -> Fence {
        let semantics = semantics.bits(self.context).expect("semantics are a constant") as u32;
        self.all_semantics = self.all_semantics | MemorySemantics(semantics);
        Fence { level: self.level(scope), semantics: MemorySemantics(semantics) }
    }

    pub fn note_barrier(&mut self, arguments: &[Value]) {
        let &[ref execution @ .., scope, semantics] = arguments else { unreachable!() };
        self.note(|this| Note::Barrier {
            execution: execution.first().map(|&scope| this.level(scope)),
            fence: this.fence(scope, semantics),
        });
    }

    pub fn note_exchange(&mut self, op: Op, scalar: Scalar) {
        self.note(|this| {
            let cause = match op {
                Op::GroupNonUniformShuffle => Some(Cause::Undefined(Rule {
                    message: "a lane is read that is inactive or outside the subgroup".into(),
                    remedy: "use the result only where that lane exists and takes part",
                })),
                Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul => Some(Cause::non_finite(op)),
                Op::MultiplyTiles if matches!(scalar, Scalar::Float(_)) => {
                    Some(Cause::non_finite(op))
                }
                _ => None,
            };
            Note::Exchange { scalar, origin: cause.map(|cause| this.origin(cause)) }
        });
    }

    /// What is common to the scalars of a load, a store or an atomic. An initializer has no operation.
    pub fn access_note(
        &mut self,
        class: StorageClass,
        operation: Option<&Operation>,
    ) -> Result<AccessNote> {
        let mut note = AccessNote {
            scalar: Scalar::Bool,
            site: None,
            address: 0,
            is_scratch: false,
            is_padding: false,
            atomic: None,
        };
        let Some(operation) = operation.filter(|_| self.is_for_checking) else { return Ok(note) };
        let Operation { op, ref arguments, .. } = *operation;
        let Trail { role, is_padding, .. } = self.trail(arguments[0]);
        (note.is_scratch, note.is_padding) = (role == Role::Scratch, is_padding);
        if !matches!(op, Op::Load | Op::Store) {
            let sums = matches!(op.row().semantics, Semantics::Atomic(Op::FAdd));
            let origin = sums.then(|| self.origin(Cause::non_finite(op)));
            note.atomic = Some((op, self.fence(arguments[1], arguments[2]), origin));
        }
        let class = match class {
            StorageClass::Workgroup if role != Role::Scratch => Class::Workgroup,
            StorageClass::StorageBuffer
            | StorageClass::Uniform
            | StorageClass::PhysicalStorageBuffer => Class::Buffer,
            _ => return Ok(note),
        };
        let atomic = note.atomic.map(|(_, fence, _)| fence.level);
        self.plan.notes.shows_schedule |= atomic.is_some() && class == Class::Buffer;
        let mut site = Site {
            location: self.frame.location,
            class,
            writes: !matches!(op, Op::Load | Op::AtomicLoad),
            atomic,
            is_private: false,
            reach: Level::Device,
            cooperation: if let Role::Cooperative(cooperation) = role {
                Some(cooperation)
            } else {
                None
            },
        };
        if self.plan.notes.has_vulkan_model && atomic.is_none() && role == Role::Plain {
            let mask = MemoryAccess(operation.literals.first().copied().unwrap_or(0));
            let scope = arguments.get(1 + usize::from(site.writes));
            site.is_private = !mask.contains(MemoryAccess::NonPrivatePointer);
            site.reach = scope.map_or(Level::Invocation, |&scope| self.level(scope));
        }
        Ok(AccessNote { site: Some(self.site(site)?), ..note })
    }

    fn site(&mut self, site: Site) -> Result<SiteId> {
        let sites = &mut self.plan.notes.sites;
        let id = *self.sites.entry(site).or_insert_with(|| sites.push(site));
        SITES.check(sites.len() as u64).map_err(|error| self.locate(error)).map(|()| id)
    }

    pub fn note_access(&mut self, note: AccessNote) {
        let notes = &mut self.plan.notes;
        if let Some(Site { writes: true, class, .. }) = note.site.map(|site| notes.sites[site]) {
            let narrowest = &mut notes.narrowest_write[class as usize];
            *narrowest = Some(narrowest.unwrap_or(u32::MAX).min(note.scalar.bytes()));
        }
        self.note(|_| Note::Access(note));
    }

    /// A barrier can make an access available or visible in its stead. If any does, all are taken to.
    pub fn finish_sites(&mut self) {
        for site in self.plan.notes.sites.values_mut() {
            let instead = if site.writes {
                MemorySemantics::MakeAvailable
            } else {
                MemorySemantics::MakeVisible
            };
            if self.all_semantics.contains(instead) {
                site.reach = Level::Device;
            }
        }
    }

    pub fn mark(&mut self, operation: &Operation, result: Option<Local>) -> Result<Registers> {
        let (arguments, context) = (&operation.arguments[..], self.context);
        let probe = match context.marks[MarkId::new(operation.literals[0] as usize)].clone() {
            Mark::Demand(fault, rule) => {
                let shown =
                    (self.register(arguments[1])?, self.component(self.type_of(arguments[1])));
                Probe::Demand { fault, rule, holds: self.register(arguments[0])?, shown }
            }
            Mark::Uniform(lanes, rule) => Probe::Uniform {
                lanes: lanes as usize,
                rule,
                values: self.concatenate([arguments[0]])?,
            },
            Mark::Whole(lanes, rule) => Probe::Whole { lanes: lanes as usize, rule },
            Mark::Show(name) => {
                let (registers, mut types) = (self.concatenate([arguments[0]])?, Vec::new());
                self.scalar_types(self.type_of(arguments[0]), &mut types);
                Probe::Show { name, values: registers.into_iter().zip(types).collect() }
            }
            Mark::Computed { op, is_componentwise } => {
                return self.watch(op, is_componentwise, arguments).map(|()| Registers::default());
            }
            Mark::UndefinedIf(rule) => return self.undefined_if(rule, arguments),
            Mark::Scratch => return self.cast_in(Role::Scratch, arguments[0], result),
            Mark::Cooperative(it) => {
                return self.cast_in(Role::Cooperative(it), arguments[0], result);
            }
        };
        self.emit(Action::Probe(Box::new(probe)));
        Ok(Registers::default())
    }

    fn scalar_types(&self, ty: TypeId, all: &mut Vec<TypeId>) {
        let types = &self.context.types;
        all.extend(types.scalar(ty).map(|_| ty));
        let count = types.part_count(ty).filter(|_| self.layouts.scalar_count(ty) > 0);
        for part in (0..count.unwrap_or(0)).filter_map(|index| types.part(ty, index)) {
            self.scalar_types(part, all);
        }
    }

    fn floats(&mut self, value: Value) -> Result<Vec<Float>> {
        let scalars = self.layouts.scalars(self.type_of(value));
        let float = |(register, (_, scalar))| match scalar {
            Scalar::Float(format) => Some((register, format)),
            _ => None,
        };
        Ok(self.concatenate([value])?.into_iter().zip(scalars).filter_map(float).collect())
    }

    fn watch(&mut self, op: Op, is_componentwise: bool, arguments: &[Value]) -> Result<()> {
        let floats: Vec<_> = arguments.iter().map(|&it| self.floats(it)).collect::<Result<_>>()?;
        let (results, origin) = (&floats[0], self.origin(Cause::non_finite(op)));
        for (index, &result) in results.iter().enumerate() {
            let sources = floats[1..].iter().flat_map(|all| {
                match is_componentwise && all.len() == results.len() {
                    true => &all[index..=index],
                    false => &all[..],
                }
            });
            let probe = Probe::Computed { origin, result, sources: sources.copied().collect() };
            self.emit(Action::Probe(Box::new(probe)));
        }
        Ok(())
    }

    fn undefined_if(&mut self, rule: Rule, arguments: &[Value]) -> Result<Registers> {
        let (values, conditions) =
            (self.concatenate([arguments[0]])?, self.registers(arguments[1])?);
        let (scalars, origin) =
            (self.layouts.scalars(self.type_of(arguments[0])), self.origin(Cause::Undefined(rule)));
        let each = values.into_iter().zip(conditions.iter().cycle()).zip(scalars);
        let passed = each.map(|((value, &condition), (_, scalar))| {
            let result = self.compute(Box::new(|[value, ..]: [u64; 3]| value), &[value, condition]);
            self.note(|_| Note::UndefinedIf { origin, scalar });
            result
        });
        Ok(passed.collect())
    }

    /// For each scalar of a type, whether it is in a member that is named as padding is.
    pub fn padding(&self, ty: TypeId, is_padding: bool, all: &mut Vec<bool>) {
        let types = &self.context.types;
        all.extend(types.scalar(ty).map(|_| is_padding));
        let count = types.part_count(ty).filter(|_| self.layouts.scalar_count(ty) > 0);
        for index in 0..count.unwrap_or(0) {
            let is_named_so = match types[ty] {
                Type::Struct(id) => {
                    super::trail::is_padding(&types.structs[id].members[index as usize])
                }
                _ => false,
            };
            let part = types.part(ty, index).expect("a composite has its parts");
            self.padding(part, is_padding || is_named_so, all);
        }
    }
}
