//! Appends instructions to the function being built.

use rustc_hash::FxHashSet;
use spirula_base::Location;
use spirula_ir::op::Spirv;
use spirula_ir::{
    self as ir, Decorated, Exit, FunctionId, Instruction, Kind, Label, Locals, Op, Opaque,
    OpaqueOperand, Operation, Region, TypeId, Value,
};
use spirula_spirv::{Capability, Decoration, Opcode};

use super::{Checker, Typed};
use crate::types::{Scalar, Type, encode};
use crate::unit::Span;

/// The function being built.
#[derive(Default)]
pub struct Body {
    pub locals: Locals,
    pub instructions: Vec<Instruction>,
    /// How the region ends, once that is known, and after how many instructions. The rest is dead.
    pub exit: Option<(Exit, usize)>,
    pub result: Option<Type>,
    pub returns: bool,
    /// What a `break` or a `continue` would leave, innermost last.
    pub jumps: Vec<Jump>,
    /// Among a switch's own statements: their variables, which later cases can see too.
    pub hoisted: Option<Vec<Instruction>>,
    pub is_precise: bool,
    pub nonuniform: FxHashSet<Value>,
    pub needs: Needs,
}

pub struct Jump {
    pub label: Label,
    pub is_continue: bool,
    pub uses: usize,
}

/// What a module must have if it has some function. The export works out most capabilities itself.
#[derive(Clone, Default)]
pub struct Needs {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    pub functions: Vec<(FunctionId, Span)>,
}

pub fn ids(values: &[Value]) -> Vec<OpaqueOperand> {
    values.iter().copied().map(OpaqueOperand::Value).collect()
}

impl Checker<'_> {
    pub(super) fn location(&mut self) -> Location {
        if self.last_location.0 != self.here.first {
            let sources = &self.unit.sources;
            let site = sources.outermost(self.unit.tokens[self.here.first as usize].site);
            let file = sources.file_index(site);
            let (line, column) = sources.files[file].position(site.start);
            let source = Some(self.source_ids[file]);
            self.last_location = (self.here.first, Location { source, line, column });
        }
        self.last_location.1
    }

    pub fn need(&mut self, capability: Capability) {
        self.body.needs.capabilities.push(capability);
    }

    pub fn need_extension(&mut self, name: &str) {
        self.body.needs.extensions.push(name.to_owned());
    }

    pub fn need_function(&mut self, function: FunctionId) {
        self.body.needs.functions.push((function, self.here));
    }

    pub(super) fn type_id(&self, value: Value) -> TypeId {
        self.body.locals.type_of(&self.context, value)
    }

    pub(super) fn push(&mut self, kind: Kind, result: Option<TypeId>) -> Option<Value> {
        let (result, location) =
            (result.map(|ty| self.body.locals.types.push(ty)), self.location());
        self.operations += 1;
        self.body.instructions.push(Instruction {
            results: result.into_iter().collect(),
            kind,
            location,
        });
        result.map(Value::Local)
    }

    /// Appends an instruction as it is. With the type `void`, it has no result.
    pub(super) fn add(&mut self, kind: Kind, ty: Type) -> Typed {
        let result = (ty != Type::Void).then(|| self.lower(ty));
        self.push(kind, result).map_or_else(|| self.void(), |value| Typed { ty, value })
    }

    /// Collects what `build` appends into a region of its own.
    pub(super) fn region<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Region, T) {
        let (outer, outer_exit) =
            (std::mem::take(&mut self.body.instructions), self.body.exit.take());
        let result = build(self);
        let mut instructions = std::mem::replace(&mut self.body.instructions, outer);
        let (exit, count) = std::mem::replace(&mut self.body.exit, outer_exit)
            .unwrap_or((Exit::Yield(Default::default()), instructions.len()));
        instructions.truncate(count);
        (Region { instructions, exit }, result)
    }

    /// Appends a region's code, and takes its exit unless that is a yield.
    pub(super) fn inline(&mut self, region: Region) {
        self.body.instructions.extend(region.instructions);
        if !matches!(region.exit, Exit::Yield(_)) {
            self.leave(region.exit);
        }
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        self.body.exit.get_or_insert((exit, self.body.instructions.len()));
    }

    pub fn void(&mut self) -> Typed {
        Typed { ty: Type::Void, ..self.constant(Scalar::Bool, 0) }
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Typed {
        let (ty, id) = (Type::Scalar(scalar), self.lower(Type::Scalar(scalar)));
        Typed { ty, value: Value::Constant(self.context.constant(id, bits)) }
    }

    pub fn uint(&mut self, value: u32) -> Value {
        self.constant(Scalar::UINT, value.into()).value
    }

    /// A small number as a scalar of any kind, in each component of `ty`.
    pub fn number(&mut self, ty: Type, number: u8) -> Typed {
        let scalar = ty.scalar().unwrap_or(Scalar::INT);
        let bits = if let Scalar::Float(format) = scalar {
            encode(format, number.into())
        } else {
            number.into()
        };
        let component = self.constant(scalar, bits);
        self.splat(component, ty)
    }

    /// An integer or a `bool` that is known now.
    pub fn known(&self, typed: Typed) -> Option<i128> {
        let bits = typed.value.bits(&self.context)?;
        match typed.ty {
            Type::Scalar(Scalar::Int(width)) => Some(ir::Scalar::Int(width).signed(bits).into()),
            Type::Scalar(Scalar::Uint(_) | Scalar::Bool) => Some(bits.into()),
            _ => None,
        }
    }

    pub fn op(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Typed {
        self.operation(Operation::new(op, arguments, &[]), ty)
    }

    pub fn operation(&mut self, operation: Operation, ty: Type) -> Typed {
        if ty == Type::Void {
            return self.add(Kind::Operation(operation), ty);
        }
        let id = self.lower(ty);
        Typed { ty, value: self.compute(operation, id) }
    }

    pub fn opaque(&mut self, opcode: Opcode, ty: Type, operands: Vec<OpaqueOperand>) -> Typed {
        self.decorated(opcode, ty, operands, Vec::new())
    }

    pub fn decorated(
        &mut self,
        opcode: Opcode,
        ty: Type,
        operands: Vec<OpaqueOperand>,
        decorations: Vec<Decorated>,
    ) -> Typed {
        self.add(Kind::Opaque(Opaque { opcode, operands, decorations }), ty)
    }

    /// An instruction of an extended set.
    pub fn extended(
        &mut self,
        set: &str,
        number: u32,
        ty: Type,
        rest: Vec<OpaqueOperand>,
    ) -> Typed {
        let start = self.extended_start(set, number);
        self.opaque(Opcode::ExtInst, ty, start.into_iter().chain(rest).collect())
    }

    fn extended_start(&mut self, set: &str, number: u32) -> [OpaqueOperand; 2] {
        let set = self.context.strings.push(set.to_owned());
        [OpaqueOperand::InstructionSet(set), OpaqueOperand::Literal(number)]
    }

    pub fn extract(&mut self, whole: Value, index: u32, ty: Type) -> Typed {
        self.operation(Operation::new(Op::CompositeExtract, &[whole], &[index]), ty)
    }

    /// The two results of an operation that gives a struct.
    pub fn pair(&mut self, op: Op, types: [Type; 2], arguments: &[Value]) -> [Typed; 2] {
        let members = types.map(|ty| ir::Member {
            name: None,
            ty: self.lower(ty),
            offset: None,
            matrix: None,
            decorations: Vec::new(),
        });
        let id = self
            .context
            .types
            .structs
            .push(ir::Struct { members: members.into(), ..Default::default() });
        let id = self.context.types.intern(ir::Type::Struct(id));
        let both = self.compute(Operation::new(op, arguments, &[]), id);
        [0, 1].map(|index| self.extract(both, index, types[index as usize]))
    }

    pub(super) fn compute(&mut self, mut operation: Operation, ty: TypeId) -> Value {
        let is_opaque = self.involves_opaque(&operation, ty);
        if let Some(constant) = self.fold(&operation, ty, is_opaque) {
            // Folding a long vector is as much work as many instructions.
            self.operations += u64::from(self.context.types.part_count(ty).unwrap_or(0) / 8);
            return Value::Constant(constant);
        }
        let nonuniform = &self.body.nonuniform;
        let is_nonuniform = operation.op != Op::Variable
            && operation.arguments.iter().any(|argument| nonuniform.contains(argument));
        if is_nonuniform {
            operation
                .decorations
                .push(Decorated { decoration: Decoration::NonUniform, literals: vec![] });
        }
        let only_moves = matches!(operation.op, Op::Variable | Op::Load);
        let kind = if is_opaque && !only_moves {
            self.as_opaque(operation)
        } else {
            Kind::Operation(operation)
        };
        let value = self.push(kind, Some(ty)).expect("it has a result type");
        self.body.nonuniform.extend(is_nonuniform.then_some(value));
        value
    }

    pub(super) fn involves_opaque(&self, operation: &Operation, result: TypeId) -> bool {
        let mut types = operation.arguments.iter().map(|&it| self.type_id(it)).chain([result]);
        !self.opaque.is_empty()
            && types.any(|ty| {
                self.opaque.contains(&self.context.types.pointee(ty).map_or(ty, |it| it.1))
            })
    }

    fn as_opaque(&mut self, Operation { op, arguments, literals, decorations }: Operation) -> Kind {
        let mut operands = ids(&arguments);
        operands.extend(literals.into_iter().map(OpaqueOperand::Literal));
        let opcode = match op.row().spirv {
            Spirv::Core(opcode) => opcode,
            Spirv::Glsl(instruction) => {
                operands.splice(..0, self.extended_start("GLSL.std.450", instruction.0));
                Opcode::ExtInst
            }
            _ => unreachable!("{op} takes no opaque operands"),
        };
        Kind::Opaque(Opaque { opcode, operands, decorations })
    }
}
