//! Turns vectors of other than two to four components into arrays.

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_ir::expand::composite::{self, copy_logical};
use spirula_ir::expand::memory::pointee;
use spirula_ir::expand::{Expr, Site, Target};
use spirula_ir::op::{Extent, Pattern, Signature};
use spirula_ir::{
    Context, Instruction, Kind, Module, Op, Scalar, Size, Type, TypeId, Value, Values,
};
use spirula_passes::retype::{Layout, retype};
use spirula_passes::rewrite::{expand_where, gives, involves, reissue, rewrite, rewrite_function};

/// Expands the operations that mix the components of a long vector into those that do not.
pub fn expand_mixing(module: &mut Module) -> Result<()> {
    expand_where(module, |site| {
        let op = site.operation.op;
        let is_indexed = matches!(op, Op::VectorExtractDynamic | Op::VectorInsertDynamic);
        op == Op::CompositeConstructReplicateEXT
            || involves(site, is_long) && !is_indexed && !is_by_component(site)
    })
}

/// Comes after [`expand_mixing`].
pub fn lower(module: &mut Module) -> Result<()> {
    for function in module.functions.values_mut() {
        let mut splitter = Splitter::default();
        rewrite_function(
            &mut module.context,
            function,
            &Target::portable(),
            |site: Site, it: &Instruction| splitter.split(site, it),
        )?;
    }
    retype(module, |context, ty, layout| {
        let Type::Vector { element, count } = context.types[ty] else { return None };
        let stride = context.types.scalar(element).filter(|_| layout == Layout::Explicit);
        let array =
            Type::Array { element, count: Some(count), stride: stride.map(|it| it.bytes()) };
        is_long(context, ty).then(|| context.types.intern(array))
    });
    rewrite(module, |site: Site, _: &Instruction| reconcile_layouts(site))
}

fn is_long(context: &Context, ty: TypeId) -> bool {
    matches!(context.types[ty], Type::Vector { count, .. } if !matches!(count, Size::Fixed(2..=4)))
}

/// Whether each component of the result depends only on the same one of each vector.
fn is_by_component(site: Site) -> bool {
    let count = |ty| site.types().part_count(ty);
    match (site.operation.op, site.operation.op.row().signature) {
        (op, _) if op.row().mixes => false,
        (Op::Modf | Op::Frexp | Op::VectorTimesScalar, _) => false,
        (Op::Select, _) => site.all_arguments()[0].is_vector(),
        (Op::Bitcast, _) => count(site.all_arguments()[0].ty()) == count(site.result()),
        (_, Signature::Patterns { result: Pattern::Number { count, .. }, .. }) => {
            count == Extent::Variable('N')
        }
        _ => false,
    }
}

/// Leaves only operations that take an array as well as a vector.
#[derive(Default)]
struct Splitter {
    /// What each long vector was put together from.
    parts: FxHashMap<Value, Values>,
}

impl Splitter {
    fn split(&mut self, site: Site, instruction: &Instruction) -> Option<Values> {
        let Kind::Operation(operation) = &instruction.kind else { return None };
        involves(site, is_long).then_some(())?;
        match (operation.op, &site.all_arguments()[..]) {
            (Op::CompositeConstruct, _) => {
                self.parts
                    .insert(Value::Local(instruction.results[0]), operation.arguments.clone());
                None
            }
            (Op::CompositeExtract, &[whole]) if whole.is_vector() => {
                gives(self.part(whole, operation.literals[0]))
            }
            (Op::VectorExtractDynamic, &[vector, index]) => {
                gives(vector.in_variable().at(index).load())
            }
            (Op::VectorInsertDynamic, &[vector, component, index]) => {
                let variable = vector.in_variable();
                variable.at(index).store(component);
                gives(variable.load())
            }
            (_, arguments) if is_by_component(site) => {
                let components =
                    (0..).zip(site.part_types(site.result())).filter_map(|(index, ty)| {
                        let own = |&it: &Expr<'_>| {
                            if it.is_vector() { self.part(it, index).value } else { it.value }
                        };
                        let own: Vec<_> =
                            arguments.iter().map(own).map(|it| site.expr(it)).collect();
                        component(site, &own, ty)
                    });
                let components: Vec<_> = components.collect();
                let whole = composite::result(site, components.iter().copied());
                self.parts.insert(whole.value, components.iter().map(|it| it.value).collect());
                gives(whole)
            }
            _ => None,
        }
    }

    fn part<'e>(&self, vector: Expr<'e>, index: u32) -> Expr<'e> {
        let known =
            self.parts.get(&vector.value).map(|parts| vector.site.expr(parts[index as usize]));
        known.unwrap_or_else(|| vector.part(index))
    }
}

/// An approximate function of `f16`s is taken in `f32`, as on the CPU engines.
fn component<'e>(site: Site<'e>, arguments: &[Expr<'e>], ty: TypeId) -> Option<Expr<'e>> {
    if !site.operation.op.row().is_approximate || site.scalar_of(ty) != Scalar::F16 {
        return reissue(site, arguments, Some(ty));
    }
    let wide: Vec<_> = arguments.iter().map(|it| it.cast(Op::FConvert, Scalar::F32)).collect();
    Some(reissue(site, &wide, Some(wide[0].ty()))?.cast(Op::FConvert, Scalar::F16))
}

/// An array has a stride in a buffer and none elsewhere, so a vector is copied as it crosses over.
fn reconcile_layouts(site: Site) -> Option<Values> {
    let (mut arguments, op) = (site.all_arguments(), site.operation.op);
    let part_at = |whole: Expr, path: &[u32]| {
        let (whole, types) = (whole.ty(), site.types());
        let start = types.pointee(whole).map_or(whole, |(_, pointee)| pointee);
        path.iter().try_fold(start, |ty, &index| types.part(ty, index))
    };
    let named = |whole| part_at(whole, &site.operation.literals);
    let mut result = site.result;
    match op {
        Op::AccessChain => {
            let path =
                Vec::from_iter(arguments[1..].iter().map(|it| it.known().unwrap_or(0) as u32));
            let (class, reached) = (pointee(arguments[0]).0, part_at(arguments[0], &path)?);
            (site.types().pointee(site.result())?.1 != reached).then_some(())?;
            let ty = site.types().pointer(class, reached);
            return gives(reissue(site, &arguments, Some(ty)));
        }
        Op::Load => result = Some(pointee(arguments[0]).1),
        Op::CompositeExtract => result = Some(named(arguments[0])?),
        Op::Store => arguments[1] = copy_logical(arguments[1], pointee(arguments[0]).1),
        Op::CompositeInsert => arguments[0] = copy_logical(arguments[0], named(arguments[1])?),
        Op::CompositeConstruct if !matches!(site.types()[site.result()], Type::Vector { .. }) => {
            let parts = arguments.iter_mut().zip(site.part_types(site.result()));
            parts.for_each(|(part, ty)| *part = copy_logical(*part, ty));
        }
        _ => return None,
    }
    let is_same = arguments.iter().map(|it| it.value).eq(site.operation.arguments.iter().copied());
    (!is_same || result != site.result).then_some(())?;
    gives(reissue(site, &arguments, result).map(|value| copy_logical(value, site.result())))
}
