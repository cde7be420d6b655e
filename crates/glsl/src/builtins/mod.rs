//! Built-in functions and variables. A function is a [`Row`] in one of the tables of this folder,
//! and its signatures are read only if a shader calls it.

mod atomic;
mod bits;
mod coop_matrix;
mod coop_vector;
mod debug;
mod form;
mod math;
mod packing;
mod subgroup;
mod tensor;
mod variables;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_ir::Op;

use self::form::Form;
pub use self::variables::variable;
use crate::check::{Call, Checker, Typed};
use crate::extension::{self as ext, Extensions};
use crate::token::Symbol;
use crate::types::{Scalar, Type};

#[derive(Clone, Copy)]
pub struct Row {
    name: &'static str,
    /// What `T` may be.
    scalars: &'static [Scalar],
    /// See [`Form`].
    signatures: &'static str,
    meaning: Meaning,
    pub extensions: Extensions,
}

type Lowering = fn(&mut Checker, &Call) -> Result<Typed>;

#[derive(Clone, Copy)]
enum Meaning {
    /// One operation on the arguments as they are.
    Plain(ByKind),
    /// The same, with any scalar repeated to the result's length.
    Each(ByKind),
    Subgroup(subgroup::Exchange),
    Atomic(ByKind),
    Code(Lowering),
}

/// The operation for floats, for signed and for unsigned integers, and for `bool`.
#[derive(Clone, Copy)]
struct ByKind([Op; 4]);

impl ByKind {
    const fn all(op: Op) -> Self {
        Self([op; 4])
    }

    const fn numbers(float: Op, signed: Op, unsigned: Op) -> Self {
        Self([float, signed, unsigned, unsigned])
    }

    fn of(self, ty: Type) -> Op {
        self.0[kind(ty)]
    }
}

fn kind(ty: Type) -> usize {
    match ty.scalar() {
        Some(Scalar::Int(_)) => 1,
        Some(Scalar::Uint(_)) => 2,
        Some(Scalar::Bool) => 3,
        _ => 0,
    }
}

const fn row(
    name: &'static str,
    scalars: &'static [Scalar],
    signatures: &'static str,
    meaning: Meaning,
) -> Row {
    Row { name, scalars, signatures, meaning, extensions: ext::NONE }
}

/// A function without a `T`, whose meaning is code.
const fn coded(
    name: &'static str,
    signatures: &'static str,
    extensions: Extensions,
    lowering: Lowering,
) -> Row {
    row(name, &[], signatures, Meaning::Code(lowering)).needs(extensions)
}

const fn plain(op: Op) -> Meaning {
    Meaning::Plain(ByKind::all(op))
}

impl Row {
    const fn needs(self, extensions: Extensions) -> Self {
        Self { extensions, ..self }
    }
}

/// The sets of scalars below are runs of this.
const ALL: &[Scalar] = {
    use Scalar::{Bool, Int, Uint};
    &[
        Scalar::DOUBLE,
        Scalar::FLOAT,
        Scalar::HALF,
        Int(32),
        Int(8),
        Int(16),
        Int(64),
        Uint(32),
        Uint(8),
        Uint(16),
        Uint(64),
        Bool,
    ]
};

const fn run(from: usize, to: usize) -> &'static [Scalar] {
    ALL.split_at(to).0.split_at(from).1
}

const FLOATS: &[Scalar] = run(0, 3);
const SHORT_FLOATS: &[Scalar] = run(1, 3);
const SIGNED_NUMBERS: &[Scalar] = run(0, 7);
const NUMBERS: &[Scalar] = run(0, 11);
const SIGNED: &[Scalar] = run(3, 7);
const UNSIGNED: &[Scalar] = run(7, 11);
const INTEGERS: &[Scalar] = run(3, 11);
const INTEGERS_AND_BOOL: &[Scalar] = run(3, 12);

// A function that lacks a narrow type takes it as `int` or `float`, and gives that.
const NARROW: &[Scalar] = &[Scalar::Int(8), Scalar::Int(16), Scalar::Uint(8), Scalar::Uint(16)];
const NARROW_SIGNED: &[Scalar] = NARROW.split_at(2).0;
const NARROW_UNSIGNED: &[Scalar] = NARROW.split_at(2).1;
const WIDE_SIGNED: &[Scalar] = &[Scalar::INT, Scalar::Int(64)];
const WIDE_UNSIGNED: &[Scalar] = &[Scalar::UINT, Scalar::Uint(64)];
const NUMBERS_FROM_16_BITS: &[Scalar] = {
    use Scalar::{Int, Uint};
    &[
        Scalar::DOUBLE,
        Scalar::FLOAT,
        Int(32),
        Int(64),
        Uint(32),
        Uint(64),
        Scalar::HALF,
        Int(16),
        Uint(16),
    ]
};
const WIDE_NUMBERS: &[Scalar] = NUMBERS_FROM_16_BITS.split_at(6).0;

fn rows() -> impl Iterator<Item = &'static Row> {
    let cooperative = [coop_matrix::ROWS, coop_vector::ROWS, tensor::ROWS];
    [math::ROWS, bits::ROWS, packing::ROWS, atomic::ROWS, subgroup::ROWS, debug::ROWS]
        .into_iter()
        .chain(cooperative)
        .flatten()
}

/// The signatures of the names that have been called.
#[derive(Default)]
pub struct Catalog(FxHashMap<Symbol, Rc<[Form]>>);

impl Catalog {
    pub fn forms(&mut self, symbol: Symbol, name: &str) -> Rc<[Form]> {
        let read = || {
            let named =
                rows().copied().filter(|row| row.name == name).chain(subgroup::combining(name));
            named.flat_map(Form::all_of).collect()
        };
        self.0.entry(symbol).or_insert_with(read).clone()
    }
}

pub fn lower(checker: &mut Checker, row: Row, call: &Call) -> Result<Typed> {
    match row.meaning {
        Meaning::Plain(ops) => Ok(checker.op(ops.of(call.ty(0)), call.result, &call.values(0))),
        Meaning::Each(ops) => {
            let arguments = (0..call.arguments.len())
                .map(|at| checker.splat(call.typed(at), call.result).value);
            let arguments: Vec<_> = arguments.collect();
            Ok(checker.op(ops.of(call.ty(0)), call.result, &arguments))
        }
        Meaning::Subgroup(exchange) => exchange.lower(checker, call),
        Meaning::Atomic(ops) => atomic::lower(checker, ops, call),
        Meaning::Code(lowering) => lowering(checker, call),
    }
}

/// The built-in names that a misspelt "function", "variable" or "type" may have been meant as.
pub fn names<'a>(kind: &str) -> Vec<&'a str> {
    match kind {
        "function" => rows().map(|row| row.name).collect(),
        "variable" => variables::names().collect(),
        _ => vec!["bool", "int", "uint", "float", "double", "float16_t", "void"],
    }
}

/// The feature that a built-in name belongs to, if this compiler leaves that out.
pub fn left_out(name: &str) -> Option<&'static str> {
    let features: [(&[&str], _); 4] = [
        (
            &["imageLoad", "imageStore", "imageSize", "imageAtomic", "texture", "texelFetch"],
            "images and samplers",
        ),
        (&["rayQuery", "traceRay"], "ray queries"),
        (&["dFdx", "dFdy", "fwidth"], "derivatives"),
        (
            &["gl_Frag", "gl_Position", "gl_Point", "gl_Vertex", "gl_Instance", "gl_Primitive"],
            "other stages than compute",
        ),
    ];
    features
        .into_iter()
        .find(|(starts, _)| starts.iter().any(|it| name.starts_with(it)))
        .map(|it| it.1)
}

/// An argument that a signature leaves open, which has to be a value.
fn loaded(checker: &mut Checker, call: &Call, index: usize) -> Result<Typed> {
    checker.load(call.arguments[index].operand.clone(), call.span(index))
}

/// Stores the result of a function whose argument is an output.
fn give(checker: &mut Checker, call: &Call, index: usize, value: Typed) -> Result<Typed> {
    checker.assign(call.place(index), value, call.span(index))?;
    Ok(checker.void())
}

/// An argument that has to be known when compiling.
fn known(checker: &Checker, call: &Call, index: usize) -> Result<u32> {
    let number = checker.known(call.typed(index)).map(|number| number as u32);
    number.ok_or_else(|| {
        checker.unit.error(call.span(index), "this argument must be known when compiling")
    })
}

/// The type of an argument, if `test` says that it is what is `wanted`.
fn expect(
    checker: &Checker,
    call: &Call,
    index: usize,
    wanted: &str,
    test: impl Fn(Type) -> bool,
) -> Result<Type> {
    let ty = call.ty(index);
    if test(ty) { Ok(ty) } else { Err(checker.wrong_type(call.span(index), wanted, ty)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_signature_can_be_read() {
        assert!(super::rows().all(|&row| super::Form::all_of(row).count() > 0));
    }
}
