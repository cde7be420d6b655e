//! Spells OpenCL's instructions in rows of the IR, and in accesses to single leaves.
//!
//! What it does not know stays opaque, for the extensions to lower or for the engine to refuse.

mod groups;
mod late;
mod matrices;
mod numbers;
mod order;
mod pointers;
mod printf;

use spirula_base::{Error, Result};
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{
    ConstantKind, Context, Function, Instruction, Kind, Op, Opaque, OpaqueOperand, Value,
};
use spirula_passes::tree::for_each_region;
use spirula_spirv::{Decoration, ExtSet, Opcode};

pub use self::late::Late;
pub use self::matrices::matrix_element;
pub use self::order::{atomic_scope, atomic_semantics};
pub use self::pointers::{chain, is_chain, scaled};
use crate::emit::u64_of;
use crate::memory::access::Manner;
use crate::operands::Instance;
use crate::rewrite::{DONE, Outcome, rewrite};
use crate::signature::is_by_value;
use crate::{Lowering, standard};

pub fn spell(
    lowering: &mut Lowering,
    context: &mut Context,
    function: &mut Function,
) -> Result<()> {
    drop_promises(function);
    rewrite(context, function, &lowering.target(), |site, instruction| match &instruction.kind {
        Kind::Operation(operation) => Ok(match operation.op {
            Op::CopyObject if site.types().pointee(site.result()).is_some() => {
                Some(site.expr(operation.arguments[0]))
            }
            Op::Bitcast => pointers::bitcast(site, operation),
            Op::FRem => Some(numbers::remainder(site, operation)),
            _ => None,
        }
        .map_or(Outcome::Keep, Outcome::from)),
        Kind::Opaque(opaque) => self::opaque(lowering, site, opaque, instruction),
        _ => Ok(Outcome::Keep),
    })
}

/// Decorations such as `NoSignedWrap` change no result, but would keep an operation from folding.
fn drop_promises(function: &mut Function) {
    let meaningful = [
        Decoration::FPRoundingMode,
        Decoration::SaturatedConversion,
        Decoration::SaturatedToLargestFloat8NormalConversionEXT,
    ];
    for_each_region(&mut function.body, &mut |region| {
        for instruction in &mut region.instructions {
            if let Kind::Operation(operation) = &mut instruction.kind {
                operation.decorations.retain(|it| meaningful.contains(&it.decoration));
            }
        }
    });
}

fn opaque(
    lowering: &mut Lowering,
    site: Site,
    opaque: &Opaque,
    instruction: &Instruction,
) -> Result<Outcome> {
    let (it, layout) = (Instance::new(site, opaque), &lowering.layout);
    let name = || site.builder().locals.names.get(instruction.results.first()?).cloned();
    let result: Expr = match opaque.opcode {
        Opcode::Variable | Opcode::UntypedVariableKHR => {
            pointers::variable(lowering, site, (name(), it.pointee()?), it.values().next())?
        }
        Opcode::FunctionParameter if is_by_value(opaque) => {
            let value = layout.load(it.pointer(0)?, it.pointee()?, Manner::default());
            pointers::variable(lowering, site, (name(), it.pointee()?), Some(value))?
        }
        Opcode::FunctionParameter
        | Opcode::PtrCastToGeneric
        | Opcode::GenericCastToPtr
        | Opcode::PtrCastToCrossWorkgroupINTEL
        | Opcode::CrossWorkgroupCastToPtrINTEL
        | Opcode::FreezeKHR
        | Opcode::ArithmeticFenceEXT
        | Opcode::FPGARegINTEL => it.value(0)?,
        Opcode::PoisonKHR => {
            let undefined =
                site.builder().context.constants.intern(it.result()?, ConstantKind::Undef);
            site.expr(Value::Constant(undefined))
        }
        Opcode::LifetimeStart
        | Opcode::LifetimeStop
        | Opcode::LoopControlINTEL
        | Opcode::UntypedPrefetchKHR
        | Opcode::SubgroupBlockPrefetchINTEL => return DONE,
        Opcode::GenericCastToPtrExplicit => pointers::explicit_cast(it)?,
        Opcode::GenericPtrMemSemantics => pointers::semantics(it.pointer(0)?),
        opcode if is_chain(opcode) => chain(layout, opcode, it)?,
        Opcode::PtrDiff => pointers::difference(layout, it)?,
        Opcode::SizeOf => resize(u64_of(site, layout.size(it.pointee()?)), it.result_integer()?),
        Opcode::Load => layout.load(it.pointer(0)?, it.result()?, pointers::manner(it, 1)),
        Opcode::Store => {
            layout.store(it.pointer(0)?, it.value(1)?, pointers::manner(it, 2));
            return DONE;
        }
        Opcode::CopyMemory => {
            let value = layout.load(it.pointer(1)?, it.pointee()?, Manner::default());
            layout.store(it.pointer(0)?, value, Manner::default());
            return DONE;
        }
        Opcode::CopyMemorySized => return pointers::copy_sized(it).and(DONE),
        Opcode::AtomicFlagTestAndSet
        | Opcode::AtomicFlagClear
        | Opcode::AtomicCompareExchangeWeak => {
            return order::atomic(it, opaque.opcode).map(Outcome::from);
        }
        Opcode::GroupAsyncCopy => groups::copy(layout, it)?,
        Opcode::SubgroupBlockReadINTEL => groups::read_block(it)?,
        Opcode::SubgroupBlockWriteINTEL => return groups::write_block(it).and(DONE),
        Opcode::SubgroupShuffleINTEL
        | Opcode::SubgroupShuffleXorINTEL
        | Opcode::SubgroupShuffleUpINTEL
        | Opcode::SubgroupShuffleDownINTEL => groups::shuffle(it, opaque.opcode)?,
        Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR => {
            return matrices::transfer(layout, it, opaque.opcode).map(Outcome::from);
        }
        Opcode::CooperativeMatrixLengthKHR => {
            resize(matrices::length(site, it.pointee()?), it.result_integer()?)
        }
        Opcode::ConvertFToBF16INTEL | Opcode::ConvertBF16ToFINTEL | Opcode::RoundFToTF32INTEL
            if matrix_element(site, it.result()?).is_some() =>
        {
            matrices::convert(lowering, it, opaque.opcode)?
        }
        Opcode::FunctionCall => return Err(lacks_body(it)),
        Opcode::ExtInst => return extended(it),
        opcode => return Ok(numbers::instruction(it, opcode)?.map_or(Outcome::Keep, Outcome::from)),
    };
    Ok(result.into())
}

fn lacks_body(call: Instance) -> Error {
    let name = match call.operands {
        &[OpaqueOperand::String(name)] => call.site.builder().context.strings[name].clone(),
        _ => String::new(),
    };
    Error::unsupported(format!("a call of `{name}`, which has no body, is not supported"))
}

fn extended(it: Instance) -> Result<Outcome> {
    let &[OpaqueOperand::InstructionSet(set), OpaqueOperand::Literal(number), ref operands @ ..] =
        it.operands
    else {
        return Err(it.needs("an instruction set", 0));
    };
    let set = it.site.builder().context.strings[set].clone();
    match (ExtSet::named(&set), standard::Instruction(number)) {
        (ExtSet::OpenCl, standard::Instruction::printf) => Ok(Outcome::Keep),
        (ExtSet::OpenCl, instruction) => {
            let it = Instance { name: instruction.name().unwrap_or_default(), operands, ..it };
            standard::spell(it, instruction).map(Outcome::from)
        }
        _ => Err(Error::unsupported(format!(
            "this instruction of {set} is not supported in an OpenCL kernel"
        ))),
    }
}
