//! Qualcomm's conversions between arrays and cooperative matrices.

use spirula_base::{Error, Result};
use spirula_spirv::{CooperativeMatrixUse as Use, Scope};

use super::instance::Instance;
use super::matrix::{Cell, Matrix};
use crate::expand::Expr;
use crate::expand::composite::construct;
use crate::expand::convert::bitcast;
use crate::marks::Rule;
use crate::{Size, Type, TypeId, limits};

/// The bytes of a row of A, or of a column of B.
pub const K_BYTES: u32 = 32;

/// The type of an array's elements, and how many there are.
fn array(it: &Instance, ty: TypeId) -> Result<(TypeId, u32)> {
    let (element, count) = it.numbers_in(ty)?;
    limits::OWN_ELEMENTS.check(count.into())?;
    let is_array =
        matches!(it.type_of(ty), Type::Array { .. }) && it.type_of(element) != Type::Bool;
    it.require(is_array, "works on arrays of numbers").map(|()| (element, count))
}

/// The same bits as another type of array. The first element holds the lowest.
fn cast<'e>(it: &Instance<'e>, source: Expr<'e>, ty: TypeId) -> Result<Expr<'e>> {
    let (site, arrays) = (it.site, [array(it, source.ty())?, array(it, ty)?]);
    let [from, to] = arrays.map(|(element, count)| site.scalar_of(element).bits() * count);
    if from != to {
        let [from, to] = [from, to].map(|bits| bits / 8);
        return Err(it.mistake(format!("cannot turn {from} bytes of an invocation into {to}")));
    }
    let [from, to] = arrays.map(|(element, count)| site.types().vector(element, count));
    Ok(construct(site, ty, bitcast(construct(site, from, source.parts()), to).parts()))
}

pub fn cast_array<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    cast(it, it.value(0)?, it.site.result()).map(Some)
}

pub fn sub_array<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (source, start, ty) = (it.value(0)?, it.index(1)?, it.site.result());
    let (whole, part) = (array(it, source.ty())?, array(it, ty)?);
    it.require(whole.0 == part.0, "cannot change the type of the elements")?;
    it.require(part.1 <= whole.1, "cannot give more elements than its source has")?;
    let source = source.in_variable();
    Ok(Some(it.site.generate(ty, |index| source.at(start + index).load())))
}

/// The rows of a matrix, or the columns of a B, of which invocation `i` has number `i`.
struct Lines {
    matrix: Matrix,
    count: u32,
    /// An array of one line's elements.
    ty: TypeId,
}

impl Lines {
    fn of(it: &Instance, matrix: Matrix) -> Result<Self> {
        it.require(matrix.scope == Scope::Subgroup, "needs a matrix of subgroup scope")?;
        let (count, length) = if matrix.is_b() {
            (matrix.columns, matrix.rows)
        } else {
            (matrix.rows, matrix.columns)
        };
        let spans_k = length * matrix.scalar.bytes() == K_BYTES;
        it.require(
            spans_k || matrix.serves_as(Use::MatrixAccumulatorKHR),
            &format!("needs the K of an A or a B to span {K_BYTES} bytes"),
        )?;
        if count > matrix.owners {
            let (opcode, owners) = (it.opaque.opcode, matrix.owners);
            return Err(Error::invalid(format!(
                "{opcode} needs subgroups of {count} for this matrix, but they have {owners}"
            ))
            .with_help(format!("set the subgroup size to {}", count.next_power_of_two())));
        }
        it.demand_all_owners(matrix);
        let line =
            Type::Array { element: matrix.element, count: Some(Size::Fixed(length)), stride: None };
        Ok(Self { matrix, count, ty: it.site.types().intern(line) })
    }

    /// Whether this invocation has a line, and where an element of that is.
    fn cell<'e>(&self, along: Expr<'e>) -> (Expr<'e>, Cell<'e>) {
        let own = self.matrix.owner(along.site);
        let (row, column) = if self.matrix.is_b() { (along, own) } else { (own, along) };
        (own.lt(self.count), Cell { row, column })
    }
}

pub fn construct_matrix<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, matrix) = (it.site, it.result_matrix()?);
    let lines = Lines::of(it, matrix)?;
    let line = cast(it, it.value(0)?, lines.ty)?.in_variable();
    let offer = |put: &dyn Fn(_, _)| {
        site.for_each(matrix.elements() / lines.count, |along| {
            let (exists, cell) = lines.cell(along);
            exists.guard(|| put(cell, line.at(along).load()));
        });
    };
    Ok(Some(it.exchange(matrix, offer, matrix.ty(site), |index| {
        let cell = matrix.cell(index);
        (matrix.holds(cell), cell)
    })))
}

/// Invocations that have no line get zeros.
pub fn extract_from_matrix<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, (matrix, value)) = (it.site, it.matrix(0)?);
    let lines = Lines::of(it, matrix)?;
    let line =
        it.exchange(matrix, |put| matrix.for_each(value, put), lines.ty, |along| lines.cell(along));
    let rule = Rule::new(
        "an invocation past the matrix's last line extracts one",
        "use the result only where gl_SubgroupInvocationID is less than the number of lines",
    );
    let line = line.undefined_if(rule, || matrix.owner(site).ge(lines.count));
    cast(it, line, site.result()).map(Some)
}
