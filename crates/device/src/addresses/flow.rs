//! Finds where the integers that a kernel turns into pointers come from.
//!
//! The analysis ignores control flow, and treats each local variable as one value. So it may see
//! an origin too many, but none too few.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_spirv::{Capability, Id, Instruction, Module, Opcode, StorageClass};

/// Which 64-bit integers and pairs of 32-bit ones may be addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    pub from_push: bool,
    pub from_buffers: bool,
}

/// A set of the bits below: what a value may derive from.
type Origins = u8;
const PUSH_INTEGER: Origins = 1;
const BUFFER_INTEGER: Origins = 2;
const POINTER: Origins = 4;
/// A pointer whose target the types alone do not give.
const ARITHMETIC: Origins = 8;
/// Something as wide as an address, loaded through such a pointer.
const HIDDEN: Origins = 16;

struct Graph<'a> {
    module: &'a Module,
    /// From each id to those whose value may derive from it.
    edges: FxHashMap<Id, Vec<Id>>,
    origins: FxHashMap<Id, Origins>,
    /// The types that hold a physical pointer, and those that hold an integer as wide as one.
    holds: FxHashMap<Id, (bool, bool)>,
}

impl Flow {
    pub fn of(module: &Module) -> Result<Self> {
        let capability = [Capability::PhysicalStorageBufferAddresses.0];
        let mut instructions = module.instructions();
        if !instructions
            .any(|it| it.opcode() == Opcode::Capability && it.operand_words() == capability)
        {
            return Ok(Self::default());
        }
        let mut graph = Graph::new(module);
        module.instructions().for_each(|instruction| graph.mark_origin(instruction));
        module.instructions().try_for_each(|instruction| graph.mark_hidden(instruction))?;
        let mut all = 0;
        for conversion in module.instructions().filter(|&it| graph.makes_pointer(it)) {
            let origins = graph.origins_of(conversion.operand_words()[0]);
            if origins & HIDDEN != 0 {
                return Err(hidden(conversion));
            }
            if origins & (PUSH_INTEGER | BUFFER_INTEGER | POINTER) == 0 {
                return Err(untranslatable(
                    "one that it makes from constants or halves",
                    conversion,
                ));
            }
            all |= origins;
        }
        Ok(Self { from_push: all & PUSH_INTEGER != 0, from_buffers: all & BUFFER_INTEGER != 0 })
    }
}

fn hidden(instruction: Instruction) -> Error {
    untranslatable("one that it loads through a computed pointer", instruction)
}

fn untranslatable(which: &str, instruction: Instruction) -> Error {
    Error::unsupported(format!("the kernel uses an address that a device cannot be given: {which}"))
        .with_note(format!("the instruction is `{instruction}`"))
        .with_help("pass it whole in the push constants or a bound buffer, or use `--engine jit`")
}

impl<'a> Graph<'a> {
    fn new(module: &'a Module) -> Self {
        let (edges, origins, holds) = Default::default();
        let mut graph = Self { module, edges, origins, holds };
        let mut function = 0;
        for instruction in module.instructions() {
            match (instruction.opcode(), instruction.result_id(), instruction.operand_words()) {
                (Opcode::Function, Some(id), _) => function = id,
                (Opcode::ReturnValue, _, &[value]) => graph.link(value, function),
                (Opcode::Store | Opcode::CopyMemory, _, &[target, value, ..])
                    if graph.is_local(target) =>
                {
                    graph.link(value, target);
                }
                (Opcode::TypeForwardPointer, _, &[pointer, _]) => {
                    graph.holds.insert(pointer, (true, false));
                }
                (_, Some(id), _) if instruction.result_type().is_none() => {
                    graph.note_type(id, instruction);
                }
                (_, Some(id), _) => graph.link_operands(id, instruction),
                _ => {}
            }
        }
        graph
    }

    fn note_type(&mut self, id: Id, declaration: Instruction) {
        let is_word = |ty| {
            let ty = self.module.definition(ty);
            ty.is_some_and(|ty| ty.opcode() == Opcode::TypeInt && ty.operand_words()[0] == 32)
        };
        let holds = match (declaration.opcode(), declaration.operand_words()) {
            (Opcode::TypePointer, &[class, _]) => {
                (StorageClass(class) == StorageClass::PhysicalStorageBuffer, false)
            }
            (Opcode::TypeInt, &[bits, _]) => (false, bits == 64),
            (Opcode::TypeVector, &[element, 2]) if is_word(element) => (false, true),
            _ => (declaration.ids().filter_map(|part| self.holds.get(&part)))
                .fold((false, false), |all, part| (all.0 | part.0, all.1 | part.1)),
        };
        self.holds.insert(id, holds);
    }

    fn link_operands(&mut self, result: Id, instruction: Instruction) {
        let words = instruction.operand_words();
        match instruction.opcode() {
            // What comes from a buffer does not derive from where it is.
            Opcode::Load if !self.is_local(words[0]) => {}
            Opcode::AccessChain | Opcode::InBoundsAccessChain | Opcode::PtrAccessChain => {
                self.link(words[0], result);
            }
            Opcode::FunctionCall => {
                self.link(words[0], result);
                let first = self.module.definition(words[0]).map_or(0, |it| it.index() + 1);
                let following = (first..self.module.instructions().len())
                    .map(|index| self.module.instruction(index))
                    .take_while(|it| it.opcode() != Opcode::Label);
                let parameters = following.filter_map(Instruction::result_id);
                parameters.zip(&words[1..]).for_each(|(to, &from)| self.link(from, to));
            }
            // A product is an offset, unless it rounds an address down as `a / 16 * 16` does.
            Opcode::IMul => {
                let module = self.module;
                let quotients = words.iter().filter(|&&factor| {
                    module.definition(factor).is_some_and(|it| it.opcode() == Opcode::UDiv)
                });
                quotients.for_each(|&quotient| self.link(quotient, result));
            }
            Opcode::UMod | Opcode::SMod | Opcode::SRem => {}
            Opcode::Select => words[1..].iter().for_each(|&choice| self.link(choice, result)),
            _ => instruction.ids().for_each(|operand| self.link(operand, result)),
        }
    }

    /// Two pointers into one local variable share what is stored through either.
    fn link(&mut self, from: Id, to: Id) {
        self.edges.entry(from).or_default().push(to);
        if self.is_local(from) && self.is_local(to) {
            self.edges.entry(to).or_default().push(from);
        }
    }

    fn mark_origin(&mut self, instruction: Instruction) {
        if self.makes_pointer(instruction) || instruction.opcode() == Opcode::PtrAccessChain {
            self.spread(instruction.result_id(), POINTER | ARITHMETIC);
        } else if let Some((source, target, (pointer, integer))) = self.read_by(instruction) {
            let integer_origin = match self.class(source) {
                Some(StorageClass::PushConstant) => PUSH_INTEGER,
                _ => BUFFER_INTEGER,
            };
            let origins =
                (Origins::from(pointer) * POINTER) | (Origins::from(integer) * integer_origin);
            self.spread(Some(target), origins);
        }
    }

    fn mark_hidden(&mut self, instruction: Instruction) -> Result<()> {
        if let Some((source, target, (pointer, integer))) = self.read_by(instruction)
            && self.class(source) == Some(StorageClass::PhysicalStorageBuffer)
            && self.origins_of(source) & ARITHMETIC != 0
        {
            if pointer {
                return Err(hidden(instruction));
            }
            self.spread(Some(target), Origins::from(integer) * HIDDEN);
        }
        Ok(())
    }

    /// For a read of the dispatch's memory: its pointer, what gets the value, and what that holds.
    fn read_by(&self, instruction: Instruction) -> Option<(Id, Id, (bool, bool))> {
        let (source, target) = match (instruction.opcode(), instruction.operand_words()) {
            (Opcode::Load, &[source, ..]) => (source, instruction.result_id()?),
            (Opcode::CopyMemory, &[target, source, ..]) => (source, target),
            _ => return None,
        };
        let &holds = self.holds.get(self.pointer_type(source)?.get(1)?)?;
        (!self.is_local(source)).then_some((source, target, holds))
    }

    fn spread(&mut self, start: Option<Id>, origins: Origins) {
        let mut pending = Vec::from_iter(start);
        while let Some(id) = pending.pop() {
            let known = self.origins.entry(id).or_default();
            if *known & origins != origins {
                *known |= origins;
                pending.extend(self.edges.get(&id).into_iter().flatten());
            }
        }
    }

    fn origins_of(&self, id: Id) -> Origins {
        self.origins.get(&id).copied().unwrap_or(0)
    }

    fn makes_pointer(&self, instruction: Instruction) -> bool {
        matches!(instruction.opcode(), Opcode::ConvertUToPtr | Opcode::Bitcast)
            && instruction.result_id().and_then(|id| self.class(id)).is_some()
    }

    fn is_local(&self, value: Id) -> bool {
        use StorageClass as Class;
        matches!(self.class(value), Some(Class::Function | Class::Private | Class::Workgroup))
    }

    fn class(&self, value: Id) -> Option<StorageClass> {
        self.pointer_type(value).map(|words| StorageClass(words[0]))
    }

    /// The storage class and the pointee of a value that is a pointer.
    fn pointer_type(&self, value: Id) -> Option<&'a [u32]> {
        let ty = self.module.definition(self.module.definition(value)?.result_type()?)?;
        (ty.opcode() == Opcode::TypePointer).then(|| ty.operand_words())
    }
}
