//! NVIDIA's cooperative vectors, which each invocation computes with on its own.

use spirula_base::{Error, FloatFormat, Result};
use spirula_spirv::{
    ComponentType, CooperativeMatrixOperands as Flag, CooperativeVectorMatrixLayout as Order,
    Opcode, Scope,
};

use super::instance::Instance;
use super::numbers::{Number, add_product, convert};

use crate::expand::composite::construct;
use crate::expand::convert::bitcast;
use crate::expand::{Expr, saturate, small_float};
use crate::{Hint, Op, Scalar, Type, TypeId};

/// What is found in memory, and how Vulkan wants it aligned.
const VECTOR: (&str, u32) = ("vector", 16);
const BIAS: (&str, u32) = ("bias", 16);
const MATRIX: (&str, u32) = ("matrix", 64);

/// A matrix in memory. Its steps are in elements.
struct Weights<'e> {
    array: Expr<'e>,
    number: Number,
    steps: [Expr<'e>; 2],
}

fn vector_type(it: &Instance, ty: TypeId) -> Result<(TypeId, u32)> {
    let (element, count) = it.numbers_in(ty)?;
    crate::limits::OWN_ELEMENTS.check(count.into())?;
    let is_vector =
        matches!(it.type_of(ty), Type::Vector { .. }) && it.type_of(element) != Type::Bool;
    it.require(is_vector, "works on cooperative vectors").map(|()| (element, count))
}

/// The array that starts at a pointer and a number of bytes, the operands from `position`.
fn array_at<'e>(
    it: &Instance<'e>,
    position: usize,
    element: TypeId,
    (what, alignment): (&str, u32),
) -> Result<Expr<'e>> {
    let byte = it.site.types().of(Scalar::I8);
    let start = it.pointer(position)?.as_array_of(byte).at(it.index(position + 1)?);
    it.site.demand_multiple(alignment, &format!("the offset of this {what}"), || start);
    it.array_of(start, element)
}

/// What an interpretation operand names, and whether four of those are packed in a word.
fn interpretation(it: &Instance, position: usize) -> Result<(Number, bool)> {
    let code = ComponentType(it.constant(position)?);
    let (scalar, is_signed) = match code {
        ComponentType::Float16NV => (Scalar::F16, true),
        ComponentType::Float32NV => (Scalar::F32, true),
        ComponentType::Float64NV => (Scalar::F64, true),
        ComponentType::FloatE4M3NV => (Scalar::Float(FloatFormat::E4M3), true),
        ComponentType::FloatE5M2NV => (Scalar::Float(FloatFormat::E5M2), true),
        ComponentType::SignedInt8NV | ComponentType::SignedInt8PackedNV => (Scalar::I8, true),
        ComponentType::SignedInt16NV => (Scalar::I16, true),
        ComponentType::SignedInt32NV => (Scalar::I32, true),
        ComponentType::SignedInt64NV => (Scalar::I64, true),
        ComponentType::UnsignedInt8NV | ComponentType::UnsignedInt8PackedNV => (Scalar::I8, false),
        ComponentType::UnsignedInt16NV => (Scalar::I16, false),
        ComponentType::UnsignedInt32NV => (Scalar::I32, false),
        ComponentType::UnsignedInt64NV => (Scalar::I64, false),
        _ => {
            return Err(Error::unsupported(format!(
                "the component type {} is not supported",
                code.0
            )));
        }
    };
    let is_packed =
        matches!(code, ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV);
    Ok((Number { scalar, is_signed }, is_packed))
}

impl<'e> Weights<'e> {
    /// `operands` are the positions of the pointer, the interpretation, the layout and the stride.
    /// Both optimal layouts are rows with nothing between them.
    fn of(it: &Instance<'e>, operands: [usize; 4], columns: u32) -> Result<Self> {
        let [pointer, number, order, stride] = operands;
        let (number, one) = (interpretation(it, number)?.0, it.site.u32(1));
        let stride = || {
            let bytes = it.index(stride)?;
            it.site.demand_multiple(16, "the stride of this matrix", || bytes);
            Ok::<_, Error>(bytes / number.scalar.bytes())
        };
        let steps = match Order(it.constant(order)?) {
            Order::RowMajorNV => [stride()?, one],
            Order::ColumnMajorNV => [one, stride()?],
            Order::InferencingOptimalNV | Order::TrainingOptimalNV => [it.site.u32(columns), one],
            _ => return Err(it.needs("a matrix layout", order)),
        };
        Ok(Self { array: array_at(it, pointer, number.ty(it.site), MATRIX)?, number, steps })
    }

    fn at(&self, row: Expr<'e>, column: Expr<'e>) -> Expr<'e> {
        self.array.at(row * self.steps[0] + column * self.steps[1])
    }
}

pub fn load<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let array = array_at(it, 0, vector_type(it, it.site.result())?.0, VECTOR)?;
    Ok(Some(it.site.generate(it.site.result(), |index| it.access(2).load(array.at(index)))))
}

pub fn store<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    for_each_place(it, |place, element| it.access(3).store(place, element))
}

pub fn accumulate<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    for_each_place(it, add_atomically)
}

fn for_each_place<'e>(
    it: &Instance<'e>,
    write: impl Fn(Expr<'e>, Expr<'e>),
) -> Result<Option<Expr<'e>>> {
    let vector = it.value(2)?;
    let (element, count) = vector_type(it, vector.ty())?;
    let (array, vector) = (array_at(it, 0, element, VECTOR)?, vector.in_variable());
    it.site.for_each(count, |index| write(array.at(index), vector.at(index).load()));
    Ok(None)
}

fn add_atomically<'e>(place: Expr<'e>, addend: Expr<'e>) {
    let (site, op) =
        (place.site, if addend.is_float() { Op::AtomicFAddEXT } else { Op::AtomicIAdd });
    site.emit(op, addend.ty(), &[place, site.u32(Scope::Device.0), site.u32(0), addend], &[]);
}

pub fn accumulate_outer_product<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, a, b) = (it.site, it.value(2)?, it.value(3)?);
    let ((element, rows), (other, columns)) = (vector_type(it, a.ty())?, vector_type(it, b.ty())?);
    it.require(element == other, "needs vectors of one type of component")?;
    let weights = Weights::of(it, [0, 5, 4, 6], columns)?;
    let is_signed = matches!(it.type_of(element), Type::Int { signed: true, .. });
    let number = Number { scalar: a.scalar(), is_signed };
    let exact = Number::for_sum_of([number, weights.number]);
    let [a, b] = [a, b].map(Expr::in_variable);
    site.for_each(rows, |row| {
        site.for_each(columns, |column| {
            let [x, y] =
                [a.at(row), b.at(column)].map(|place| convert(place.load(), number, exact));
            add_atomically(weights.at(row, column), convert(x * y, exact, weights.number));
        });
    });
    Ok(None)
}

/// Each sum starts from the bias and goes along K.
pub fn multiply<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, has_bias) = (it.site, it.opaque.opcode == Opcode::CooperativeVectorMatrixMulAddNV);
    let sizes = if has_bias { 8 } else { 5 };
    let (rows, depth, transposes) =
        (it.constant(sizes)?, it.constant(sizes + 1)?, it.constant(sizes + 3)? != 0);
    it.require(vector_type(it, site.result())?.1 == rows, "must give a vector of M components")?;
    let flags = Flag(it.literal(it.opaque.operands.len() - 1));
    let output = Number {
        scalar: site.result_scalar(),
        is_signed: flags.contains(Flag::MatrixResultSignedComponentsKHR),
    };
    let mut weights =
        Weights::of(it, [2, 4, sizes + 2, sizes + 4], if transposes { rows } else { depth })?;
    if transposes {
        weights.steps.reverse();
    }
    let (input, number) = interpreted_input(it, flags, depth)?;
    let sum = Number::for_sum_of([number, weights.number, output]);
    let mut sums = vec![site.constant(sum.ty(site), 0); rows as usize];
    if has_bias {
        let number = interpretation(it, 7)?.0;
        let bias = array_at(it, 5, number.ty(site), BIAS)?;
        sums = (0..rows).map(|row| convert(bias.at(site.u32(row)).load(), number, sum)).collect();
    }
    let input = input.in_variable();
    let sums = site.fold(depth, Hint::DontUnroll, &sums, |k, sums| {
        let x = convert(input.at(k).load(), number, sum);
        let steps = (0..).zip(sums).map(|(row, &so_far)| {
            let weight = convert(weights.at(site.u32(row), k).load(), weights.number, sum);
            add_product(x, weight, so_far)
        });
        steps.collect()
    });
    Ok(Some(construct(
        site,
        site.result(),
        sums.into_iter().map(|total| convert(total, sum, output)),
    )))
}

/// The input vector in the type of its interpretation, which saturates.
fn interpreted_input<'e>(it: &Instance<'e>, flags: Flag, depth: u32) -> Result<(Expr<'e>, Number)> {
    let (input, (to, is_packed)) = (it.value(0)?, interpretation(it, 1)?);
    let count = vector_type(it, input.ty())?.1;
    if is_packed {
        it.require(
            input.scalar() == Scalar::I32 && 4 * count >= depth,
            "needs words that hold K bytes",
        )?;
        return Ok((bitcast(input, it.site.vector_type(Scalar::I8, 4 * count)), to));
    }
    it.require(count == depth, "needs an input of K components")?;
    let from = Number {
        scalar: input.scalar(),
        is_signed: flags.contains(Flag::MatrixBSignedComponentsKHR),
    };
    let as_f32 = || convert(input, from, Number { scalar: Scalar::F32, ..from });
    let converted = match (from.is_float(), to.scalar) {
        (_, Scalar::Float(format)) if format.bits == 8 => {
            small_float::encode(as_f32(), format, true)
        }
        (_, Scalar::Float(_)) => convert(input, from, to),
        (true, _) => {
            let whole =
                if from.scalar == Scalar::F64 { input } else { as_f32() }.op(Op::RoundEven, &[]);
            saturate::whole_float(whole, to.scalar, to.is_signed)
        }
        (false, _) => saturate::integer(input.bits(), to.scalar, [from.is_signed, to.is_signed]),
    };
    Ok((converted, to))
}
