//! The multiply-add of cooperative matrices.
//!
//! Each invocation walks along K with all its own sums at once, so the order of a sum is that of
//! K on any engine. It finds A and B in scratch memory, or with shuffles in other lanes. An
//! engine that runs in lock step has all the elements at hand, and takes the product as one step.

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_spirv::{
    CooperativeMatrixOperands as Flag, CooperativeMatrixUse as Use, Opcode, Scope,
};

use super::instance::Instance;
use super::matrix::Matrix;
use super::numbers::{Number, add_product, convert};
use super::scratch::{Scratch, greatest_factor};
use super::shuffles::Dealt;
use crate::expand::composite::construct;
use crate::expand::controls::FloatControls;
use crate::expand::convert::{join, retype};
use crate::expand::{Expr, Site, integer};
use crate::{Hint, Op, Scalar, Tiles, Type};

/// With no more products than this in an invocation, a loop would cost as much as its work.
const UNROLLED_PRODUCTS: u32 = 32;

/// The same, where a loop would have to index an invocation's elements at run time.
const UNROLLED_SHUFFLES: u32 = 512;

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
    arrays: [Scratch<'e>; 2],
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
    let sums = match may_shuffle && suits_lanes(site, a.matrix, result, sum) {
        _ if is_one_step(site, [a.matrix, b.matrix, result], sum) => {
            sum_as_tiles([a, b], result, sum, starts)
        }
        true => sum_from_lanes([a, b], result, sum, &starts),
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

/// Whether shuffles are the better way. A device has little shared memory, but on a CPU they pay
/// only if the product is small, and all lanes want the same one of another lane's elements.
fn suits_lanes(site: Site, a: Matrix, result: Matrix, sum: Number) -> bool {
    let Matrix { owners, columns, length, .. } = result;
    let is_regular = owners % columns == 0 && (columns % a.columns == 0 || owners == columns);
    let is_small = a.columns * length * owners <= PRODUCTS_IN_LANES;
    result.scope == Scope::Subgroup
        && (site.target.is_portable()
            || is_regular && is_small && result.is_even() && sum.is_float())
}

fn sum_from_lanes<'e>(
    factors: [Factor<'e>; 2],
    result: Matrix,
    sum: Number,
    starts: &[Expr<'e>],
) -> Vec<Expr<'e>> {
    let (site, Matrix { owners, rows, columns, .. }) = (starts[0].site, result);
    let depth = factors[0].matrix.columns;
    let [a, b] = factors.map(|it| Dealt::new(it.matrix, convert(it.value, it.number, sum)));
    let step = |k: Expr<'e>, sums: &[Expr<'e>]| {
        let (mut xs, mut ys) = (FxHashMap::default(), FxHashMap::default());
        let steps = (0..).zip(sums).map(|(index, &so_far)| {
            // The lanes' elements of the result follow one another, row by row.
            let ends = [index * owners, (index * owners + owners).min(rows * columns) - 1];
            let ([top, bottom], [left, right]) =
                (ends.map(|end| end / columns), ends.map(|end| end % columns));
            let cell = result.cell(site.u32(index));
            let x = *xs
                .entry((top, (top < bottom).then_some(left)))
                .or_insert_with(|| a.in_column(k, cell.row, top..=bottom));
            let y = *ys.entry((left, top < bottom, right)).or_insert_with(|| {
                b.in_row(k, cell.column, if top < bottom { 0..=columns - 1 } else { left..=right })
            });
            add_product(x, y, so_far)
        });
        steps.collect()
    };
    match depth * result.length <= UNROLLED_SHUFFLES {
        true => (0..depth).fold(starts.to_vec(), |sums, k| step(site.u32(k), &sums)),
        false => site.fold(depth, Hint::None, starts, step),
    }
}

fn sum_from_memory<'e>(
    it: &Instance<'e>,
    [a, b]: [Factor<'e>; 2],
    result: Matrix,
    sum: Number,
    starts: &[Expr<'e>],
) -> Vec<Expr<'e>> {
    let (site, whole) = (it.site, a.matrix.columns);
    let slab =
        greatest_factor(whole, it.room(result, sum.ty(site)) / (result.rows + result.columns));
    site.in_passes(whole / slab, starts, |pass, starts| {
        let Staged { arrays, depth, is_packed } = stage(it, [a, b], sum, pass * slab, slab);
        result.barrier(site);
        let is_short = depth * result.length <= UNROLLED_PRODUCTS;
        let hint = if is_short { Hint::Unroll } else { Hint::DontUnroll };
        let cells: Vec<_> = (0..result.length).map(|index| result.cell(site.u32(index))).collect();
        let sums = site.fold(depth, hint, starts, |k, sums| {
            let steps = cells.iter().zip(sums).map(|(cell, &so_far)| {
                let row = if result.is_even() {
                    cell.row
                } else {
                    cell.row.binary(Op::UMin, result.rows - 1)
                };
                let x = arrays[0].load(row * depth + k);
                let y = arrays[1].load(k * result.columns + cell.column);
                match (is_packed, a.number.is_signed, b.number.is_signed) {
                    (false, ..) => add_product(x, y, so_far),
                    (_, true, true) => so_far + y.binary(Op::DotS8, x),
                    (_, false, false) => so_far + y.binary(Op::DotU8, x),
                    (_, true, false) => so_far + x.binary(Op::DotSU8, y),
                    (_, false, true) => so_far + y.binary(Op::DotSU8, x),
                }
            });
            steps.collect()
        });
        result.barrier(site);
        sums
    })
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

/// Shares the factors' elements for `depth` values of k from `start`.
fn stage<'e>(
    it: &Instance<'e>,
    [a, b]: [Factor<'e>; 2],
    sum: Number,
    start: Expr<'e>,
    depth: u32,
) -> Staged<'e> {
    let (site, ty) = (it.site, sum.ty(it.site));
    let are_bytes = [a, b].iter().all(|factor| factor.number.scalar == Scalar::I8);
    if !are_bytes
        || sum.scalar != Scalar::I32
        || !depth.is_multiple_of(4)
        || site.target.is_portable()
    {
        let (rows, columns) = (a.matrix.rows, b.matrix.columns);
        let arrays = it.scratch(a.matrix, [(ty, rows * depth), (ty, depth * columns)]);
        let put = |factor: Factor<'e>, array: Scratch<'e>, k: Expr<'e>, offset, element| {
            let is_due = if depth == a.matrix.columns { site.boolean(true) } else { k.lt(depth) };
            is_due.guard(|| array.store(offset, convert(element, factor.number, sum)));
        };
        a.matrix.for_each(a.value, |cell, element| {
            let k = cell.column.plus(-start);
            put(a, arrays[0], k, cell.row * depth + k, element);
        });
        b.matrix.for_each(b.value, |cell, element| {
            let k = cell.row.plus(-start);
            put(b, arrays[1], k, k * columns + cell.column, element);
        });
        return Staged { arrays, depth, is_packed: false };
    }
    let arrays = it.scratch(a.matrix, [a, b].map(|factor| (ty, factor.matrix.elements() / 4)));
    let bytes = arrays[0].array.as_array_of(a.matrix.element);
    a.matrix.for_each(a.value, |cell, element| bytes.at(a.matrix.offset(cell)).store(element));
    // Four bytes down a column of B make a word. An invocation may own only a piece of it.
    let run = b.matrix.run.min(4);
    let piece = Scalar::Int(8 * run as u8);
    let pieces = arrays[1].array.as_array_of(site.vector_type(piece, 1));
    for (bytes, index) in b.value.parts().chunks(run as usize).zip((0..).step_by(run as usize)) {
        let cell = b.matrix.cell(site.u32(index));
        let place =
            (cell.row / 4 * b.matrix.columns + cell.column) * (4 / run) + cell.row % 4 / run;
        b.matrix.holds(cell).guard(|| pieces.at(place).store(join(bytes, 8, piece)));
    }
    Staged { arrays, depth: depth / 4, is_packed: true }
}
