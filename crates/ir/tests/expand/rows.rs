//! Every row that expands, at every type that its signature allows.

use std::collections::HashMap;

use spirula_ir::op::{Class, Extent, Pattern, Signature};
use spirula_ir::{Module, Op, Scalar};
use spirula_spirv::{Decoration, ExecutionMode};

use crate::formula::{Example, example, operations};
use crate::samples::WIDTHS;

/// Walks through every sequence of choices, like an odometer.
#[derive(Default)]
struct Choices {
    /// For each choice so far, the option taken and how many there are.
    path: Vec<(usize, usize)>,
    depth: usize,
    letters: HashMap<char, u32>,
}

impl Choices {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        if self.depth == self.path.len() {
            self.path.push((0, options.len()));
        }
        self.depth += 1;
        options[self.path[self.depth - 1].0]
    }

    fn advance(&mut self) -> bool {
        (self.depth, self.letters) = (0, HashMap::new());
        while self.path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        self.path.last_mut().map(|(taken, _)| *taken += 1).is_some()
    }

    fn extent(&mut self, extent: Extent, options: &[u32]) -> u32 {
        match extent {
            Extent::Is(value) => value,
            Extent::Variable(letter) if self.letters.contains_key(&letter) => self.letters[&letter],
            Extent::Variable(letter) => {
                let value = self.pick(options);
                *self.letters.entry(letter).or_insert(value)
            }
            Extent::Any => self.pick(options),
        }
    }

    fn spell(&mut self, pattern: Pattern, result: &str) -> String {
        match pattern {
            Pattern::Number { class, bits, count } => {
                let letter = self.pick(match class {
                    Class::Bool => &['b'][..],
                    Class::Int => &['u', 'i'],
                    Class::Float | Class::AnyFloat => &['f'],
                    Class::Numeric => &['u', 'i', 'f'],
                    Class::Any => &['u', 'i', 'f', 'b'],
                });
                let scalar = match letter {
                    'b' => "bool".into(),
                    _ => format!(
                        "{letter}{}",
                        self.extent(bits, &WIDTHS[usize::from(letter == 'f')..])
                    ),
                };
                let of_matrix = matches!(count, Extent::Variable(letter) if letter != 'N');
                // Here 0 stands for a scalar, which is not the same as a vector of one.
                match self.extent(count, if of_matrix { &[2, 3, 4] } else { &[0, 1, 2, 3, 4] }) {
                    _ if count == Extent::Is(1) => scalar,
                    0 => scalar,
                    count => format!("{scalar}x{count}"),
                }
            }
            Pattern::Matrix { rows, columns } => {
                let [rows, columns] = [rows, columns].map(|extent| self.extent(extent, &[2, 3, 4]));
                format!("f{}x{rows}x{columns}", self.extent(Extent::Variable('W'), &WIDTHS[1..]))
            }
            Pattern::Pair(first, second) => {
                format!("{},{}", self.spell(*first, result), self.spell(*second, result))
            }
            Pattern::Pointer(pointee) => format!("&{}", self.spell(*pointee, result)),
            Pattern::Optional(_) => self.pick(&["", "u32=4"]).into(),
            Pattern::Result => result.into(),
            Pattern::Void => "void".into(),
        }
    }
}

fn examples_of(op: Op) -> Vec<Example> {
    let Signature::Patterns { operands, result } = op.row().signature else {
        let others = [
            example(Op::InBoundsAccessChain, "&f32x2 i32 -> &f32"),
            example(Op::InBoundsPtrAccessChain, "*f32x2 i64 u32 -> *f32"),
            example(Op::CopyMemory, "&f32[3] &f32[3] -> void"),
        ];
        let all = crate::composites::cases().into_iter().map(|case| case.0).chain(others);
        return all.filter(|example| example.op == op).collect();
    };
    let (mut choices, mut examples) = (Choices::default(), Vec::new());
    while examples.is_empty() || choices.advance() {
        let result = choices.spell(result, "");
        let mut operands: Vec<_> =
            operands.iter().map(|&operand| choices.spell(operand, &result)).collect();
        let name = op.to_string();
        if name.starts_with("GroupNonUniform") && operands[0] != "bool" {
            operands[0] += "=3";
        } else if name.starts_with("Atomic") {
            operands[1] += "=1";
            operands[2] += "=0";
        }
        let literals = match op {
            Op::GroupNonUniformBallotBitCount => vec![choices.pick(&[0, 1, 2])],
            _ if (Op::SDot..=Op::SUDotAccSat).contains(&op) && !operands[0].contains('x') => {
                vec![0]
            }
            _ => Vec::new(),
        };
        let subgroup_size = if name.contains("Subgroup") || name.contains("Ballot") {
            choices.pick(&[4, 32, 128])
        } else {
            32
        };
        let example = example(op, &format!("{} -> {result}", operands.join(" ")));
        examples.push(Example { subgroup_size, literals, ..example });
    }
    examples
}

/// Rules of SPIR-V that only the expansion checks.
fn is_invalid(example: &Example) -> bool {
    let approximations = Op::Exp..=Op::Atan2;
    let atomic_vector =
        example.op.to_string().starts_with("Atomic") && example.result.contains('x');
    (approximations.contains(&example.op) && example.result.starts_with("f64"))
        || (atomic_vector && !example.result.starts_with("f16"))
}

fn assert_primitive(module: &Module, example: &Example) {
    module.verify().unwrap_or_else(|error| panic!("{example:?}: {error}"));
    let (types, function) = (&module.context.types, module.functions.values().next().unwrap());
    for (operation, result) in operations(module) {
        let Some(result) = result.map(|local| function.locals.types[local]) else { continue };
        let first = operation
            .arguments
            .first()
            .map(|&value| function.locals.type_of(&module.context, value));
        let is_single = |ty| types.scalar(types.component(ty)) == Some(Scalar::F32);
        let primitive_form = match operation.op {
            Op::FConvert => is_single(result) != is_single(first.unwrap()),
            Op::Bitcast => types.part_count(result) == types.part_count(first.unwrap()),
            Op::CompositeConstruct => {
                types.part_count(result) == Some(operation.arguments.len() as u32)
            }
            op if op.to_string().starts_with("Atomic") => types.scalar(result).is_some(),
            op => op.is_primitive(),
        };
        assert!(
            primitive_form && operation.decorations.is_empty(),
            "{example:?} gives {operation:?}"
        );
    }
}

fn with_every_control(example: &Example) -> Example {
    let modes = [ExecutionMode::RoundingModeRTZ, ExecutionMode::DenormFlushToZero];
    let controls = modes.into_iter().flat_map(|mode| [16, 32, 64].map(|width| (mode, width)));
    let decorated = example.clone().decorated(Decoration::NoContraction, &[]);
    controls.fold(decorated, |example, (mode, width)| example.mode(mode, width))
}

#[test]
fn every_expansion_is_well_typed_and_primitive() {
    for &op in Op::ALL.iter().filter(|op| !op.is_primitive() || op.row().other_forms.is_some()) {
        let mut examples = examples_of(op);
        examples.retain(|example| example.module().verify().is_ok());
        assert!(!examples.is_empty(), "{op} needs a valid example");
        for plain in examples {
            let has_floats =
                plain.operands.iter().chain([&plain.result]).any(|ty| ty.contains('f'));
            for example in has_floats.then(|| with_every_control(&plain)).into_iter().chain([plain])
            {
                match example.expand() {
                    Ok(module) => assert_primitive(&module, &example),
                    Err(error) => assert!(is_invalid(&example), "{example:?}: {error}"),
                }
            }
        }
    }
}
