//! Expands one operation, and evaluates the primitives that come of it.

use std::collections::HashMap;

use spirula_base::{FloatFormat, Result};
use spirula_ir::expand::to_primitives;
use spirula_ir::op::Formats;
use spirula_ir::*;
use spirula_spirv::{AddressingModel, Decoration, ExecutionMode, MemoryModel, StorageClass};

/// One operation on a function's parameters. Types are spelt as [`parse_type`] reads them.
#[derive(Clone, Debug)]
pub struct Example {
    pub op: Op,
    /// A type, or `type=bits` for a constant.
    pub operands: Vec<String>,
    pub result: String,
    pub literals: Vec<u32>,
    pub decorations: Vec<Decorated>,
    pub modes: Vec<Mode>,
    pub subgroup_size: u32,
}

/// `signature` reads `f32x2 u32 -> f32`.
pub fn example(op: Op, signature: &str) -> Example {
    let (operands, result) = signature.split_once("->").unwrap();
    Example {
        op,
        operands: operands.split_whitespace().map(String::from).collect(),
        result: result.trim().into(),
        literals: Vec::new(),
        decorations: Vec::new(),
        modes: Vec::new(),
        subgroup_size: 32,
    }
}

/// `bool`, `u8`, `i64` or a float format; `Tx3` for a vector or a matrix, `T[2]` for an array and
/// `T[2:16]` for one with a stride; `A,B` for a struct; `&T` and `*T` for logical and physical pointers.
pub fn parse_type(types: &mut Types, text: &str) -> TypeId {
    let size = |count: &str| Size::Fixed(count.parse().unwrap());
    let mut part = |text| parse_type(types, text);
    let ty = if let Some(pointee) = text.strip_prefix(['&', '*']) {
        let physical = text.starts_with('*');
        let class =
            if physical { StorageClass::PhysicalStorageBuffer } else { StorageClass::Workgroup };
        Type::Pointer { class, pointee: part(pointee), stride: physical.then_some(12) }
    } else if text.contains(',') {
        let member =
            |ty| Member { name: None, ty, offset: None, matrix: None, decorations: Vec::new() };
        let members = text.split(',').map(part).map(member).collect();
        Type::Struct(types.structs.push(Struct { members, ..Struct::default() }))
    } else if let Some((element, count)) = text.trim_end_matches(']').rsplit_once('[') {
        let (count, stride) = count.split_once(':').unwrap_or((count, ""));
        Type::Array {
            element: part(element),
            count: Some(size(count)),
            stride: stride.parse().ok(),
        }
    } else if let Some((element, count)) = text.rsplit_once('x').filter(|_| text != "mxint8") {
        match element.contains('x') {
            true => Type::Matrix { column: part(element), count: size(count) },
            false => Type::Vector { element: part(element), count: size(count) },
        }
    } else if let Some(bits) = text.strip_prefix(['i', 'u']).filter(|_| text != "ue8m0") {
        Type::Int { bits: bits.parse().unwrap(), signed: text.starts_with('i') }
    } else if let Some(format) = FloatFormat::ALL.into_iter().find(|f| f.to_string() == text) {
        Type::Float(format)
    } else if text == "bool" {
        Type::Bool
    } else {
        assert_eq!(text, "void");
        Type::Void
    };
    types.intern(ty)
}

impl Example {
    pub fn literals(self, literals: &[u32]) -> Self {
        Self { literals: literals.into(), ..self }
    }

    pub fn decorated(mut self, decoration: Decoration, literals: &[u32]) -> Self {
        self.decorations.push(Decorated { decoration, literals: literals.into() });
        self
    }

    pub fn mode(mut self, mode: ExecutionMode, width: u32) -> Self {
        self.modes.push(Mode { mode, operands: vec![OpaqueOperand::Literal(width)] });
        self
    }

    /// A module whose one function returns the operation's result.
    pub fn module(&self) -> Module {
        let (mut context, mut locals) = (Context::default(), Locals::default());
        let result = parse_type(&mut context.types, &self.result);
        let operands = self.operands.iter().map(|operand| {
            let (ty, bits) = operand.split_once('=').unwrap_or((operand, ""));
            let ty = parse_type(&mut context.types, ty);
            match bits.parse() {
                Ok(bits) => Value::Constant(context.constant(ty, bits)),
                Err(_) => Value::Local(locals.types.push(ty)),
            }
        });
        let operands: Vec<_> = operands.collect();
        let mut operation = Operation::new(self.op, &operands, &self.literals);
        operation.decorations = self.decorations.clone();
        let results = if self.result == "void" { &[][..] } else { &[result] };
        let body = Builder::new(&mut context, &mut locals).region(|builder| {
            Exit::Return(builder.add(Kind::Operation(operation), results).first().copied())
        });
        let parameters = operands.iter().filter_map(|operand| operand.local()).collect();
        Module {
            context,
            functions: [Function { name: None, parameters, result, locals, body }]
                .into_iter()
                .collect(),
            entry_points: Vec::new(),
            version: (1, 6),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing_model: AddressingModel::PhysicalStorageBuffer64,
            memory_model: MemoryModel::GLSL450,
        }
    }

    pub fn expand(&self) -> Result<Module> {
        let mut module = self.module();
        let function = module.functions.ids().next().unwrap();
        let entry = EntryPoint {
            name: "main".into(),
            function,
            workgroup_size: None,
            modes: self.modes.clone(),
        };
        to_primitives(&mut module, &entry, [5, 7, 9], self.subgroup_size)?;
        Ok(module)
    }

    pub fn formula(&self) -> Formula {
        Formula::new(self.expand().unwrap())
    }
}

/// The operations of an example's module.
pub fn operations(module: &Module) -> impl Iterator<Item = (&Operation, Option<Local>)> {
    let instructions = module.functions.values().flat_map(|function| &function.body.instructions);
    instructions.map(|instruction| match &instruction.kind {
        Kind::Operation(operation) => (operation, instruction.results.first().copied()),
        other => panic!("an expansion gave {other:?}"),
    })
}

/// Primitives on scalar slots, of which the parameters are the first.
#[derive(Default)]
pub struct Formula {
    slots: Vec<u64>,
    steps: Vec<(Op, Formats, [usize; 3], usize)>,
    /// The types of the scalars in the parameters, and then in the result.
    scalars: Vec<Scalar>,
    result: Vec<usize>,
}

impl Formula {
    fn new(module: Module) -> Self {
        let (context, function) = (&module.context, module.functions.values().next().unwrap());
        let layouts = Layouts::new(&context.types);
        let scalars = |ty| layouts.scalars(ty).into_iter().map(|(_, scalar)| scalar);
        let type_of = |value| function.locals.type_of(context, value);
        let (mut this, mut places) = (Self::default(), HashMap::new());
        for &parameter in &function.parameters {
            let scalars = scalars(function.locals.types[parameter]);
            this.scalars.extend(scalars.clone());
            places
                .insert(Value::Local(parameter), scalars.map(|_| this.slot(0)).collect::<Vec<_>>());
        }
        for (id, constant) in context.constants.iter() {
            let count = layouts.scalar_count(constant.ty) as usize;
            let place = |part: &ConstantId| places[&Value::Constant(*part)].clone();
            let place = match &constant.kind {
                ConstantKind::Scalar(bits) => vec![this.slot(*bits)],
                ConstantKind::Composite(parts) => parts.iter().flat_map(place).collect(),
                ConstantKind::Splat(part) => place(part).repeat(count),
                other => panic!("an expansion gave {other:?}"),
            };
            places.insert(Value::Constant(id), place);
        }
        for (operation, result) in operations(&module) {
            let result = Value::Local(result.unwrap());
            let arguments: Vec<_> =
                operation.arguments.iter().map(|value| &places[value][..]).collect();
            let first = type_of(operation.arguments[0]);
            let place = match operation.op {
                Op::CompositeConstruct => arguments.concat(),
                Op::CompositeExtract => {
                    let size = |index| scalars(context.types.part(first, index).unwrap()).count();
                    let start: usize = (0..operation.literals[0]).map(size).sum();
                    arguments[0][start..][..size(operation.literals[0])].to_vec()
                }
                op => {
                    let operand = scalars(first).next().unwrap();
                    let formats =
                        scalars(type_of(result)).map(|result| Formats { result, operand });
                    formats
                        .enumerate()
                        .map(|(at, formats)| this.step(op, formats, &arguments, at))
                        .collect()
                }
            };
            places.insert(result, place);
        }
        this.scalars.extend(scalars(function.result));
        Self { result: places[&function.body.exit.operands()[0]].clone(), ..this }
    }

    fn slot(&mut self, bits: u64) -> usize {
        self.slots.push(bits);
        self.slots.len() - 1
    }

    fn step(
        &mut self,
        op: Op,
        formats: Formats,
        arguments: &[&[usize]],
        component: usize,
    ) -> usize {
        let operand = |index| {
            arguments.get(index).map_or(0, |slots: &&[usize]| slots[component % slots.len()])
        };
        let result = self.slot(0);
        self.steps.push((op, formats, std::array::from_fn(operand), result));
        result
    }

    /// How many primitives compute one result.
    pub fn cost(&self) -> usize {
        self.steps.iter().filter(|step| step.0 != Op::Bitcast).count()
    }

    /// The scalars of the result, from those of the parameters, whose surplus bits are dropped.
    pub fn bits(&mut self, parameters: &[u64]) -> Vec<u64> {
        assert_eq!(parameters.len() + self.result.len(), self.scalars.len());
        for ((slot, bits), scalar) in self.slots.iter_mut().zip(parameters).zip(&self.scalars) {
            *slot = bits & scalar.mask();
        }
        for &(op, formats, operands, result) in &self.steps {
            self.slots[result] =
                op.evaluate(formats, operands.map(|slot| self.slots[slot])).unwrap();
        }
        self.result.iter().map(|&slot| self.slots[slot]).collect()
    }

    /// As [`Self::bits`], on numbers. Integers are signed, and true is 1.
    pub fn numbers(&mut self, parameters: &[f64]) -> Vec<f64> {
        let encode = |(&number, &scalar): (&f64, &Scalar)| match scalar {
            Scalar::Float(format) => format.encode(number),
            _ => number as i64 as u64,
        };
        let decode = |(bits, &scalar): (u64, &Scalar)| match scalar {
            Scalar::Float(format) => format.decode(bits),
            Scalar::Bool => bits as f64,
            Scalar::Int(_) => scalar.signed(bits) as f64,
        };
        let results =
            self.bits(&parameters.iter().zip(&self.scalars).map(encode).collect::<Vec<_>>());
        results.into_iter().zip(&self.scalars[parameters.len()..]).map(decode).collect()
    }

    pub fn number(&mut self, parameters: &[f64]) -> f64 {
        self.numbers(parameters)[0]
    }
}

/// An operation whose operands and result are all scalars of one type.
pub fn uniform(op: Op, ty: impl std::fmt::Display, operands: usize) -> Example {
    example(op, &format!("{} -> {ty}", format!("{ty} ").repeat(operands)))
}
