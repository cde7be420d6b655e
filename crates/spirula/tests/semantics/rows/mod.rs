//! The JIT against the interpreter, bit for bit but for NaN payloads, on kernels that are generated
//! from the rows of the operation table. A new row is tested without a line here.

mod edges;
mod instances;
mod kernel;

use spirula_ir::Op;
use spirula_ir::op::{Semantics, Spirv};

use self::edges::{TYPES, Ty};
use self::instances::{Instance, instances};
use self::kernel::{Form, Kernel};

fn primitives(ty: Ty) -> impl Iterator<Item = Instance> {
    // No instruction spells `LowBits`: the tests of the small floats reach it.
    let has_meaning =
        |op: &&Op| matches!(op.row().semantics, Semantics::Scalar) && **op != Op::LowBits;
    Op::ALL.iter().filter(has_meaning).flat_map(move |&op| instances(op, ty))
}

fn check_primitives(forms: [Form; 2], types: impl IntoIterator<Item = Ty>) {
    for ty in types {
        let mut kernel = Kernel::new(ty, forms);
        primitives(ty).for_each(|instance| kernel.apply(&instance, ["a", "b", "c"]));
        kernel.compare(32);
    }
}

#[test]
fn every_scalar_primitive_has_an_instance() {
    for &op in Op::ALL.iter().filter(|op| matches!(op.row().semantics, Semantics::Scalar)) {
        assert!(TYPES.into_iter().any(|ty| !instances(op, ty).is_empty()), "{op}");
    }
}

#[test]
fn primitives_agree_on_varying_operands() {
    check_primitives([Form::Varying, Form::Rotated], TYPES);
}

#[test]
fn primitives_agree_on_uniform_operands() {
    check_primitives([Form::OuterUniform, Form::Uniform], TYPES);
}

#[test]
fn primitives_agree_on_mixed_operands() {
    check_primitives([Form::Uniform, Form::Varying], TYPES);
    check_primitives([Form::Varying, Form::Uniform], TYPES);
}

/// The JIT tracks these as a base and an offset for each lane, which must not hide a wrap.
#[test]
fn primitives_agree_on_operands_that_count_up() {
    let integers = TYPES.into_iter().filter(|ty| matches!(ty, Ty::Int(_)));
    check_primitives([Form::Counting, Form::Uniform], integers.clone());
    check_primitives([Form::Lane, Form::Counting], integers);
}

/// These meet the simplifier's identities, and the analysis of ranges.
#[test]
fn primitives_agree_on_constant_operands() {
    for ty in TYPES {
        let mut kernel = Kernel::new(ty, [Form::Varying, Form::Counting]);
        for instance in primitives(ty).filter(|instance| instance.operands == [ty, ty]) {
            kernel.apply(&instance, ["a", "a"]);
            for constant in ty.constants().map(|bits| format!("{bits:#x}")) {
                kernel.apply(&instance, ["a", &constant]);
                if !instance.op.row().commutative {
                    kernel.apply(&instance, [&constant, "a"]);
                }
                if ty == Ty::Int(32) {
                    kernel.apply(&instance, ["b", &constant]);
                }
            }
        }
        kernel.compare(32);
    }
}

#[test]
fn expansions_agree() {
    for ty in TYPES {
        let mut kernel = Kernel::new(ty, [Form::Varying, Form::Rotated]);
        let lacks_type = |op| ty == Ty::Float(64) && (Op::Exp..=Op::Atan2).contains(op);
        for &op in Op::ALL.iter().filter(|op| !op.is_primitive() && !lacks_type(*op)) {
            let is_plain = |each: &&Instance| each.operands.iter().all(|&operand| operand == ty);
            for instance in instances(op, ty).iter().filter(is_plain) {
                kernel.apply(instance, ["a", "b", "c"]);
            }
        }
        kernel.compare(32);
    }
}

/// The rows with these semantics whose combining function takes `ty`, and their opcodes.
fn combining(ty: Ty, function: fn(Semantics) -> Option<Op>) -> impl Iterator<Item = String> {
    let takes = move |op: &&Op| {
        function(op.row().semantics).is_some_and(|function| !instances(function, ty).is_empty())
    };
    Op::ALL.iter().filter(takes).map(|op| {
        assert!(matches!(op.row().spirv, Spirv::Core(_)));
        format!("Op{op}")
    })
}

fn check_subgroups(size: u32, types: impl IntoIterator<Item = Ty>, forms: &[&str]) {
    let function =
        |semantics| if let Semantics::Subgroup(op) = semantics { Some(op) } else { None };
    for ty in types {
        let mut kernel = Kernel::new(ty, [Form::Varying, Form::Uniform]).divergent();
        for x in forms.iter().map(|name| format!("%{name}_{ty}")) {
            for opcode in combining(ty, function) {
                for order in ["Reduce", "InclusiveScan", "ExclusiveScan"] {
                    kernel.keep(ty, format!("{opcode} %{ty} %u32_3 {order} {x}"));
                }
                kernel.keep(ty, format!("{opcode} %{ty} %u32_3 ClusteredReduce {x} %u32_2"));
            }
            for source in ["%group", "%scrambled", "%u32_1"] {
                kernel.keep(ty, format!("OpGroupNonUniformShuffle %{ty} %u32_3 {x} {source}"));
            }
        }
        kernel.compare(size);
    }
}

#[test]
fn subgroup_operations_agree_at_every_type() {
    check_subgroups(16, TYPES, &["a", "b"]);
}

#[test]
fn subgroup_operations_agree_at_the_least_and_greatest_sizes() {
    check_subgroups(4, [Ty::Bool, Ty::Int(32), Ty::Float(32)], &["a"]);
    check_subgroups(128, [Ty::Bool, Ty::Float(32)], &["a"]);
}

#[test]
fn atomics_agree() {
    let function = |semantics| if let Semantics::Atomic(op) = semantics { Some(op) } else { None };
    for ty in TYPES.into_iter().filter(|&ty| ty.bits() >= 16) {
        let mut kernel = Kernel::new(ty, [Form::Varying, Form::Rotated]);
        for cell in kernel.add_cells() {
            let (start, b) = (format!("%{ty} {cell} %u32_1 %u32_0"), format!("%b_{ty}"));
            let opcodes = combining(ty, function).chain(["OpAtomicExchange".into()]);
            let swap = format!("OpAtomicCompareExchange {start} %u32_0 %c_{ty} {b}");
            let swap = matches!(ty, Ty::Int(_)).then_some(swap);
            for atomic in opcodes.map(|opcode| format!("{opcode} {start} {b}")).chain(swap) {
                kernel.add(&format!("OpAtomicStore {cell} %u32_1 %u32_0 %a_{ty}"));
                kernel.keep(ty, atomic);
                kernel.keep(ty, format!("OpAtomicLoad {start}"));
            }
        }
        kernel.compare(32);
    }
}
