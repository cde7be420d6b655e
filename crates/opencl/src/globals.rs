//! Gives each global a memory, and works out the constants that are made of their addresses.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Limit, Result, limit};
use spirula_ir::expand::Site;
use spirula_ir::{
    Constant, ConstantId, ConstantKind, Context, Function, GlobalId, Item, Op, Opaque,
    OpaqueOperand, Operation, Reach, Scalar, Value,
};
use spirula_passes::rewrite::prepend;
use spirula_passes::tree::for_each_operand;
use spirula_spirv::{BuiltIn, Decoration, Opcode, StorageClass};

use crate::memory::access::Manner;
use crate::memory::{Memory, Space, pointers_in};
use crate::operands::{Instance, conform};
use crate::{Lowering, inputs, spell};

const PROGRAM_SCOPE_BYTES: Limit = limit(1 << 28, "bytes of variables at program scope");

struct Resolver<'a, 'e> {
    lowering: &'a mut Lowering,
    site: Site<'e>,
    /// What stands for each global, and for each constant that has one in it.
    known: FxHashMap<Value, Value>,
    program_scope_bytes: u64,
}

pub fn give_addresses(
    lowering: &mut Lowering,
    context: &mut Context,
    function: &mut Function,
) -> Result<()> {
    let mut reach = Reach::new(context);
    reach.add_function(function)?;
    let items: Vec<_> = reach.items().collect();
    let known = prepend(context, function, &lowering.target(), |site| {
        let mut resolver =
            Resolver { lowering, site, known: FxHashMap::default(), program_scope_bytes: 0 };
        for (item, location) in items {
            site.builder().location = location;
            let added = match item {
                Item::Global(global) => resolver.global(global),
                Item::Constant(constant) => resolver.constant(constant),
                Item::Type(_) => Ok(()),
            };
            added.map_err(|error| site.builder().context.locate(error, location))?;
        }
        Ok(resolver.known)
    })?;
    for_each_operand(&mut function.body, |value| {
        *value = known.get(value).copied().unwrap_or(*value)
    });
    Ok(())
}

impl Resolver<'_, '_> {
    fn resolved(&self, constant: ConstantId) -> ConstantId {
        self.known.get(&Value::Constant(constant)).and_then(|it| it.constant()).unwrap_or(constant)
    }

    fn global(&mut self, id: GlobalId) -> Result<()> {
        let site = self.site;
        let global = site.builder().context.globals[id].clone();
        let (class, ty) = site.builder().context.contents(id);
        let decoration = |wanted| global.decorations.iter().find(|it| it.decoration == wanted);
        let built_in = decoration(Decoration::BuiltIn).and_then(|it| it.literals.first());
        let space = match class {
            _ if built_in.is_some() => Space::Private,
            StorageClass::Workgroup => Space::Local,
            StorageClass::UniformConstant => Space::Constant,
            StorageClass::CrossWorkgroup if decoration(Decoration::Constant).is_some() => {
                Space::Constant
            }
            StorageClass::CrossWorkgroup => Space::Global,
            StorageClass::Private => Space::Private,
            _ => return Err(Error::unsupported(format!("{class} variables are not supported"))),
        };
        let (size, initializer) =
            (self.lowering.layout.size(ty), global.initializer.map(|it| self.resolved(it)));
        let mut memory = Memory::new(site, space, global.name.clone(), Some(ty), size);
        if matches!(space, Space::Global | Space::Constant) {
            self.program_scope_bytes = self.program_scope_bytes.saturating_add(size);
            PROGRAM_SCOPE_BYTES.check(self.program_scope_bytes)?;
            memory.contents = vec![0; size as usize];
            initializer.map_or(Ok(()), |it| self.write(it, &mut memory.contents))?;
        } else if space == Space::Local && initializer.is_some() {
            memory.contents = vec![0];
        }
        let pointer = self.lowering.memories.add(site, memory)?;
        let value = match built_in {
            Some(&built_in) => Some(inputs::read(site, BuiltIn(built_in), ty)?),
            None => initializer.map(|it| site.expr(Value::Constant(it))),
        };
        if let (Space::Private, Some(value)) = (space, value) {
            self.lowering.layout.store(pointer, value, Manner::default());
        }
        self.known.insert(Value::Global(id), pointer.value);
        Ok(())
    }

    fn write(&mut self, constant: ConstantId, bytes: &mut [u8]) -> Result<()> {
        let Constant { ty, kind } = self.site.builder().context.constants[constant].clone();
        let parts = match kind {
            ConstantKind::Scalar(bits) => {
                self.expose(constant);
                let size = self.lowering.layout.size(ty) as usize;
                bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                return Ok(());
            }
            _ if self.lowering.layout.size(ty) == 0 => return Ok(()),
            ConstantKind::Null | ConstantKind::Undef => return Ok(()),
            ConstantKind::Composite(parts) => parts,
            ConstantKind::Splat(part) => {
                vec![part; self.site.types().part_count(ty).unwrap_or(0) as usize]
            }
            _ => return Err(Error::unsupported("this initializer is not supported")),
        };
        (0..).zip(parts).try_for_each(|(index, constant)| {
            let part = self.lowering.layout.part(&self.site.types(), ty, index);
            self.write(constant, &mut bytes[part.map_or(0, |part| part.offset) as usize..])
        })
    }

    fn expose(&mut self, constant: ConstantId) {
        let memories = &mut self.lowering.memories;
        for address in pointers_in(self.site.builder().context, constant) {
            memories.at(address).into_iter().for_each(|(id, _)| memories.0[id].is_exposed = true);
        }
    }

    fn constant(&mut self, id: ConstantId) -> Result<()> {
        let Constant { ty, mut kind } = self.site.builder().context.constants[id].clone();
        let value = match &mut kind {
            ConstantKind::Opaque(opaque) => self.opaque(opaque, id)?,
            ConstantKind::Operation { op, arguments, literals } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|&it| Value::Constant(self.resolved(it))).collect();
                let operation = Operation::new(*op, &arguments, literals);
                self.site.builder().context.evaluate(&operation, ty).map(Value::Constant)
            }
            ConstantKind::Composite(parts) => {
                parts.iter_mut().for_each(|part| *part = self.resolved(*part));
                Some(Value::Constant(self.site.builder().context.constants.intern(ty, kind)))
            }
            _ => None,
        };
        self.known.extend(value.map(|value| (Value::Constant(id), value)));
        Ok(())
    }

    /// What it cannot work out is left for the engine to refuse.
    fn opaque(&mut self, opaque: &mut Opaque, id: ConstantId) -> Result<Option<Value>> {
        let (site, ty) = (self.site, self.site.builder().context.constants[id].ty);
        for operand in &mut opaque.operands {
            if let OpaqueOperand::Value(value) = operand {
                *value = self.known.get(value).copied().unwrap_or(*value);
            }
        }
        let whole = Instance::new(site, opaque);
        let opcode = match opaque.opcode {
            Opcode::Variable => return Ok(Some(whole.value(0)?.value)),
            Opcode::PoisonKHR => {
                let undefined = site.builder().context.constants.intern(ty, ConstantKind::Undef);
                return Ok(Some(Value::Constant(undefined)));
            }
            Opcode::SpecConstantOp => Opcode(whole.literal(0).unwrap_or(0) as u16),
            _ => return Ok(None),
        };
        let it = Instance { operands: &whole.operands[1..], ..whole };
        let value = match opcode {
            Opcode::PtrCastToGeneric
            | Opcode::GenericCastToPtr
            | Opcode::Bitcast
            | Opcode::ConvertPtrToU
            | Opcode::ConvertUToPtr => {
                let (from, to) = (it.value(0)?.value.constant(), site.types().scalar(ty));
                let Some((from, Scalar::Int(_))) = from.zip(to) else { return Ok(None) };
                if site.types().pointee(ty).is_none() {
                    self.expose(from);
                }
                let bits = site.builder().context.bits(from);
                return Ok(bits.map(|bits| site.constant(ty, bits).value));
            }
            Opcode::Select => {
                site.emit(Op::Select, ty, &[it.value(0)?, it.value(1)?, it.value(2)?], &[])
            }
            _ if spell::is_chain(opcode) => spell::chain(&self.lowering.layout, opcode, it)?,
            _ => return Ok(None),
        };
        Ok(Some(conform(value, ty)?.value).filter(|value| value.constant().is_some()))
    }
}
