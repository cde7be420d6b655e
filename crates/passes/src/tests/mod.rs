//! Runs small kernels before and after each pass, and looks at the shape of what is left.

mod code;
mod control;
mod counter;
mod flatten;
mod random;
mod values;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use spirula_interp::Interpreter;
use spirula_ir::{Descriptor, Function, Instruction, Kind, Op, Operation, Program, Value};
use spirula_runtime::{Address, Buffer, Control, Dispatch, Memory, View};

use crate::*;
use code::{Code, LANES, WORDS};

/// The words that a kernel leaves in its buffer, where word `i` starts as `1000 + i`.
fn results(program: &Program) -> Vec<u32> {
    static INTERPRETER: LazyLock<Interpreter> =
        LazyLock::new(|| Interpreter::new(Some(NonZeroUsize::MIN)).unwrap());
    let bytes: Vec<_> = (1000..1000 + WORDS).flat_map(u32::to_le_bytes).collect();
    let mut buffer = Buffer::copy_of(&bytes).unwrap();
    let descriptor = Descriptor { set: 0, binding: 0 };
    let dispatch = Dispatch {
        base: [0; 3],
        groups: [1; 3],
        push: 5u32.to_le_bytes().into(),
        buffers: vec![(Address::new(1 << 32).unwrap(), Memory::new(&mut buffer).unwrap())],
        views: vec![View { descriptor, element: 0, buffer: 0, offset: 0, range: None }],
    };
    INTERPRETER.load(program.clone()).unwrap().run(&dispatch, &Control::default()).unwrap();
    buffer.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Flattens a kernel, and checks that no single pass changes its results, nor all together.
fn flattened(original: &Program) -> Program {
    type Pass = fn(&mut spirula_ir::Context, &mut Function);
    let passes: [(&str, Pass); 11] = [
        ("private", private::localize),
        ("scalarize", scalarize::scalarize),
        ("unsigned", unsigned::drop_signs),
        ("switches", switches::lower_switches),
        ("promote", |context, function| _ = promote::promote(context, function)),
        ("scopes", |_, function| scopes::dissolve_scopes(function)),
        ("forward", |_, function| forward::forward(function)),
        ("simplify", simplify::simplify),
        ("dead code", |context, function| dead_code::remove_dead_code(context, function)),
        ("unroll", |context, function| _ = unroll::unroll(context, function, &mut 10_000)),
        ("simplify again", simplify::simplify),
    ];
    original.module.verify().unwrap();
    let expected = results(original);
    let mut program = original.clone();
    program.entry = inline::inline(&mut program.module);
    for (name, pass) in passes {
        run(&mut program, name, pass);
        assert_eq!(results(&program), expected, "after {name}");
    }
    let mut program = original.clone();
    flatten(&mut program);
    crate::optimize(&mut program);
    assert_eq!(results(&program), expected, "after all the passes");
    assert_flat(&program);
    program
}

/// Flattens a kernel whose first outputs, lane by lane, must be `expected`.
fn check(expected: &[[u32; LANES as usize]], body: impl FnOnce(&mut Code)) -> Program {
    let program = flattened(&Code::kernel(body));
    assert_eq!(results(&program).as_chunks().0[..expected.len()], *expected);
    program
}

/// Checks what `flatten` promises of every program.
fn assert_flat(program: &Program) {
    let (context, function) = (&program.module.context, entry(program));
    assert_eq!(program.module.functions.len(), 1);
    for Instruction { results, kind, location } in instructions(program) {
        assert_ne!(location.line, 0, "{kind:?} lost its location");
        assert!(!matches!(kind, Kind::Call { .. } | Kind::Switch { .. }));
        let op = if let Kind::Operation(operation) = kind { Some(operation.op) } else { None };
        let type_of = |value| function.locals.type_of(context, value);
        let is_plain = |value| match context.types[type_of(value)] {
            spirula_ir::Type::Int { signed, .. } => !signed,
            _ => context.types.scalar(type_of(value)).is_some(),
        };
        let defined = results.iter().chain(tree::parameters(kind));
        assert!(
            defined.copied().map(Value::Local).all(is_plain)
                || matches!(op, Some(Op::GroupNonUniformBallot | Op::CompositeConstruct))
        );
        assert!(
            kind.operands().all(is_plain)
                || matches!(op, Some(Op::CompositeExtract | Op::DebugPrintf))
        );
        assert!(op != Some(Op::Variable) || kind.operands().count() == 0);
    }
}

fn entry(program: &Program) -> &Function {
    &program.module.functions[program.entry]
}

fn instructions(program: &Program) -> Vec<&Instruction> {
    let mut all = Vec::new();
    entry(program).body.walk(&mut |instruction| all.push(instruction));
    all
}

fn operations(program: &Program, op: Op) -> Vec<&Operation> {
    let all = instructions(program).into_iter().filter_map(|instruction| match &instruction.kind {
        Kind::Operation(operation) if operation.op == op => Some(operation),
        _ => None,
    });
    all.collect()
}

/// The constructs that are left, with what they hold in brackets: `loop(if())`.
fn outline(program: &Program) -> String {
    fn of(region: &spirula_ir::Region) -> String {
        let construct = |Instruction { kind, .. }: &Instruction| {
            let name = match kind {
                Kind::If { .. } => "if",
                Kind::Loop { .. } => "loop",
                Kind::Scope { .. } => "scope",
                _ => return None,
            };
            Some(format!("{name}({})", kind.regions().map(of).collect::<String>()))
        };
        region.instructions.iter().filter_map(construct).collect()
    }
    of(&entry(program).body)
}

fn lanes(value: impl Fn(u32) -> u32) -> [u32; LANES as usize] {
    std::array::from_fn(|lane| value(lane as u32))
}
