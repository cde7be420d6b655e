//! Writes test kernels as a front end would, with everything in variables.

use std::ops::{Deref, DerefMut};

use spirula_base::{IndexVec, Location};
use spirula_ir::*;
use spirula_spirv::{AddressingModel, GroupOperation, MemoryModel, Scope, StorageClass};

/// The invocations of a kernel, which make one subgroup.
pub const LANES: u32 = 8;
/// The length of its buffer.
pub const WORDS: u32 = 8 * LANES;

const LOCATION: Location = Location { source: None, line: 1, column: 1 };

pub struct Code<'a> {
    builder: Builder<'a>,
    functions: &'a mut IndexVec<FunctionId, Function>,
    /// Pointers to a block of words, and to a block of one push constant.
    blocks: [Value; 2],
    pub word: TypeId,
    pub bool: TypeId,
}

impl<'a> Deref for Code<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> DerefMut for Code<'a> {
    fn deref_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

/// A value, or a number that stands for a 32-bit constant.
pub trait Operand: Copy {
    fn value(self, code: &mut Code) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Code) -> Value {
        self
    }
}

impl Operand for u32 {
    fn value(self, code: &mut Code) -> Value {
        code.u32(self)
    }
}

pub fn go_on() -> Exit {
    Exit::Yield(Values::new())
}

pub fn leave(label: Label) -> Exit {
    Exit::Break(label, Values::new())
}

/// A global of this type. A buffer is at binding 0.
pub fn global(context: &mut Context, class: StorageClass, ty: TypeId) -> GlobalId {
    let descriptor = Descriptor { set: 0, binding: 0 };
    context.globals.push(Global {
        name: None,
        ty: context.types.pointer(class, ty),
        initializer: None,
        descriptor: (class == StorageClass::StorageBuffer).then_some(descriptor),
        decorations: Vec::new(),
        location: LOCATION,
    })
}

/// A global block with one member.
pub fn block(
    context: &mut Context,
    class: StorageClass,
    ty: TypeId,
    matrix: Option<MatrixLayout>,
) -> Value {
    let members = vec![Member { name: None, ty, offset: Some(0), matrix, decorations: Vec::new() }];
    let id = context.types.structs.push(Struct { name: None, members, block: true });
    let ty = context.types.intern(Type::Struct(id));
    Value::Global(global(context, class, ty))
}

impl<'a> Code<'a> {
    pub fn kernel(body: impl FnOnce(&mut Code)) -> Program {
        let (mut context, mut functions) = (Context::default(), IndexVec::default());
        let (word, void) = (context.types.of(Scalar::I32), context.types.intern(Type::Void));
        let words =
            context.types.intern(Type::Array { element: word, count: None, stride: Some(4) });
        let blocks = [(StorageClass::StorageBuffer, words), (StorageClass::PushConstant, word)]
            .map(|(class, ty)| block(&mut context, class, ty, None));
        let mut locals = Locals::default();
        let mut code = Code::new(&mut context, &mut locals, &mut functions, blocks);
        let body = code.nested(|code| {
            body(code);
            Exit::Return(None)
        });
        let entry = Function { name: None, parameters: Vec::new(), result: void, locals, body };
        let entry = functions.push(entry);
        let workgroup_size = [LANES, 1, 1];
        let module = Module {
            context,
            functions,
            entry_points: vec![EntryPoint {
                name: "main".into(),
                function: entry,
                workgroup_size: Some(workgroup_size.map(Size::Fixed)),
                modes: Vec::new(),
            }],
            version: (1, 6),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing_model: AddressingModel::PhysicalStorageBuffer64,
            memory_model: MemoryModel::GLSL450,
        };
        Program { module, entry, workgroup_size, subgroup_size: LANES }
    }

    fn new(
        context: &'a mut Context,
        locals: &'a mut Locals,
        functions: &'a mut IndexVec<FunctionId, Function>,
        blocks: [Value; 2],
    ) -> Self {
        let [word, bool] = [Scalar::I32, Scalar::Bool].map(|scalar| context.types.of(scalar));
        let mut builder = Builder::new(context, locals);
        builder.location = LOCATION;
        Self { builder, functions, blocks, word, bool }
    }

    /// Defines a function from a word to a word.
    pub fn function(&mut self, body: impl FnOnce(&mut Code, Value) -> Exit) -> FunctionId {
        let mut locals = Locals::default();
        let parameter = locals.types.push(self.word);
        let mut code = Code::new(self.builder.context, &mut locals, self.functions, self.blocks);
        let body = code.nested(|code| body(code, Value::Local(parameter)));
        let parameters = vec![parameter];
        self.functions.push(Function { name: None, parameters, result: self.word, locals, body })
    }

    pub fn call(&mut self, function: FunctionId, argument: Value) -> Value {
        let (call, word) = (Kind::Call { function, arguments: [argument][..].into() }, self.word);
        self.add(call, &[word])[0]
    }

    pub fn nested(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> Region {
        let outer = self.open_region();
        let exit = body(self);
        self.close_region(outer, exit)
    }

    pub fn lane(&mut self) -> Value {
        self.builder.op(Op::LocalInvocationIndex, self.word, &[])
    }

    /// The push constant, which is 5.
    pub fn five(&mut self) -> Value {
        let pointer = self.at(self.blocks[1], &[0]);
        self.load(pointer)
    }

    /// The sum over the invocations that are together here.
    pub fn together(&mut self, value: impl Operand) -> Value {
        let arguments = [self.u32(Scope::Subgroup.0), value.value(self)];
        let sum = Operation::new(Op::GroupNonUniformIAdd, &arguments, &[GroupOperation::Reduce.0]);
        self.builder.operation(sum, self.word)
    }

    pub fn math(&mut self, op: Op, a: impl Operand, b: impl Operand) -> Value {
        let (a, b) = (a.value(self), b.value(self));
        self.builder.op(op, self.type_of(a), &[a, b])
    }

    pub fn test(&mut self, op: Op, a: impl Operand, b: impl Operand) -> Value {
        let (a, b) = (a.value(self), b.value(self));
        self.builder.op(op, self.bool, &[a, b])
    }

    pub fn lane_is_below(&mut self, bound: impl Operand) -> Value {
        let lane = self.lane();
        self.test(Op::ULessThan, lane, bound)
    }

    pub fn array(&mut self, count: u32) -> TypeId {
        let (element, count) = (self.word, Some(Size::Fixed(count)));
        self.context.types.intern(Type::Array { element, count, stride: None })
    }

    pub fn variable(&mut self, ty: TypeId) -> Value {
        let pointer = self.context.types.pointer(StorageClass::Function, ty);
        self.op(Op::Variable, pointer, &[])
    }

    pub fn at(&mut self, base: Value, indices: &[impl Operand]) -> Value {
        let (class, mut ty) = self.context.types.pointee(self.type_of(base)).unwrap();
        let mut arguments = vec![base];
        for index in indices {
            arguments.push(index.value(self));
            ty = self.context.types.part(ty, 0).unwrap();
        }
        let pointer = self.context.types.pointer(class, ty);
        self.op(Op::AccessChain, pointer, &arguments)
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        let (_, ty) = self.context.types.pointee(self.type_of(pointer)).unwrap();
        self.op(Op::Load, ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: impl Operand) {
        let value = value.value(self);
        self.effect(Op::Store, &[pointer, value]);
    }

    pub fn update(&mut self, pointer: Value, op: Op, operand: impl Operand) {
        let old = self.load(pointer);
        let new = self.math(op, old, operand);
        self.store(pointer, new);
    }

    /// The pointer to this invocation's word in a row of the buffer.
    pub fn slot(&mut self, row: u32) -> Value {
        let lane = self.lane();
        let indices = [self.u32(0), self.math(Op::IAdd, lane, row * LANES)];
        self.at(self.blocks[0], &indices)
    }

    pub fn output(&mut self, row: u32, value: impl Operand) {
        let slot = self.slot(row);
        self.store(slot, value);
    }

    pub fn output_contents(&mut self, row: u32, pointer: Value) {
        let value = self.load(pointer);
        self.output(row, value);
    }

    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> Exit) {
        let then = self.nested(body);
        self.add(Kind::If { condition, then, otherwise: Region::new(go_on()) }, &[]);
    }

    pub fn scope(&mut self, body: impl FnOnce(&mut Self, Label) -> Exit) {
        let label = self.locals.label();
        let body = self.nested(|code| body(code, label));
        self.add(Kind::Scope { label, body }, &[]);
    }

    pub fn repeat(&mut self, hint: Hint, body: impl FnOnce(&mut Self, Label) -> Exit) {
        let label = self.locals.label();
        let body = self.nested(|code| body(code, label));
        let (parameters, initial) = Default::default();
        self.add(Kind::Loop { label, parameters, initial, body, hint }, &[]);
    }

    /// `for (i = 0; i < end; i++)`. The body gets `i`, and the labels of `break` and `continue`.
    pub fn count(
        &mut self,
        end: impl Operand,
        hint: Hint,
        body: impl FnOnce(&mut Self, Value, [Label; 2]),
    ) {
        let counter = self.variable(self.word);
        self.repeat(hint, |code, whole| {
            code.scope(|code, trip| {
                let index = code.load(counter);
                let done = code.test(Op::ULessThanEqual, end, index);
                code.when(done, |_| leave(whole));
                body(code, index, [whole, trip]);
                go_on()
            });
            code.update(counter, Op::IAdd, 1);
            go_on()
        });
    }
}
