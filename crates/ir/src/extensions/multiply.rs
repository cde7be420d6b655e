//! The multiply-add of cooperative matrices.
//!
//! Each invocation walks along K with all its own sums at once, so the order of a sum is that of
//! K on any engine. It finds A and B in scratch memory, or if they are small in other lanes. An
//! engine that runs in lock step has all the elements at hand, and takes the product as one step.

use spirula_base::Result;
use spirula_spirv::{
    CooperativeMatrixOperands as Flag, CooperativeMatrixUse as Use, Opcode, Scope,
};

use super::instance::Instance;
use super::matrix::Matrix;
use super::numbers::{Number, convert};
use crate::expand::composite::construct;
use crate::expand::controls::FloatControls;
use crate::expand::convert::{join, retype};
use crate::expand::{Expr, Site, integer, subgroup};
use crate::{Hint, Op, Scalar, Tiles, Type};

/// With no more products than this in an invocation, a loop would cost as much as its work.
const UNROLLED_PRODUCTS: u32 = 32;

/// In a whole multiply-add.
const PRODUCTS_IN_LANES: u32 = 512;

/// Listing the owner of each element of a larger matrix would take too long.
const TILE_ELEMENTS: u32 = 1 << 16;

/// A factor, and how to read its elements.
#[derive(Clone, Copy)]
struct Factor<'e> {
    matrix: Matrix,
    value: Expr<'e>,
    number: Number,
}

/// The factors in scratch memory, as `rows` by `depth` and `depth` by `columns`.
struct Staged<'e> {
    arrays: [Expr<'e>; 2],
    depth: u32,
    /// Whether each of those is a word of four bytes.
    is_packed: bool,
}

pub fn multiply_add<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, flags, result) = (it.site, Flag(it.literal(3)), it.result_matrix()?);
    let number = |matrix: Matrix, flag| Number {
        scalar: matrix.scalar,
        is_signed: match it.opaque.opcode {
            Opcode::CooperativeMatrixMulAddNV => {
                matches!(it.type_of(matrix.element), Type::Int { signed: true, .. })
            }
            _ => flags.contains(flag),
        },
    };
    let factor = |position, flag| {
        it.matrix(position).map(|(matrix, value)| Factor {
            matrix,
            value,
            number: number(matrix, flag),
        })
    };
    let [a, b] = [
        factor(0, Flag::MatrixASignedComponentsKHR)?,
        factor(1, Flag::MatrixBSignedComponentsKHR)?,
    ];
    let c = factor(2, Flag::MatrixCSignedComponentsKHR)?;
    check_shapes(it, [a.matrix, b.matrix, c.matrix], result)?;
    let c = Factor { value: it.as_owned_in(result, (c.matrix, c.value)), ..c };
    let output = number(result, Flag::MatrixResultSignedComponentsKHR);
    let sum = Number::for_sum_of([a.number, b.number, c.number, output]);
    let saturates = flags.contains(Flag::SaturatingAccumulationKHR) && !sum.is_float();

    let addends = c.value.parts();
    let start = |&addend: &Expr<'e>| match saturates {
        true => site.constant(sum.ty(site), 0),
        false => convert(addend, c.number, sum),
    };
    let starts: Vec<_> = addends.iter().map(start).collect();
    it.demand_all_owners(result);
    let is_dealt = [a.matrix, b.matrix, result].iter().all(|it| it.permutation.is_none());
    // A checker would take the shuffles for the author's.
    let may_shuffle = is_dealt && !site.target.is_checked;
    let sums = match may_shuffle && fits_in_lanes(a.matrix, result) && sum.is_float() {
        _ if is_one_step(site, [a.matrix, b.matrix, result], sum) => {
            sum_as_tiles([a, b], result, sum, starts)
        }
        true => sum_from_lanes([a, b], result, sum, starts),
        false => sum_from_memory(it, [a, b], result, sum, &starts),
    };
    let finish =
        |(total, addend): (Expr<'e>, Expr<'e>)| match (saturates, convert(total, sum, output)) {
            (false, total) => total,
            (_, total) if output.is_signed => {
                integer::signed_saturating_add(total, convert(addend, c.number, output))
            }
            (_, total) => integer::saturating_add(total, convert(addend, c.number, output)),
        };
    Ok(Some(construct(site, site.result(), sums.into_iter().zip(addends).map(finish))))
}

fn is_one_step(site: Site, matrices: [Matrix; 3], sum: Number) -> bool {
    site.target.is_in_lock_step
        && matrices.iter().all(|matrix| matrix.elements() <= TILE_ELEMENTS)
        && (!sum.is_float() || site.target.controls == FloatControls::default())
}

fn sum_as_tiles<'e>(
    factors: [Factor<'e>; 2],
    result: Matrix,
    sum: Number,
    starts: Vec<Expr<'e>>,
) -> Vec<Expr<'e>> {
    let site = starts[0].site;
    let places = [factors[0].matrix, factors[1].matrix, result].map(|matrix| {
        let all = (0..matrix.length)
            .flat_map(|index| (0..matrix.owners).map(move |owner| (owner, index)));
        let offsets = all
            .map(|(owner, index)| matrix.offset(matrix.cell_of(site.u32(owner), site.u32(index))));
        offsets.map(|offset| offset.known().expect("constants fold") as u32).collect()
    });
    let [rows, columns, depth, owners] =
        [result.rows, result.columns, factors[0].matrix.columns, result.owners]
            .map(|size| size as usize);
    let vector = |count| {
        let element = sum.ty(site);
        site.types().vector(element, count)
    };
    let [a, b] =
        factors.map(|it| retype(convert(it.value, it.number, sum), vector(it.matrix.length)));
    let c = construct(site, vector(result.length), starts);
    site.emit(
        Op::MultiplyTiles,
        c.ty(),
        &[a, b, c],
        &Tiles { rows, columns, depth, owners, places }.literals(),
    )
    .parts()
}

/// Whether the product is small, and all lanes want the same one of another lane's elements.
fn fits_in_lanes(a: Matrix, result: Matrix) -> bool {
    let Matrix { owners, columns, length, .. } = result;
    let is_regular = owners % columns == 0 && (columns % a.columns == 0 || owners == columns);
    result.scope == Scope::Subgroup
        && a.run == 1
        && is_regular
        && result.is_even()
        && a.columns * length * owners <= PRODUCTS_IN_LANES
}

fn sum_from_lanes<'e>(
    factors: [Factor<'e>; 2],
    result: Matrix,
    sum: Number,
    mut sums: Vec<Expr<'e>>,
) -> Vec<Expr<'e>> {
    let (site, Matrix { owners, columns, .. }) = (sums[0].site, result);
    let (depth, run) = (factors[0].matrix.columns, factors[1].matrix.run);
    let [a, b] = factors.map(|factor| convert(factor.value, factor.number, sum));
    let owner = result.owner(site);
    // The element that was dealt after `first` others in the first lane, and `more` more in each.
    let fetch = |matrix: Expr<'e>, (run, within): (u32, u32), first: u32, more: Expr<'e>| {
        subgroup::read(matrix.part(first / owners * run + within), more + first % owners)
    };
    for k in 0..depth {
        let y = fetch(b, (run, k % run), k / run * columns, owner % columns);
        for (index, so_far) in (0..).zip(&mut sums) {
            let x =
                fetch(a, (1, 0), index * (owners / columns) * depth + k, owner / columns * depth);
            *so_far = x.fma(y, *so_far);
        }
    }
    sums
}

fn sum_from_memory<'e>(
    it: &Instance<'e>,
    [a, b]: [Factor<'e>; 2],
    result: Matrix,
    sum: Number,
    starts: &[Expr<'e>],
) -> Vec<Expr<'e>> {
    let (site, Staged { arrays, depth, is_packed }) = (it.site, stage(it, [a, b], sum));
    result.barrier(site);
    let hint =
        if depth * result.length <= UNROLLED_PRODUCTS { Hint::Unroll } else { Hint::DontUnroll };
    let cells: Vec<_> = (0..result.length).map(|index| result.cell(site.u32(index))).collect();
    let sums = site.fold(depth, hint, starts, |k, sums| {
        let steps = cells.iter().zip(sums).map(|(cell, &so_far)| {
            let row = if result.is_even() {
                cell.row
            } else {
                cell.row.binary(Op::UMin, result.rows - 1)
            };
            let x = arrays[0].at(row * depth + k).load();
            let y = arrays[1].at(k * result.columns + cell.column).load();
            match (sum.is_float(), is_packed, a.number.is_signed, b.number.is_signed) {
                (true, ..) => x.fma(y, so_far),
                (_, false, ..) => so_far + x * y,
                (_, _, true, true) => so_far + y.binary(Op::DotS8, x),
                (_, _, false, false) => so_far + y.binary(Op::DotU8, x),
                (_, _, true, false) => so_far + x.binary(Op::DotSU8, y),
                (_, _, false, true) => so_far + y.binary(Op::DotSU8, x),
            }
        });
        steps.collect()
    });
    result.barrier(site);
    sums
}

fn check_shapes(it: &Instance, [a, b, c]: [Matrix; 3], result: Matrix) -> Result<()> {
    let shape = |matrix: Matrix| (matrix.rows, matrix.columns);
    if a.columns != b.rows || shape(c) != (a.rows, b.columns) || shape(c) != shape(result) {
        let [a, b, c, result] = [a, b, c, result].map(|it| format!("{}x{}", it.rows, it.columns));
        return Err(it.mistake(format!("cannot multiply {a} by {b}, add {c} and give {result}")));
    }
    it.require([a, b, c].iter().all(|it| it.scope == result.scope), "needs matrices of one scope")?;
    let have_their_uses = a.serves_as(Use::MatrixAKHR)
        && b.serves_as(Use::MatrixBKHR)
        && [c, result].iter().all(|it| it.serves_as(Use::MatrixAccumulatorKHR));
    it.require(have_their_uses, "needs an A, a B, and accumulators as C and the result")
}

fn stage<'e>(it: &Instance<'e>, [a, b]: [Factor<'e>; 2], sum: Number) -> Staged<'e> {
    let (site, ty, depth) = (it.site, sum.ty(it.site), a.matrix.columns);
    let are_bytes = [a, b].iter().all(|factor| factor.number.scalar == Scalar::I8);
    if !are_bytes || sum.scalar != Scalar::I32 || depth % 4 != 0 {
        let arrays = it.scratch(a.matrix, [a, b].map(|factor| (ty, factor.matrix.elements())));
        for (Factor { matrix, value, number }, array) in [a, b].into_iter().zip(arrays) {
            matrix.for_each(value, |cell, element| {
                array.at(matrix.offset(cell)).store(convert(element, number, sum))
            });
        }
        return Staged { arrays, depth, is_packed: false };
    }
    let arrays = it.scratch(a.matrix, [a, b].map(|factor| (ty, factor.matrix.elements() / 4)));
    let bytes = arrays[0].as_array_of(a.matrix.element);
    a.matrix.for_each(a.value, |cell, element| bytes.at(a.matrix.offset(cell)).store(element));
    // Four bytes down a column of B make a word. An invocation may own only a piece of it.
    let run = b.matrix.run.min(4);
    let piece = Scalar::Int(8 * run as u8);
    let pieces = arrays[1].as_array_of(site.vector_type(piece, 1));
    for (bytes, index) in b.value.parts().chunks(run as usize).zip((0..).step_by(run as usize)) {
        let cell = b.matrix.cell(site.u32(index));
        let place =
            (cell.row / 4 * b.matrix.columns + cell.column) * (4 / run) + cell.row % 4 / run;
        b.matrix.holds(cell).guard(|| pieces.at(place).store(join(bytes, 8, piece)));
    }
    Staged { arrays, depth: depth / 4, is_packed: true }
}
