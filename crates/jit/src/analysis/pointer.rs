//! Pointers, traced back through access chains to a root and a sum of scaled indices.

use smallvec::SmallVec;
use spirula_ir::{Exit, Label, Local, Op, Operation, Placed, Scalar, Type, Value};
use spirula_runtime::Memory;
use spirula_spirv::StorageClass;

use super::{Aliases, Analysis, Shape, Storage};

/// A factor that is not known may well be the length of a row.
const UNKNOWN_FACTOR: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// Known when the kernel is compiled.
    Fixed(Storage),
    /// A buffer chosen from an array of descriptors.
    Descriptor { number: u32, count: u32, index: Value },
    /// A pointer held as 64 bits: the number of a memory or an allocation, then an offset.
    Held { pointer: Value, physical: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub index: Value,
    pub stride: u64,
}

#[derive(Clone, Debug)]
pub struct Pointer {
    pub root: Root,
    pub terms: SmallVec<[Term; 2]>,
    /// Wraps for a physical pointer, and otherwise stops at [`Memory::LIMIT`].
    pub constant: u64,
    pub pointee: Placed,
    pub aliases: Aliases,
    /// No lane's offset from the root is greater.
    furthest: u64,
}

impl Pointer {
    pub fn is_physical(&self) -> bool {
        matches!(self.root, Root::Held { physical: true, .. })
    }

    pub fn is_private(&self) -> bool {
        matches!(self.root, Root::Fixed(Storage::Private { .. }))
    }

    /// Whether an access of this size is proved to be inside in every lane.
    pub fn is_inside(&self, bytes: u32) -> bool {
        let Root::Fixed(storage) = self.root else { return false };
        storage.size().is_some_and(|size| self.furthest.saturating_add(bytes.into()) <= size)
    }

    /// The one index that decides where in a known memory this points, as it mostly is.
    pub fn lone_term(&self) -> Option<Term> {
        match (self.root, &self.terms[..]) {
            (Root::Fixed(_), &[term]) if (1..Memory::LIMIT).contains(&term.stride) => Some(term),
            _ => None,
        }
    }

    /// The values that the address depends on.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        let root = match self.root {
            Root::Fixed(_) => None,
            Root::Descriptor { index: value, .. } | Root::Held { pointer: value, .. } => {
                Some(value)
            }
        };
        root.into_iter().chain(self.terms.iter().map(|term| term.index))
    }

    fn advance(&mut self, bytes: u64) {
        self.furthest = self.furthest.saturating_add(bytes);
        self.constant = match self.is_physical() {
            true => self.constant.wrapping_add(bytes),
            false => self.constant.saturating_add(bytes).min(Memory::LIMIT),
        };
    }
}

impl Analysis<'_> {
    pub fn pointer(&self, value: Value) -> Pointer {
        if let Some(chain) = value.local().and_then(|local| self.chains.get(&local)) {
            return chain.clone();
        }
        let (class, pointee) =
            self.context.types.pointee(self.type_of(value)).expect("the value is a pointer");
        let (root, aliases) = match self.storages.of_variable.get(&value) {
            Some(&id) => (Root::Fixed(self.storages.all[id].0), self.storages.all[id].1),
            None => {
                let root = Root::Held {
                    pointer: value,
                    physical: class == StorageClass::PhysicalStorageBuffer,
                };
                (
                    root,
                    if class == StorageClass::Workgroup {
                        Aliases::SHARED
                    } else {
                        Aliases::BUFFERS
                    },
                )
            }
        };
        Pointer {
            root,
            terms: SmallVec::new(),
            constant: 0,
            pointee: pointee.into(),
            aliases,
            furthest: 0,
        }
    }

    /// Whether `value` is a variable or a chain, whose 64 bits are computed only on demand.
    pub fn is_traced(&self, value: Value) -> bool {
        self.storages.of_variable.contains_key(&value)
            || value.local().is_some_and(|it| self.chains.contains_key(&it))
    }

    /// The shape of what is read through `pointer`, or of the pointer's own bits.
    pub(super) fn shape_through(&self, pointer: &Pointer, scalar: Scalar) -> Shape {
        if pointer.is_private() {
            return Shape::varying(scalar, self.lanes);
        }
        let inputs: SmallVec<[_; 3]> = pointer.inputs().map(|input| self.shape(input)).collect();
        Shape::function_of(scalar, self.lanes, inputs.iter().map(|shape| &**shape))
    }

    /// Records a chain or a cast, and gives its shape.
    pub(super) fn trace(&mut self, result: Local, operation: &Operation) -> Shape {
        let (&base, mut indices) = operation.arguments.split_first().expect("a chain has a base");
        let mut pointer = self.pointer(base);
        if operation.op == Op::PtrAccessChain {
            // The step may be negative, so the vectoriser computes it, and holds it as the result.
            let start = self.shape_through(&pointer, Scalar::I64);
            let stepped =
                indices.iter().fold(start, |shape, &index| shape.split_by(&self.shape(index)));
            self.shapes[result] = Some(stepped.into());
            let root =
                Root::Held { pointer: Value::Local(result), physical: pointer.is_physical() };
            pointer = Pointer { root, terms: SmallVec::new(), constant: 0, ..pointer };
            indices = &indices[1..];
        }
        if operation.op == Op::PointerCast {
            let pointee = self.context.types.pointee(self.type_of(Value::Local(result)));
            pointer.pointee = pointee.expect("a cast gives a pointer").1.into();
        }
        indices.iter().for_each(|&index| self.descend(&mut pointer, index));
        let shape = self.shape_through(&pointer, Scalar::I64);
        self.chains.insert(result, pointer);
        shape
    }

    fn descend(&self, pointer: &mut Pointer, index: Value) {
        let constant = index.bits(self.context);
        if let Type::Struct(_) = self.context.types[pointer.pointee.ty] {
            let member = constant.expect("a struct's index is constant") as u32;
            let (offset, part) = self.layouts.part(pointer.pointee, member);
            pointer.pointee = part;
            return pointer.advance(offset);
        }
        let (stride, element) = self.layouts.element(pointer.pointee);
        pointer.pointee = element;
        let scalar = self.scalar_of(index);
        match (pointer.root, constant.map(|bits| scalar.signed(bits) as u64)) {
            (Root::Fixed(Storage::Descriptors { number, count }), Some(element)) => {
                let number = if element < count.into() { number + element as u32 } else { 0 };
                pointer.root = Root::Fixed(Storage::Buffer { number });
            }
            (Root::Fixed(Storage::Descriptors { number, count }), None) => {
                pointer.root = Root::Descriptor { number, count, index };
            }
            (_, Some(steps)) if pointer.is_physical() => {
                pointer.advance(steps.wrapping_mul(stride))
            }
            (_, Some(steps)) => pointer.advance(steps.saturating_mul(stride)),
            (_, None) => {
                let range = self.range(index);
                let most = if range.is_non_negative(scalar) { range.most } else { u64::MAX };
                pointer.furthest =
                    pointer.furthest.saturating_add(most.saturating_mul(stride.max(1)));
                pointer.terms.push(Term { index, stride });
            }
        }
    }

    pub(super) fn note_steps(&mut self, label: Label, parameters: &[Local], exit: &Exit) {
        let Exit::Yield(next) = exit else { return };
        for (&parameter, &next) in parameters.iter().zip(next) {
            if let (root, step @ 1..) = self.split_constant(next)
                && root == Value::Local(parameter)
            {
                self.steps.insert(parameter, (label, self.scalar_of(root).signed(step)));
            }
        }
    }

    /// A guess at how many bytes `pointer` moves in each trip of a loop.
    pub fn step_of(&self, pointer: &Pointer, around: Label) -> i64 {
        const REACH: u32 = 6;
        let steps = pointer
            .terms
            .iter()
            .map(|term| self.growth(term.index, around, REACH).wrapping_mul(term.stride as i64));
        steps.fold(0, i64::wrapping_add)
    }

    fn growth(&self, value: Value, around: Label, reach: u32) -> i64 {
        let of = |value| self.growth(value, around, reach - 1);
        match self.definition(value).filter(|_| reach > 0).map(|it| (it.op, &it.arguments[..])) {
            Some((Op::IAdd, &[a, b])) => of(a).wrapping_add(of(b)),
            Some((Op::IMul, &[a, b])) => {
                of(a).wrapping_mul(b.bits(self.context).unwrap_or(UNKNOWN_FACTOR) as i64)
            }
            _ => {
                let step = value.local().and_then(|local| self.steps.get(&local));
                step.filter(|(label, _)| *label == around).map_or(0, |&(_, step)| step)
            }
        }
    }

    /// `value` as another value plus a constant.
    pub fn split_constant(&self, value: Value) -> (Value, u64) {
        match self.definition(value) {
            Some(Operation { op: Op::IAdd, arguments, .. }) => arguments[1]
                .bits(self.context)
                .map_or((value, 0), |constant| (arguments[0], constant)),
            _ => (value, 0),
        }
    }

    /// As [`Self::split_constant`], if the sum is of 32 bits and cannot wrap.
    pub fn split_without_wrap(&self, value: Value) -> Option<(Value, u64)> {
        let (root, constant) = self.split_constant(value);
        let (root_range, scalar) = (self.range(root), self.scalar_of(value));
        (scalar == Scalar::I32 && root_range.most + constant <= scalar.mask())
            .then_some((root, constant))
    }
}
