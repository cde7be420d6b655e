//! Splits cooperative matrices into tiles of a shape that the device has.
//!
//! A matrix becomes a struct of its own around an array of tiles, row by row. Its elements are
//! numbered tile by tile.

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_info::Matrix;
use spirula_ir::expand::composite::construct;
use spirula_ir::expand::convert::{resize, retype as recast};
use spirula_ir::expand::memory::{Access, pointee};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{
    Context, Instruction, Kind, Member, Module, Op, Opaque, OpaqueOperand, Operation, Scalar, Size,
    Struct, Type, TypeId, Value, Values, limits,
};
use spirula_passes::retype::retype;
use spirula_passes::rewrite::{gives, rewrite};
use spirula_runtime::profile::Shape;
use spirula_spirv::{CooperativeMatrixLayout as Order, Opcode};

use crate::matrices::{Fate, Plan, opaque, tile_sides};

/// The most that Vulkan asks of a matrix's start and stride.
const ALIGNMENT: u32 = 16;

#[derive(Clone, Copy)]
struct Grid {
    ty: TypeId,
    tile: TypeId,
    element: TypeId,
    /// The rows and columns of a tile.
    sides: [u32; 2],
    down: u32,
    across: u32,
}

/// By their new types.
struct Grids(FxHashMap<TypeId, Grid>);

pub fn lower(module: &mut Module, plan: &Plan) -> Result<()> {
    let mut grids = Grids(FxHashMap::default());
    retype(module, |context, ty, _| {
        let &(_, Fate::Tiled(shape)) = plan.fates.iter().find(|(it, _)| *it == ty)? else {
            return None;
        };
        let grid = Grid::new(context, ty, shape)?;
        grids.0.insert(grid.ty, grid);
        Some(grid.ty)
    });
    let mut added = 0;
    rewrite(module, |site: Site, instruction: &Instruction| {
        let Kind::Opaque(opaque) = &instruction.kind else { return None };
        let values = || site.builder().locals.types.len() as u64;
        let before = values();
        let results = grids.replace(site, opaque);
        added += values() - before;
        if let Err(error) = limits::EXTENSION_VALUES.check(added) {
            site.refuse(error);
        }
        results
    })
}

impl Grid {
    fn new(context: &mut Context, whole: TypeId, shape: Shape) -> Option<Self> {
        let (matrix, mut tile) = (Matrix::of(context, whole)?, opaque(context, whole)?.clone());
        let OpaqueOperand::Type(element) = tile.operands[0] else { return None };
        let (sides, word) = (tile_sides(shape, matrix.role)?, context.types.of(Scalar::I32));
        for (operand, side) in tile.operands[2..].iter_mut().zip(sides) {
            *operand = OpaqueOperand::Value(Value::Constant(context.constant(word, side.into())));
        }
        let (down, across) = (matrix.rows? / sides[0], matrix.columns? / sides[1]);
        let (types, count) = (&mut context.types, Some(Size::Fixed(down * across)));
        let tile = types.intern(Type::Opaque(tile));
        let ty = types.intern(Type::Array { element: tile, count, stride: None });
        let member = Member {
            name: Some("tiles".into()),
            ty,
            offset: None,
            matrix: None,
            decorations: Vec::new(),
        };
        let name = Some(format!("matrix_{}x{}", matrix.rows?, matrix.columns?));
        let id = types.structs.push(Struct { name, members: vec![member], block: false });
        Some(Self { ty: types.intern(Type::Struct(id)), tile, element, sides, down, across })
    }

    fn tile_of<'e>(&self, matrix: Expr<'e>, index: u32) -> Expr<'e> {
        matrix.site.emit(Op::CompositeExtract, self.tile, &[matrix], &[0, index])
    }

    /// The matrix with `tile(index)` at each index.
    fn tabulate<'e>(
        &self,
        site: Site<'e>,
        tile: impl FnMut(u32) -> Option<Expr<'e>>,
    ) -> Option<Values> {
        let tiles: Vec<_> = (0..self.down * self.across).map(tile).collect::<Option<_>>()?;
        gives(construct(site, self.ty, [construct(site, site.part_types(self.ty)[0], tiles)]))
    }

    /// How many elements of a tile an invocation has, which only the device knows.
    fn tile_length<'e>(&self, site: Site<'e>) -> Option<Expr<'e>> {
        let (opcode, operands) =
            (Opcode::CooperativeMatrixLengthKHR, vec![OpaqueOperand::Type(self.tile)]);
        emit(
            site,
            Opaque { opcode, operands, decorations: Vec::new() },
            Some(site.vector_type(Scalar::I32, 1)),
        )
    }
}

fn emit(site: Site, opaque: Opaque, ty: Option<TypeId>) -> Option<Expr> {
    let results = site.builder().add(Kind::Opaque(opaque), ty.as_slice());
    results.first().map(|&result| site.expr(result))
}

fn with_values(opaque: &Opaque, values: &[Expr]) -> Opaque {
    let mut opaque = opaque.clone();
    for (operand, value) in opaque.operands.iter_mut().zip(values) {
        *operand = OpaqueOperand::Value(value.value);
    }
    opaque
}

impl Grids {
    fn replace(&self, site: Site, opaque: &Opaque) -> Option<Values> {
        let value = |position: usize| match *opaque.operands.get(position)? {
            OpaqueOperand::Value(value) => Some(site.expr(value)),
            _ => None,
        };
        let result = site.result.and_then(|ty| self.0.get(&ty));
        match opaque.opcode {
            Opcode::CooperativeMatrixLoadKHR => {
                let tiles = Placement::new(result?, [value(0)?, value(1)?, value(2)?]);
                tiles.grid.tabulate(site, |index| tiles.transfer(opaque, index, None))
            }
            Opcode::CooperativeMatrixStoreKHR => {
                let matrix = value(1)?;
                let tiles =
                    Placement::new(self.0.get(&matrix.ty())?, [value(0)?, value(2)?, value(3)?]);
                for index in 0..tiles.grid.down * tiles.grid.across {
                    tiles.transfer(opaque, index, Some(tiles.grid.tile_of(matrix, index)));
                }
                gives(None)
            }
            Opcode::CooperativeMatrixMulAddKHR => {
                self.multiply_add(opaque, [value(0)?, value(1)?, value(2)?], result?)
            }
            Opcode::CooperativeMatrixLengthKHR => {
                let OpaqueOperand::Type(ty) = opaque.operands[0] else { return None };
                let grid = self.0.get(&ty)?;
                gives(recast(grid.tile_length(site)?.times(grid.down * grid.across), site.result()))
            }
            _ => {
                let operation = opaque.as_operation(site.builder().context)?;
                self.ordinary(site, opaque, &operation)
            }
        }
    }

    fn multiply_add(&self, opaque: &Opaque, [a, b, c]: [Expr; 3], result: &Grid) -> Option<Values> {
        let [Some(of_a), Some(of_b), Some(of_c)] = [a, b, c].map(|it| self.0.get(&it.ty())) else {
            return None;
        };
        result.tabulate(a.site, |index| {
            let (row, column) = (index / result.across, index % result.across);
            (0..of_a.across).try_fold(of_c.tile_of(c, index), |sum, k| {
                let factors = [
                    of_a.tile_of(a, row * of_a.across + k),
                    of_b.tile_of(b, k * of_b.across + column),
                ];
                emit(a.site, with_values(opaque, &[factors[0], factors[1], sum]), Some(result.tile))
            })
        })
    }

    /// An instruction of the core. One that moves whole matrices stays as it is.
    fn ordinary(&self, site: Site, opaque: &Opaque, operation: &Operation) -> Option<Values> {
        let arguments: Vec<_> = operation.arguments.iter().map(|&it| site.expr(it)).collect();
        let path: Vec<_> = operation.literals.iter().map(|&index| site.u32(index)).collect();
        match operation.op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let grid = self.entered(site, pointee(arguments[0]).1, &arguments[1..])?;
                gives(element(grid, arguments[0], &arguments[1..])?)
            }
            Op::CompositeExtract => {
                let grid = self.entered(site, arguments[0].ty(), &path)?;
                gives(element(grid, arguments[0].in_variable(), &path)?.load())
            }
            Op::CompositeInsert => {
                let grid = self.entered(site, arguments[1].ty(), &path)?;
                let variable = arguments[1].in_variable();
                element(grid, variable, &path)?.store(arguments[0]);
                gives(variable.load())
            }
            Op::Select | Op::CopyObject => None,
            _ => {
                let result = self.0.get(&site.result?)?;
                result.tabulate(site, |index| {
                    let own = |&it: &Expr<'_>| {
                        self.0.get(&it.ty()).map_or(it.value, |grid| grid.tile_of(it, index).value)
                    };
                    let own: Vec<_> = arguments.iter().map(own).map(|it| site.expr(it)).collect();
                    emit(site, with_values(opaque, &own), Some(result.tile))
                })
            }
        }
    }

    /// The matrix into which the last index of a path leads, if it does.
    fn entered(&self, site: Site, whole: TypeId, path: &[Expr]) -> Option<&Grid> {
        let mut outer = path.split_last()?.1.iter().map(|index| index.known().unwrap_or(0) as u32);
        self.0.get(&outer.try_fold(whole, |ty, index| site.types().part(ty, index))?)
    }
}

/// The pointer to the element of a matrix at the end of a path.
fn element<'e>(grid: &Grid, base: Expr<'e>, path: &[Expr<'e>]) -> Option<Expr<'e>> {
    let (site, (&index, outer)) = (base.site, path.split_last()?);
    let (index, length) = (resize(index, Scalar::I32).bits(), grid.tile_length(site)?);
    let steps = [&[base], outer, &[site.u32(0), index / length, index % length]].concat();
    let operands = steps.iter().map(|step| OpaqueOperand::Value(step.value)).collect();
    let class = pointee(base).0;
    let ty = site.types().pointer(class, grid.element);
    emit(site, Opaque { opcode: Opcode::AccessChain, operands, decorations: Vec::new() }, Some(ty))
}

/// Where the tiles of a matrix are in memory.
struct Placement<'a, 'e> {
    grid: &'a Grid,
    elements: Expr<'e>,
    order: Expr<'e>,
    /// In elements.
    stride: Expr<'e>,
}

impl<'a, 'e> Placement<'a, 'e> {
    fn new(grid: &'a Grid, [pointer, order, stride]: [Expr<'e>; 3]) -> Self {
        let (site, unit) = (pointer.site, pointee(pointer).1);
        let count = site.types().part_count(unit).unwrap_or(1);
        let (unit, element) =
            (site.scalar_of(unit).bytes() * count, site.scalar_of(grid.element).bytes());
        let stride = resize(stride, Scalar::I32).bits();
        let stride = if unit % element == 0 {
            stride.times(unit / element)
        } else {
            stride * unit / element
        };
        Self { grid, elements: pointer.as_array_of(grid.element), order, stride }
    }

    /// Loads a tile, or stores the one that is given, as `whole` does the matrix.
    fn transfer(&self, whole: &Opaque, index: u32, stored: Option<Expr<'e>>) -> Option<Expr<'e>> {
        let (site, Grid { across, sides, element, tile, .. }) = (self.order.site, *self.grid);
        let corner = [index / across * sides[0], index % across * sides[1]];
        let major = usize::from(self.order.known() == Some(Order::ColumnMajorKHR.0.into()));
        let pointer = self.elements.at((self.stride * corner[major]).plus(corner[1 - major]));
        let values: Vec<_> =
            [pointer].into_iter().chain(stored).chain([self.order, self.stride]).collect();
        let mut access = Access::among(site, &whole.operands[values.len()..]);
        let line_bytes = sides[1 - major] * site.scalar_of(element).bytes();
        access.alignment = access
            .alignment
            .map(|given| given.min(ALIGNMENT).min(1 << line_bytes.trailing_zeros()));
        let (literals, scope) = access.operands(pointer, stored.is_some());
        let value = |it: Expr| OpaqueOperand::Value(it.value);
        let operands =
            values.into_iter().map(value).chain(literals.into_iter().map(OpaqueOperand::Literal));
        let operands = operands.chain(scope.map(value)).collect();
        emit(site, Opaque { operands, ..whole.clone() }, stored.is_none().then_some(tile))
    }
}
