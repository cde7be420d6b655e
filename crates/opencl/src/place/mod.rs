//! Turns each access through an address into one through a logical pointer.
//!
//! Mostly a pointer can lead into just one memory. Where there are several, its address picks one
//! at run time. Either way the access is checked against that memory alone.

mod homes;
mod offset;
mod reach;
mod task;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use spirula_base::{Error, Limit, Result, limit};
use spirula_ir::expand::convert::{resize, retype};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{
    ConstantKind, Context, Function, Instruction, Kind, Op, Operation, Scalar, TypeId, Value,
};
use spirula_passes::rewrite::prepend;
use spirula_runtime::Memory;
use spirula_spirv::{Opcode, StorageClass};

pub use self::homes::PROGRAM_SCOPE_SET;
use self::homes::{Homes, Usage};
use self::offset::Offsets;
use self::task::Task;
use crate::emit::under;
use crate::layout::leaf_size;
use crate::memory::{MATRIX_SHIFT, MemoryId};
use crate::operands::Instance;
use crate::provenance::{Provenance, Root};
use crate::rewrite::{DONE, Outcome, rewrite};
use crate::spell::{self, matrix_element};
use crate::{Lowering, split};

/// With more buffers than this to choose from, the address alone finds one sooner.
const MOST_BUFFERS: usize = 4;
/// In a pointer to an element, the offset of its matrix is shifted this far.
const ELEMENTS_SHIFT: u32 = 13;
const MATRIX_TYPES: Limit = limit(255, "types of matrix whose elements are accessed");

struct Placer<'a> {
    lowering: &'a Lowering,
    provenance: Provenance<'a>,
    homes: Homes,
    offsets: Offsets,
    matrix_types: IndexSet<TypeId>,
    /// The structs that put a scalar at an offset, by that, its type and whether it is padding.
    wrappers: FxHashMap<(u64, TypeId, bool), TypeId>,
    late: spell::Late<'a>,
}

/// Gives the contents of the bindings of [`PROGRAM_SCOPE_SET`].
pub fn place(
    lowering: &Lowering,
    context: &mut Context,
    function: &mut Function,
) -> Result<Vec<Vec<u8>>> {
    let mut placer = Placer {
        lowering,
        provenance: Provenance::of(&lowering.memories, context, function),
        homes: Homes::default(),
        offsets: Offsets::default(),
        matrix_types: IndexSet::new(),
        wrappers: FxHashMap::default(),
        late: spell::Late::new(lowering),
    };
    let (target, mut usages) = (&lowering.target, BTreeMap::new());
    rewrite(context, function, target, |site, it| placer.survey(site, it, &mut usages))?;
    prepend(context, function, target, |site| {
        usages.iter().try_for_each(|(&id, usage)| placer.homes.declare(lowering, site, id, usage))
    })?;
    rewrite(context, function, target, |site, instruction| {
        let outcome = placer.instruction(site, instruction)?;
        if let (&Outcome::Replaced(Some(new)), Some(&old)) = (&outcome, instruction.results.first())
        {
            placer.provenance.inherit(new, old);
        }
        Ok(outcome)
    })?;
    Ok(placer.homes.program_scope)
}

impl Placer<'_> {
    fn roots(&self, pointer: Expr) -> Vec<Root> {
        let mut roots = self.provenance.roots(pointer.site.builder().context, pointer.value);
        let is_buffer = |root: &Root| root.is_argument(&self.lowering.memories);
        if roots.is_empty() || roots.iter().filter(|root| is_buffer(root)).count() > MOST_BUFFERS {
            roots.retain(|root| !is_buffer(root));
            roots.insert(Root::AnyBuffer);
        }
        roots.into_iter().collect()
    }

    fn survey(
        &self,
        site: Site,
        instruction: &Instruction,
        usages: &mut BTreeMap<MemoryId, Usage>,
    ) -> Result<Outcome> {
        let Some(task) = Task::of(site, instruction)? else { return Ok(Outcome::Keep) };
        for root in self.roots(task.pointer) {
            let (Root::Memory(id) | Root::Elements(id, _)) = root else { continue };
            let usage = usages.entry(id).or_default();
            if root == Root::Memory(id) && site.types().scalar(task.ty).is_some() {
                let size = leaf_size(&site.types(), task.ty);
                usage.grain |= size | task.pointer.known().unwrap_or(task.manner.alignment.into());
                usage.scalars.insert(task.ty);
            }
        }
        Ok(Outcome::Keep)
    }

    fn instruction(&mut self, site: Site, instruction: &Instruction) -> Result<Outcome> {
        if let Some(task) = Task::of(site, instruction)? {
            return self.dispatch(&task).map(Outcome::from);
        }
        let declared =
            split::declared_by(&self.lowering.memories, site.builder().context, instruction);
        match &instruction.kind {
            _ if declared.is_some() => DONE,
            Kind::Operation(operation) => Ok(self.operation(site, operation, instruction)),
            Kind::Opaque(opaque) if opaque.opcode == Opcode::AccessChain => {
                self.element(Instance::new(site, opaque)).map(Outcome::from)
            }
            Kind::Opaque(opaque) => self.late.spell(site, opaque),
            _ => Ok(Outcome::Keep),
        }
    }

    fn operation(
        &mut self,
        site: Site,
        operation: &Operation,
        instruction: &Instruction,
    ) -> Outcome {
        let Some(&result) = instruction.results.first() else { return Outcome::Keep };
        let is_undefined = |id| site.builder().context.constants[id].kind == ConstantKind::Undef;
        match (operation.op, &operation.arguments[..]) {
            (Op::PtrAccessChain, &[base, bytes]) => {
                self.offsets.step(site.expr(base), site.expr(bytes)).into()
            }
            // What `split` left of a variable that may be read before it is set.
            (Op::CopyObject, &[Value::Constant(constant)]) if is_undefined(constant) => {
                let ty = site.types().pointer(StorageClass::Function, site.result());
                let variable = site.emit(Op::Variable, ty, &[], &[]);
                let name = site.builder().locals.names.remove(&result);
                site.builder().locals.names.extend(variable.value.local().zip(name));
                variable.load().into()
            }
            _ => {
                self.offsets.note(site, operation, Value::Local(result));
                Outcome::Keep
            }
        }
    }

    /// What an address gains by leading to the elements of this type of matrix.
    fn matrix_tag(&mut self, matrix: TypeId) -> Result<u64> {
        let number = self.matrix_types.insert_full(matrix).0 as u64 + 1;
        MATRIX_TYPES.check(number).map(|()| number << MATRIX_SHIFT)
    }

    /// The pointer to an element of a matrix.
    fn element<'e>(&mut self, it: Instance<'e, '_>) -> Result<Expr<'e>> {
        let (pointer, matrix) = (it.pointer(0)?, it.pointee()?);
        let element = matrix_element(it.site, matrix).ok_or_else(|| it.needs("a matrix", 0))?;
        let (address, low) = (pointer.bits(), u64::from(u32::MAX));
        let first =
            (address & !low) + ((address & low) << ELEMENTS_SHIFT) + self.matrix_tag(matrix)?;
        let index = resize(it.integer(1)?, Scalar::I64)
            .binary(Op::UMin, spirula_ir::limits::OWN_ELEMENTS.most);
        let size = leaf_size(&it.site.types(), element);
        Ok(self.offsets.step(retype(first, pointer.ty()), index * size))
    }

    /// The pointer to the start of a root.
    fn start<'e>(&mut self, site: Site<'e>, root: Root) -> Result<Expr<'e>> {
        let memories = &self.lowering.memories;
        Ok(match root {
            Root::Memory(id) => memories.start(site, id),
            Root::Elements(id, matrix) => {
                let tag = self.matrix_tag(matrix)?;
                memories.start(site, id).map_bits(|address| address + tag)
            }
            Root::AnyBuffer => crate::memory::constant_pointer(site, 0),
        })
    }

    /// The last root takes the addresses that are in no other.
    fn dispatch<'e>(&mut self, task: &Task<'e>) -> Result<Option<Expr<'e>>> {
        let (site, mut roots) = (task.pointer.site, self.roots(task.pointer));
        roots.retain(|&root| self.can_serve(root, task));
        let Some((&last, others)) = roots.split_last() else {
            let ty = site.builder().context.describe(task.ty);
            return Err(Error::unsupported(format!("this access to {ty} is not supported"))
                .with_note("a matrix lies only in a private variable of its own type")
                .with_note("its elements are loaded from and stored to global or local memory"));
        };
        if others.is_empty() {
            return self.perform(task, last);
        }
        let (mut result, mut is_elsewhere) =
            (site.result.map(|ty| site.null(ty)), site.boolean(true));
        for &root in others {
            let is_near = (task.pointer.bits() - self.start(site, root)?.bits()).lt(Memory::LIMIT);
            result = under(is_near & is_elsewhere, result, || self.perform(task, root))?;
            is_elsewhere = is_elsewhere & !is_near;
        }
        under(is_elsewhere, result, || self.perform(task, last))
    }
}
