//! Decides what becomes of each cooperative matrix.
//!
//! Types that meet in an instruction form a family, and share a fate, so that nothing ever has to
//! be converted between a device's own matrices and slices.

use rustc_hash::FxHashSet;
use spirula_info::{Matrix, MultiplyAdd, Offers};
use spirula_ir::{
    ConstantKind, Context, Decorated, FunctionId, Instruction, Item, Kind, Module, Opaque,
    OpaqueOperand, Type, TypeId, invocations_in,
};
use spirula_runtime::profile::Shape;
use spirula_spirv::{CooperativeMatrixLayout as Order, Decoration, Opcode};

use crate::Change;
use crate::lacks::Lacks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// Into the device's own matrices, of this multiply-add.
    Tiled(Shape),
    /// Into the elements that each invocation owns.
    Sliced,
}

/// Each tile is an instruction of its own.
const MOST_TILES: u32 = 256;

pub struct Plan {
    /// For each type of a matrix, a tensor layout or a tensor view.
    pub fates: Vec<(TypeId, Fate)>,
    sliced_scopes: FxHashSet<String>,
}

#[derive(Default)]
struct Family {
    types: FxHashSet<TypeId>,
    products: Vec<MultiplyAdd>,
    /// Whether an instruction needs more than each tile on its own.
    needs_whole: bool,
}

impl Plan {
    pub fn of(module: &Module, lacks: &Lacks, subgroup_size: u32) -> Self {
        let context = &module.context;
        let size @ [width, ..] = module.entry_points[0].fixed_size();
        let offers = lacks.device.map(|device| Offers::of(device, invocations_in(size)));
        let fills_subgroups = width.is_multiple_of(subgroup_size);
        let mut plan = Self { fates: Vec::new(), sliced_scopes: FxHashSet::default() };
        for family in families(module) {
            let offers = offers.as_ref().filter(|it| fills_subgroups || it.takes_any());
            let fate = offers.map_or(Fate::Sliced, |offers| family.fate(context, lacks, offers));
            if fate == Fate::Sliced {
                plan.sliced_scopes.extend(family.matrices(context).filter_map(|it| it.scope));
            }
            plan.fates.extend(family.types.into_iter().map(|ty| (ty, fate)));
        }
        plan.fates.sort_by_key(|&(ty, _)| ty);
        plan
    }

    pub fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (_, fate) in &self.fates {
            let change = match *fate {
                Fate::Kept => continue,
                Fate::Tiled(shape) => Change::TiledMatrices(shape),
                Fate::Sliced => Change::SlicedMatrices,
            };
            changes.extend(Some(change).filter(|change| !changes.contains(change)));
        }
        changes
    }

    pub fn native_types(&self) -> FxHashSet<TypeId> {
        self.fates.iter().filter(|(_, fate)| *fate != Fate::Sliced).map(|&(ty, _)| ty).collect()
    }

    /// Each exchanges elements through shared memory of its own.
    pub fn sliced_scopes(&self) -> u32 {
        self.sliced_scopes.len() as u32
    }

    pub fn slices_subgroups(&self) -> bool {
        self.sliced_scopes.contains("Subgroup")
    }
}

impl Family {
    fn matrices(&self, context: &Context) -> impl Iterator<Item = Matrix> {
        self.types.iter().filter_map(|&ty| Matrix::of(context, ty))
    }

    fn fate(&self, context: &Context, lacks: &Lacks, offers: &Offers) -> Fate {
        let mut declared = self.types.iter().filter_map(|&ty| opaque(context, ty));
        if declared.any(|ty| lacks.capability_for(ty.opcode) || lacks.element_of(context, ty)) {
            return Fate::Sliced;
        }
        let fits = |offers: &Offers| {
            (!lacks.matrix_instructions() || !self.needs_whole)
                && self.products.iter().all(|product| offers.multiply(product))
                && self.matrices(context).all(|matrix| offers.hold(&matrix))
        };
        // A host has to enable flexible dimensions, which no capability tells it, so tiles come first.
        let exact = &offers.exact();
        let shapes = exact.subgroup_shapes().filter(|&it| self.has_tiles_of(it, context, exact));
        match shapes.max_by_key(|Shape(sides)| sides.map(u128::from).iter().product::<u128>()) {
            Some(shape) if !self.needs_whole && !fits(exact) => Fate::Tiled(shape),
            _ if fits(offers) => Fate::Kept,
            _ => Fate::Sliced,
        }
    }

    fn has_tiles_of(&self, shape: Shape, context: &Context, offers: &Offers) -> bool {
        let [m, n, k] = shape.0.map(Some);
        let holds = |whole: Matrix| {
            let [rows, columns] = tile_sides(shape, whole.role)?;
            let divides =
                whole.rows?.is_multiple_of(rows) && whole.columns?.is_multiple_of(columns);
            ((whole.rows? / rows).checked_mul(whole.columns? / columns)? <= MOST_TILES)
                .then_some(())?;
            let tile = Matrix { rows: Some(rows), columns: Some(columns), ..whole };
            Some(divides && tile.scope.as_deref()? == "Subgroup" && offers.hold(&tile))
        };
        // A sum along several tiles passes through C, and would saturate at each.
        let multiplies = |product: &MultiplyAdd| {
            (product.k == k || product.c == product.result && !product.saturating)
                && offers.multiply(&MultiplyAdd { m, n, k, ..product.clone() })
        };
        self.matrices(context).all(|it| holds(it) == Some(true))
            && self.products.iter().all(multiplies)
    }
}

/// The rows and the columns of the matrix that has this role in a multiply-add.
pub fn tile_sides(Shape([m, n, k]): Shape, role: Option<&str>) -> Option<[u32; 2]> {
    Some(match role? {
        "A" => [m, k],
        "B" => [k, n],
        _ => [m, n],
    })
}

pub fn opaque(context: &Context, ty: TypeId) -> Option<&Opaque> {
    match &context.types[ty] {
        Type::Opaque(opaque) => Some(opaque),
        _ => None,
    }
}

fn families(module: &Module) -> Vec<Family> {
    let context = &module.context;
    let mut families: Vec<Family> = Vec::new();
    let mut add = |mut new: Family| {
        if new.types.is_empty() {
            return;
        }
        for old in
            families.extract_if(.., |old| !old.types.is_disjoint(&new.types)).collect::<Vec<_>>()
        {
            new.types.extend(old.types);
            new.products.extend(old.products);
            new.needs_whole |= old.needs_whole;
        }
        families.push(new);
    };
    for (ty, _) in context.types.iter() {
        add(Family { types: members_in(context, [ty]), ..Family::default() });
    }
    for (id, constant) in context.constants.iter() {
        if matches!(&constant.kind, ConstantKind::Opaque(it) if it.opcode == Opcode::SpecConstantOp)
        {
            let types = context.needs(Item::Constant(id)).into_iter().map(|item| match item {
                Item::Type(ty) => ty,
                Item::Constant(part) => context.constants[part].ty,
                Item::Global(global) => context.globals[global].ty,
            });
            add(Family {
                types: members_in(context, types),
                needs_whole: true,
                products: Vec::new(),
            });
        }
    }
    for (id, function) in module.functions.iter() {
        function.body.walk(&mut |it| Family::of(module, id, it).into_iter().for_each(&mut add));
    }
    families
}

impl Family {
    fn of(module: &Module, id: FunctionId, instruction: &Instruction) -> Option<Self> {
        let Kind::Opaque(opaque) = &instruction.kind else { return None };
        let (context, locals) = (&module.context, &module.functions[id].locals);
        let operands = opaque.operands.iter().filter_map(|operand| match *operand {
            OpaqueOperand::Value(value) => Some(locals.type_of(context, value)),
            OpaqueOperand::Type(ty) => Some(ty),
            _ => None,
        });
        let own: Vec<_> =
            operands.chain(instruction.results.iter().map(|&it| locals.types[it])).collect();
        let is_plain = |position: usize| {
            matches!(opaque.operands.get(position), Some(OpaqueOperand::Value(layout))
                if layout.bits(context).is_some_and(|it| it <= Order::ColumnMajorKHR.0.into()))
        };
        let is_by_tile = match opaque.opcode {
            Opcode::CooperativeMatrixLoadKHR => is_plain(1),
            Opcode::CooperativeMatrixStoreKHR => is_plain(2),
            Opcode::CooperativeMatrixMulAddKHR | Opcode::CooperativeMatrixLengthKHR => true,
            _ => opaque.as_operation(context).is_some() && keeps_cells(context, opaque, &own),
        };
        Some(Self {
            types: members_in(context, own),
            products: MultiplyAdd::of(module, id, instruction).into_iter().collect(),
            needs_whole: !is_by_tile,
        })
    }
}

/// Whether an instruction of the core leaves each element with its owner.
fn keeps_cells(context: &Context, opaque: &Opaque, types: &[TypeId]) -> bool {
    let roles: FxHashSet<_> =
        types.iter().filter_map(|&ty| Matrix::of(context, ty)).map(|it| it.role).collect();
    let transposes = |it: &Decorated| it.decoration == Decoration::CooperativeMatrixTransposeEXT;
    let converts = types.len() == 2;
    (roles.len() < 2 || !converts) && !opaque.decorations.iter().any(transposes)
}

/// The matrices, tensor layouts and tensor views that these types are, hold or point to.
fn members_in(context: &Context, types: impl IntoIterator<Item = TypeId>) -> FxHashSet<TypeId> {
    let (mut pending, mut seen) = (Vec::from_iter(types), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match context.types[ty] {
            _ if !seen.insert(ty) => {}
            Type::Pointer { pointee: part, .. } | Type::Array { element: part, .. } => {
                pending.push(part)
            }
            Type::Struct(id) => {
                pending.extend(context.types.structs[id].members.iter().map(|it| it.ty))
            }
            _ => {}
        }
    }
    seen.retain(|&ty| {
        opaque(context, ty).is_some_and(|opaque| {
            matches!(
                opaque.opcode,
                Opcode::TypeCooperativeMatrixKHR
                    | Opcode::TypeCooperativeMatrixNV
                    | Opcode::TypeTensorLayoutNV
                    | Opcode::TypeTensorViewNV
            )
        })
    });
    seen
}
