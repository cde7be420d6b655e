//! Vectors and matrices. Every sum of products runs from the first term to the last.

use spirula_spirv::{Decoration, FPRoundingMode};

use super::composite::{construct, result};
use super::convert::{at_least_f32, float_to_float};
use super::rounding::{add, multiply, truncates};
use super::{Expr, Site};

/// `a * b + c`, fused unless the operation forbids it or rounds toward zero.
fn multiply_add<'e>(a: Expr<'e>, b: Expr<'e>, c: Expr<'e>) -> Expr<'e> {
    let separate = a.site.decoration(Decoration::NoContraction).is_some() || truncates(a);
    if separate { add(multiply(a, b), c) } else { a.fma(b, c) }
}

fn sum_of_products<'e>(a: &[Expr<'e>], b: &[Expr<'e>]) -> Expr<'e> {
    let others = a.iter().zip(b).skip(1);
    others.fold(multiply(a[0], b[0]), |sum, (&a, &b)| multiply_add(a, b, sum))
}

/// `a * b - c * d`, unfused so that equal products cancel.
fn difference_of_products<'e>([a, b]: [Expr<'e>; 2], [c, d]: [Expr<'e>; 2]) -> Expr<'e> {
    a * b - c * d
}

pub fn dot<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    sum_of_products(&a.components(), &b.components())
}

pub fn matrix_times_vector<'e>(matrix: Expr<'e>, vector: Expr<'e>) -> Expr<'e> {
    sum_of_products(&matrix.parts(), &vector.components())
}

/// The result, with one part for each part of `x`.
pub fn map_parts<'e>(x: Expr<'e>, formula: impl FnMut(Expr<'e>) -> Expr<'e>) -> Expr<'e> {
    result(x.site, x.parts().into_iter().map(formula))
}

/// A matrix's components, column by column.
type Grid<'e> = Vec<Vec<Expr<'e>>>;

fn grid(matrix: Expr) -> Grid {
    matrix.parts().into_iter().map(Expr::parts).collect()
}

/// The result, as a matrix with `component(column, row)` in each place.
fn tabulate<'e>(site: Site<'e>, component: impl Fn(usize, usize) -> Expr<'e>) -> Expr<'e> {
    let columns = site.part_types(site.result()).into_iter().enumerate().map(|(column, ty)| {
        let rows = 0..site.part_types(ty).len();
        construct(site, ty, rows.map(|row| component(column, row)))
    });
    result(site, columns)
}

pub fn transpose(matrix: Expr) -> Expr {
    let grid = grid(matrix);
    tabulate(matrix.site, |column, row| grid[row][column])
}

fn cofactor<'e>(grid: &Grid<'e>, column: usize, row: usize) -> Expr<'e> {
    let mut minor = grid.clone();
    minor.remove(column);
    minor.iter_mut().for_each(|rows| _ = rows.remove(row));
    let determinant = expand_by_minors(&minor);
    if (column + row) % 2 == 1 { -determinant } else { determinant }
}

fn expand_by_minors<'e>(grid: &Grid<'e>) -> Expr<'e> {
    match &grid[..] {
        [only] => only[0],
        [left, right] => difference_of_products([left[0], right[1]], [right[0], left[1]]),
        _ => {
            let cofactors: Vec<_> = (0..grid.len()).map(|row| cofactor(grid, 0, row)).collect();
            sum_of_products(&grid[0], &cofactors)
        }
    }
}

pub fn determinant(matrix: Expr) -> Expr {
    expand_by_minors(&grid(matrix))
}

pub fn inverse(matrix: Expr) -> Expr {
    let grid = grid(matrix);
    let determinant = expand_by_minors(&grid);
    tabulate(matrix.site, |column, row| cofactor(&grid, row, column) / determinant)
}

pub fn length(x: Expr) -> Expr {
    if x.is_vector() { at_least_f32([x], |[x]| dot(x, x).sqrt()) } else { x.abs() }
}

pub fn normalize(x: Expr) -> Expr {
    at_least_f32([x], |[x]| x / length(x))
}

pub fn cross<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let (site, a, b) = (a.site, a.parts(), b.parts());
    let component = |(i, j): (usize, usize)| difference_of_products([a[i], b[j]], [b[i], a[j]]);
    result(site, [(1, 2), (2, 0), (0, 1)].map(component))
}

pub fn face_forward<'e>(normal: Expr<'e>, incident: Expr<'e>, reference: Expr<'e>) -> Expr<'e> {
    (-normal).unless(dot(reference, incident).lt(0.0), normal)
}

pub fn reflect<'e>(incident: Expr<'e>, normal: Expr<'e>) -> Expr<'e> {
    normal.fma(dot(normal, incident) * -2.0, incident)
}

pub fn refract<'e>(incident: Expr<'e>, normal: Expr<'e>, eta: Expr<'e>) -> Expr<'e> {
    let eta = float_to_float(eta, normal.scalar(), FPRoundingMode::RTE);
    let cosine = dot(normal, incident);
    let k = (eta * eta).fma(cosine.fma(cosine, -1.0), 1.0);
    normal.fma(-eta.fma(cosine, k.sqrt()), incident * eta).unless(k.lt(0.0), 0.0)
}
