//! Replaces instructions with formulas.

use spirula_base::Result;
use spirula_ir::expand::{self, Emitter, Expr, Site, Target};
use spirula_ir::{
    Builder, Context, Exit, Function, Instruction, Kind, Module, Op, Operation, TypeId, Values,
    replace_instructions,
};

/// Emits what stands for an operation or an opaque instruction and gives its results, or gives
/// `None` to keep it.
pub trait Replace: FnMut(Site, &Instruction) -> Option<Values> {}

impl<F: FnMut(Site, &Instruction) -> Option<Values>> Replace for F {}

pub fn gives<'e>(result: impl Into<Option<Expr<'e>>>) -> Option<Values> {
    Some(result.into().into_iter().map(|result| result.value).collect())
}

pub fn rewrite(module: &mut Module, mut replace: impl Replace) -> Result<()> {
    let mut functions = module.functions.values_mut();
    functions.try_for_each(|function| {
        rewrite_function(&mut module.context, function, &Target::portable(), &mut replace)
    })
}

pub fn rewrite_function(
    context: &mut Context,
    function: &mut Function,
    target: &Target,
    mut replace: impl Replace,
) -> Result<()> {
    // An opaque instruction has no operation for its site.
    let placeholder = Operation::new(Op::CopyObject, &[], &[]);
    replace_instructions(context, function, |builder, old| {
        let operation = match &old.kind {
            Kind::Operation(operation) => operation,
            Kind::Opaque(_) => &placeholder,
            _ => return Ok(None),
        };
        let ty = old.results.first().map(|&result| builder.locals.types[result]);
        Emitter::run_with(builder, operation, ty, target, &(), |site, ()| replace(site, old))
            .map_err(|error| builder.context.locate(error, old.location))
    })
}

/// Expands the operations that are wanted as the CPU engines do.
pub fn expand_where(module: &mut Module, is_wanted: impl Fn(Site) -> bool) -> Result<()> {
    rewrite(module, |site: Site, instruction: &Instruction| {
        let is_operation = matches!(instruction.kind, Kind::Operation(_));
        (is_operation && is_wanted(site)).then(|| expand::rewrite(site)).flatten()
    })
}

/// Whether an operation has an argument or a result of a type that is wanted.
pub fn involves(site: Site, is_wanted: impl Fn(&Context, TypeId) -> bool) -> bool {
    let builder = site.builder();
    let arguments = site.operation.arguments.iter().map(|&argument| builder.type_of(argument));
    arguments.chain(site.result).any(|ty| is_wanted(builder.context, ty))
}

/// Emits the site's operation with other arguments and another type of result.
pub fn reissue<'e>(site: Site<'e>, arguments: &[Expr], ty: Option<TypeId>) -> Option<Expr<'e>> {
    let arguments = arguments.iter().map(|argument| argument.value).collect();
    let operation = Operation { arguments, ..site.operation.clone() };
    let results = site.builder().add(Kind::Operation(operation), ty.as_slice());
    results.first().map(|&result| site.expr(result))
}

/// Puts what `emit` emits at the start of a function.
pub fn prepend<T>(
    context: &mut Context,
    function: &mut Function,
    target: &Target,
    emit: impl for<'e> FnOnce(Site<'e>) -> Result<T>,
) -> Result<T> {
    let location = function.location();
    let mut builder = Builder::new(context, &mut function.locals);
    builder.location = location;
    let outer = builder.open_region();
    let unused = Operation::new(Op::CopyObject, &[], &[]);
    let outcome =
        Emitter::run_with(&mut builder, &unused, None, target, &(), |site, ()| emit(site));
    let prologue = builder.close_region(outer, Exit::Unreachable);
    function.body.instructions.splice(..0, prologue.instructions);
    outcome.flatten().map_err(|error| context.locate(error, location))
}
