//! Turns each `OpCopyMemorySized` into loads and stores.
//!
//! Any pieces would move the right bytes. Those that the variable on one side is declared with also
//! keep pointers and matrices whole, and tell values from padding, so a copy waits until one is known.

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::expand::convert::resize;
use spirula_ir::{Context, Function, Kind, Op, Scalar, TypeId, Value};
use spirula_spirv::Opcode;

use super::access::Manner;
use super::{MemoryId, Space, step, step_by};
use crate::Lowering;
use crate::emit::repeat_while;
use crate::layout::leaf_size;
use crate::operands::Instance;
use crate::rewrite::{DONE, Outcome, rewrite};

/// A longer copy is a loop.
const LONGEST_UNROLLED: u64 = 1024;

/// A memory, and the constant part of an offset into it.
type Origin = (MemoryId, i64);

struct Transfer<'e> {
    target: Expr<'e>,
    source: Expr<'e>,
    /// Of both.
    manner: Manner,
}

/// Expands the short copies to and from known variables, and says if there were any.
pub fn expand_known(
    lowering: &Lowering,
    context: &mut Context,
    function: &mut Function,
) -> Result<bool> {
    expand(lowering, context, function, false)
}

pub fn expand_all(
    lowering: &Lowering,
    context: &mut Context,
    function: &mut Function,
) -> Result<()> {
    expand(lowering, context, function, true).map(drop)
}

fn expand(
    lowering: &Lowering,
    context: &mut Context,
    function: &mut Function,
    is_last_chance: bool,
) -> Result<bool> {
    let (mut origins, mut has_expanded) = (FxHashMap::<Value, Origin>::default(), false);
    rewrite(context, function, &lowering.target, |site, instruction| {
        let origin = |pointer: Value| {
            let fixed = lowering.memories.behind(site.builder().context, pointer);
            fixed.or(origins.get(&pointer).copied())
        };
        let it = match &instruction.kind {
            Kind::Opaque(opaque) if opaque.opcode == Opcode::CopyMemorySized => {
                Instance::new(site, opaque)
            }
            Kind::Operation(chain) if chain.op == Op::PtrAccessChain => {
                let bytes = site.expr(chain.arguments[1]).known().unwrap_or(0) as i64;
                let moved = origin(chain.arguments[0]).map(|(id, at)| (id, at.wrapping_add(bytes)));
                origins.extend(moved.map(|moved| (Value::Local(instruction.results[0]), moved)));
                return Ok(Outcome::Keep);
            }
            _ => return Ok(Outcome::Keep),
        };
        let (target, source, size) = (it.pointer(0)?, it.pointer(1)?, it.integer(2)?);
        let transfer =
            Transfer { target, source, manner: Manner::aligned(it.literal(3).unwrap_or(1).into()) };
        let is_private = |(id, _): Origin| lowering.memories[id].space == Space::Private;
        let sides = [source, target].into_iter().filter_map(|pointer| origin(pointer.value));
        let model = sides.max_by_key(|&side| is_private(side));
        match size.known().filter(|&size| size <= LONGEST_UNROLLED) {
            Some(size) if is_last_chance || model.is_some_and(is_private) => {
                transfer.unrolled(&transfer.pieces(lowering, model, size));
            }
            _ if is_last_chance => transfer.looped(resize(size, Scalar::I64))?,
            _ => return Ok(Outcome::Keep),
        }
        has_expanded = true;
        DONE
    })?;
    Ok(has_expanded)
}

impl<'e> Transfer<'e> {
    /// The widest integer that suits the alignment at `offset`, within `room` bytes.
    fn chunk(&self, offset: u64, room: u64) -> (TypeId, u64) {
        let bytes = 1 << room.min(self.manner.after(offset).alignment.clamp(1, 8).into()).ilog2();
        (self.target.site.vector_type(Scalar::Int(8 * bytes as u8), 1), bytes)
    }

    /// The offset and the type of each piece, and whether it may be padding.
    fn pieces(
        &self,
        lowering: &Lowering,
        model: Option<Origin>,
        size: u64,
    ) -> Vec<(u64, TypeId, bool)> {
        let site = self.target.site;
        let declared = model.and_then(|(id, start)| {
            let (ty, start) = (lowering.memories[id].ty?, u64::try_from(start).ok()?);
            let leaves = lowering.layout.leaves(&site.types(), ty, start..start + size);
            Some(leaves.into_iter().map(move |leaf| (leaf.offset - start, Some(leaf.ty))))
        });
        // Bytes are mostly declared for want of a better type.
        let is_telling = |ty: Option<TypeId>| ty.is_some_and(|ty| leaf_size(&site.types(), ty) > 1);
        let declared = declared.into_iter().flatten().filter(|&(_, ty)| is_telling(ty));
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (offset, ty) in declared.chain([(size, None)]) {
            while done < offset {
                let (ty, bytes) = self.chunk(done, offset - done);
                pieces.push((done, ty, true));
                done += bytes;
            }
            pieces.extend(ty.map(|ty| (offset, ty, false)));
            done += ty.map_or(0, |ty| leaf_size(&site.types(), ty));
        }
        pieces
    }

    fn unrolled(&self, pieces: &[(u64, TypeId, bool)]) {
        let load =
            |&(offset, ty, _): &_| self.manner.after(offset).load(step_by(self.source, offset), ty);
        let values: Vec<_> = pieces.iter().map(load).collect();
        for (&(offset, _, is_padding), value) in pieces.iter().zip(values) {
            let manner = Manner { is_padding, ..self.manner.after(offset) };
            manner.store(step_by(self.target, offset), value);
        }
    }

    fn looped(&self, size: Expr<'e>) -> Result<()> {
        let (ty, bytes) = self.chunk(size.known().unwrap_or(1), 8);
        let manner = Manner { is_padding: true, ..Manner::aligned(bytes) };
        let copy = |[done]: [Expr<'e>; 1]| {
            manner.store(step(self.target, done), manner.load(step(self.source, done), ty));
            Ok([done + bytes])
        };
        repeat_while([size.literal(0)], |[done]| done.lt(size), copy).map(drop)
    }
}
