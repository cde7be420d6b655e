//! Explicit layout: the offsets and strides of all that a buffer holds, by Vulkan's rules.
//!
//! For each set of rules, one sweep from the last type to the first marks the structs that buffers
//! hold, and one sweep forward measures and checks them.

use rustc_hash::FxHashMap;

use super::rules::{content, is_variable};
use super::types::{Ty, holds};
use super::{At, BlockLayout, Check, Context, Fault};
use crate::{Capability, Decoration, Id, Instruction, Opcode, StorageClass};

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// Offsets and strides have to be there, and may have any value.
    Presence,
    Scalar,
    /// Like GLSL's std430.
    Base,
    /// Like GLSL's std140.
    Extended,
}

/// Arrays of arrays, down to an element that is no array. No arrays at all is the default.
#[derive(Clone, Copy, Default)]
struct Nest {
    /// The offset of the last element.
    last: u64,
    /// The bits that are set in any stride.
    stride_bits: u32,
    /// The largest element that the strides leave room for.
    room: Option<i128>,
    lacks_stride: bool,
    /// The offsets of the elements, as [`Residues`].
    residues: Option<Residues>,
    is_unsized: bool,
}

/// A set of offsets modulo 16, for the rule that a vector must not straddle 16 bytes.
type Residues = u16;

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

struct Sweep<'a> {
    cx: &'a Context<'a>,
    rules: Rules,
    nests: &'a FxHashMap<Id, Nest>,
    /// The structs to check, and where each may start.
    starts: FxHashMap<Id, Residues>,
    extents: FxHashMap<Id, Extent>,
}

pub(super) fn check(cx: &Context<'_>) -> Check {
    let (nests, has_addresses) = (&nests(cx), cx.has(Capability::PhysicalStorageBufferAddresses));
    let mut sweeps = [Rules::Presence, Rules::Scalar, Rules::Base, Rules::Extended].map(|rules| {
        Sweep { cx, rules, nests, starts: FxHashMap::default(), extents: FxHashMap::default() }
    });
    for instruction in cx.module.instructions().filter(|_| cx.is_shader) {
        let words = instruction.operand_words();
        let (class, ty) = match instruction.opcode() {
            _ if is_variable(instruction) => content(cx, instruction),
            Opcode::AccessChain
            | Opcode::InBoundsAccessChain
            | Opcode::PtrAccessChain
            | Opcode::Load
            | Opcode::Store
                if has_addresses =>
            {
                let pointer = cx.type_of(words[0]);
                let Some(class @ StorageClass::PhysicalStorageBuffer) = pointer.storage() else {
                    continue;
                };
                (class, pointer.pointee())
            }
            Opcode::BufferPointerEXT => {
                let pointer = cx.types.get(instruction.words()[1]);
                (pointer.storage().unwrap_or(StorageClass::Uniform), pointer.pointee())
            }
            Opcode::UntypedAccessChainKHR
            | Opcode::UntypedInBoundsAccessChainKHR
            | Opcode::UntypedPtrAccessChainKHR => {
                let Some(class) = cx.type_of(words[1]).storage() else { continue };
                (class, cx.types.get(words[0]))
            }
            _ => continue,
        };
        match rules_of(cx, class, ty) {
            Some(rules) => _ = sweeps[rules as usize].starts.insert(ty.innermost().id, 1),
            None => unexpected_layout(cx, class, ty).at(instruction)?,
        }
    }
    sweeps.iter_mut().filter(|sweep| !sweep.starts.is_empty()).try_for_each(Sweep::run)
}

fn rules_of(cx: &Context<'_>, class: StorageClass, ty: Ty<'_>) -> Option<Rules> {
    let BlockLayout { uniform_standard, mut scalar, workgroup_scalar, skip, .. } =
        cx.options.layout;
    let is_block = cx.decorations.has(ty.innermost().id, Decoration::Block);
    match class {
        StorageClass::Workgroup
            if is_block && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR) =>
        {
            scalar = workgroup_scalar
        }
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {}
        StorageClass::PhysicalStorageBuffer => {}
        _ => return None,
    }
    Some(match () {
        () if skip || !cx.is_vulkan => Rules::Presence,
        () if scalar => Rules::Scalar,
        () if class == StorageClass::Uniform && is_block && !uniform_standard => Rules::Extended,
        () => Rules::Base,
    })
}

fn unexpected_layout(cx: &Context<'_>, class: StorageClass, ty: Ty<'_>) -> Check {
    let is_banned = match class {
        StorageClass::Function | StorageClass::Private => cx.is_from(5),
        StorageClass::Workgroup => !cx.has(Capability::UntypedPointersKHR),
        StorageClass::UniformConstant => !cx.has(Capability::DescriptorHeapEXT),
        _ => false,
    };
    let is_wrong = cx.is_vulkan && is_banned && ty.holds(holds::EXPLICIT_LAYOUT);
    ensure!(
        !is_wrong,
        "a type in {class} cannot have offsets, strides or Block, and {ty} has (VUID 10684)"
    );
    Ok(())
}

fn sums(first: Residues, second: Residues) -> Residues {
    (0..16)
        .filter(|shift| second >> shift & 1 == 1)
        .fold(0, |all, shift| all | first.rotate_left(shift))
}

fn nests(cx: &Context<'_>) -> FxHashMap<Id, Nest> {
    let mut nests: FxHashMap<Id, Nest> = FxHashMap::default();
    for declaration in
        cx.globals().filter(|it| is!(it.opcode(), Opcode: TypeArray | TypeRuntimeArray))
    {
        let ty = cx.types.get(declaration.words()[1]);
        let inner = nests.get(&ty.words[0]).copied().unwrap_or_default();
        let given = cx.decorations.value(ty.id, None, Decoration::ArrayStride);
        let (stride, count) = (given.unwrap_or(0), ty.count.unwrap_or(1).max(1));
        let room = i128::from(stride) - i128::from(inner.last);
        let steps = (0..count.min(16) as u32)
            .fold(0, |all, step| all | 1 << (stride.wrapping_mul(step) % 16));
        let nest = Nest {
            last: inner.last.saturating_add((count - 1).saturating_mul(stride.into())),
            stride_bits: inner.stride_bits | stride,
            room: inner.room.into_iter().chain([room]).min(),
            lacks_stride: inner.lacks_stride || given.is_none(),
            residues: Some(sums(inner.residues.unwrap_or(1), steps)),
            is_unsized: inner.is_unsized || ty.count.is_none(),
        };
        nests.insert(ty.id, nest);
    }
    nests
}

impl Sweep<'_> {
    fn nest(&self, ty: Ty<'_>) -> Nest {
        self.nests.get(&ty.id).copied().unwrap_or_default()
    }

    fn run(&mut self) -> Check {
        let cx = self.cx;
        let structs = || cx.globals().filter(|it| it.opcode() == Opcode::TypeStruct);
        for ty in structs().rev().map(|it| cx.types.get(it.words()[1])) {
            let Some(&starts) = self.starts.get(&ty.id) else { continue };
            for index in
                (0..ty.words.len()).filter(|&it| ty.part(it).innermost().is(Opcode::TypeStruct))
            {
                let offset = cx
                    .decorations
                    .value(ty.id, Some(index as u32), Decoration::Offset)
                    .unwrap_or(0);
                let inner = sums(
                    starts.rotate_left(offset),
                    self.nest(ty.part(index)).residues.unwrap_or(1),
                );
                *self.starts.entry(ty.part(index).innermost().id).or_default() |= inner;
            }
        }
        for declaration in structs() {
            match self.check_struct(declaration) {
                check if self.rules == Rules::Presence => cx.advise(declaration, check),
                check => check.at(declaration)?,
            }
        }
        Ok(())
    }

    fn check_struct(&mut self, declaration: Instruction<'_>) -> Check {
        let (cx, ty) = (self.cx, self.cx.types.get(declaration.words()[1]));
        let Some(&starts) = self.starts.get(&ty.id) else { return Ok(()) };
        let offset = |index| {
            let by_id =
                || cx.decorations.find(ty.id, Some(index), Decoration::OffsetIdEXT).map(|_| 0);
            let offset =
                cx.decorations.value(ty.id, Some(index), Decoration::Offset).or_else(by_id);
            Ok((
                offset.ok_or_else(|| {
                    fault!("member {index} needs an Offset, since a buffer holds it")
                })?,
                index,
            ))
        };
        let mut members: Vec<_> = (0..ty.words.len() as u32).map(offset).collect::<Check<_>>()?;
        members.sort_unstable();
        let (mut whole, mut free) = (Extent { size: 0, alignment: self.least_aggregate() }, 0);
        for (offset, index) in members {
            let member = ty.part(index as usize);
            let extent = self.measure(ty, index)?;
            let end = u64::from(offset).saturating_add(extent.size);
            if self.rules != Rules::Presence {
                self.check_offset(member, extent, offset, free, starts)
                    .map_err(|fault| self.explain(fault, ty, index, Decoration::Offset))?;
            }
            let is_padded =
                self.rules != Rules::Scalar && is!(member.opcode, Opcode: TypeStruct | TypeArray);
            free = if is_padded {
                end.checked_next_multiple_of(extent.alignment).unwrap_or(end)
            } else {
                end
            };
            whole = Extent { size: end, alignment: whole.alignment.max(extent.alignment) };
        }
        self.extents.insert(ty.id, whole);
        Ok(())
    }

    fn check_offset(
        &self,
        member: Ty<'_>,
        extent: Extent,
        offset: u32,
        free: u64,
        starts: Residues,
    ) -> Check {
        let options = self.cx.options;
        let is_relaxed =
            member.is_vector() && (options.layout.relaxed || options.environment.is_vulkan_from(1));
        let alignment = if is_relaxed { bytes(member) } else { extent.alignment };
        ensure!(
            u64::from(offset) % alignment == 0,
            "the offset {offset} of this {member} is not a multiple of {alignment}"
        );
        ensure!(
            u64::from(offset) >= free,
            "the offset {offset} overlaps the member before, which takes up to {free}"
        );
        let straddles =
            |at: u64| starts.rotate_left(offset) >> at & 1 == 1 && at > 0 && at + extent.size > 16;
        let is_checked = is_relaxed && self.rules != Rules::Scalar;
        ensure!(
            !is_checked || !(0..16).any(straddles),
            "this {member} at offset {offset} straddles a multiple of 16 bytes"
        );
        Ok(())
    }

    /// The extent of a member, once its strides are found right.
    fn measure(&self, parent: Ty<'_>, index: u32) -> Check<Extent> {
        let member = parent.part(index as usize);
        let (nest, leaf) = (self.nest(member), member.innermost());
        ensure!(
            !nest.lacks_stride,
            "the array in member {index} needs an ArrayStride, since a buffer holds it"
        );
        let is_checked = self.rules != Rules::Presence;
        let mut extent = match leaf.opcode {
            Opcode::TypeStruct => {
                self.extents.get(&leaf.id).copied().unwrap_or(Extent { size: 0, alignment: 1 })
            }
            Opcode::TypeMatrix => self.matrix(parent, index, leaf)?,
            _ if leaf.is_pointer() => Extent { size: 8, alignment: 8 },
            _ => self.vector(leaf, leaf.count.unwrap_or(1)),
        };
        let Some(room) = nest.room else { return Ok(extent) };
        extent.alignment = extent.alignment.max(self.least_aggregate());
        let Extent { size, alignment } = extent;
        let fault = match () {
            () if is_checked && u64::from(nest.stride_bits) % alignment != 0 => {
                fault!("the stride of {member} is not a multiple of {alignment}")
            }
            () if is_checked && room < size.max(1).into() => {
                fault!("the stride of {member} is too small for elements of {size} bytes")
            }
            () => {
                return Ok(Extent {
                    size: if nest.is_unsized { 0 } else { nest.last.saturating_add(size) },
                    alignment,
                });
            }
        };
        Err(self.explain(fault, parent, index, Decoration::ArrayStride))
    }

    /// The extent of a matrix in a member, whose decorations say how it lies.
    fn matrix(&self, parent: Ty<'_>, index: u32, matrix: Ty<'_>) -> Check<Extent> {
        let decorations = &self.cx.decorations;
        let has = |decoration| decorations.find(parent.id, Some(index), decoration).is_some();
        let is_row_major = has(Decoration::RowMajor);
        let has_order = is_row_major || has(Decoration::ColMajor);
        let stride = decorations.value(parent.id, Some(index), Decoration::MatrixStride);
        let stride = u64::from(stride.unwrap_or(0));
        ensure!(
            stride > 0 && has_order,
            "the matrix in member {index} needs a MatrixStride, and RowMajor or ColMajor"
        );
        let (rows, columns) = (matrix.part(0).count.unwrap_or(1), matrix.count.unwrap_or(1));
        let line = self.vector(matrix, if is_row_major { columns } else { rows });
        let (least, alignment) = (line.size, line.alignment.max(self.least_aggregate()));
        if self.rules != Rules::Presence && (stride % alignment != 0 || stride < least) {
            let fault = fault!(
                "the matrix stride {stride} must be a multiple of {alignment}, and at least {least}"
            );
            return Err(self.explain(fault, parent, index, Decoration::MatrixStride));
        }
        let size = if is_row_major { (rows - 1) * stride + line.size } else { columns * stride };
        Ok(Extent { size, alignment })
    }

    fn vector(&self, ty: Ty<'_>, count: u64) -> Extent {
        let slots =
            if self.rules == Rules::Scalar { 1 } else { count.clamp(1, 4).next_power_of_two() };
        Extent { size: bytes(ty).saturating_mul(count), alignment: bytes(ty) * slots }
    }

    /// The least alignment of a struct, an array or a matrix.
    fn least_aggregate(&self) -> u64 {
        if self.rules == Rules::Extended { 16 } else { 1 }
    }

    /// Blames the decoration of a member, and names the rules.
    fn explain(&self, fault: Fault, parent: Ty<'_>, index: u32, decoration: Decoration) -> Fault {
        let decorations = &self.cx.decorations;
        let blamed = decorations.find(parent.id, Some(index), decoration);
        let blamed =
            blamed.or_else(|| decorations.find(parent.words[index as usize], None, decoration));
        let rules = match self.rules {
            Rules::Extended => "the layout of uniform buffers",
            Rules::Base => "the layout of storage buffers",
            _ => "scalar layout",
        };
        let fault = fault.with_note(format!(
            "member {index} of {} has to follow {rules}",
            self.cx.name(parent.id)
        ));
        let fault = blamed.iter().fold(fault, |fault, it| fault.at(it.instruction));
        match self.rules {
            Rules::Scalar => fault,
            _ => fault.with_help("for a device with scalar layout, pass --scalar-block-layout or --workgroup-scalar-block-layout"),
        }
    }
}

/// The size of a scalar, or of a vector's or a matrix's components.
fn bytes(ty: Ty<'_>) -> u64 {
    u64::from(ty.width / 8).max(1).next_power_of_two()
}
