//! Checks one operation: its operands against the grammar, its types, and what must be constant.

use spirula_base::{Error, Result};
use spirula_spirv::grammar::{Class, Kind, Slot};
use spirula_spirv::{GroupOperation, Scope, StorageClass};

use super::{Facts, pattern, require};
use crate::op::{Effects, Piece, Semantics, Signature};
use crate::{Context, Op, Operation, Scalar, Type, TypeId, Value};

/// An operation with the types of its arguments and of its result.
pub(super) struct Use<'a> {
    pub context: &'a Context,
    pub facts: &'a Facts,
    pub operation: &'a Operation,
    pub types: &'a [TypeId],
    pub result: Option<TypeId>,
}

impl Use<'_> {
    pub fn check(&self) -> Result<()> {
        let Operation { op, literals, .. } = self.operation;
        let pieces = self.operation.pieces().transpose();
        let pieces = pieces.map_err(|problem| Error::invalid(format!("{op} {problem}")))?;
        let has_room =
            pieces.is_some() || matches!(op, Op::DebugPrintf | Op::Mark | Op::MultiplyTiles);
        require!(has_room || literals.is_empty(), "{op} takes no literals");
        match op.row().signature {
            Signature::Patterns { operands, result } => pattern::check(self, operands, result)?,
            Signature::Structural => self.check_structure()?,
        }
        for (position, &(slot, piece)) in pieces.iter().flatten().enumerate() {
            if let Piece::Argument(argument) = piece {
                self.check_constant_operand(position, slot, argument)?;
            }
        }
        self.check_group_operation()?;
        self.check_packing()?;
        self.check_access()
    }

    /// The error for types that break a rule. `rule` follows the operation's name.
    pub fn mismatch(&self, rule: &str) -> Error {
        let (op, types) = (self.operation.op, self.context.describe_all(self.types));
        let result = self.result.map_or("nothing".into(), |ty| self.context.describe(ty));
        Error::invalid(format!("{op} cannot take {types} and give {result}: {rule}"))
    }

    pub fn rule(&self, holds: bool, rule: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.mismatch(rule)) }
    }

    fn check_constant_operand(&self, position: usize, slot: &Slot, argument: Value) -> Result<()> {
        let (op, name) = (self.operation.op, slot.name);
        let is_cluster = name == "ClusterSize";
        if slot.kind == Kind::IdRef && !is_cluster {
            return Ok(());
        }
        let ty = argument.constant().map(|constant| self.context.constants[constant].ty);
        let is_integer = ty.is_some_and(|ty| match self.context.types[ty] {
            Type::Int { bits, .. } => bits == 32 || is_cluster,
            _ => false,
        });
        require!(is_integer, "the operand `{name}` of {op} must be a constant 32-bit integer");
        let Some(bits) = argument.bits(self.context) else { return Ok(()) };
        let scope = Scope(bits as u32);
        if is_cluster {
            require!(bits.is_power_of_two(), "a cluster size must be a power of two, not {bits}");
        } else if slot.kind == Kind::IdScope {
            let is_execution = position == 0;
            let allowed = match op {
                Op::ControlBarrier if is_execution => {
                    matches!(scope, Scope::Workgroup | Scope::Subgroup)
                }
                _ if op.class() == Some(Class::NonUniform) => scope == Scope::Subgroup,
                _ => scope.row().is_some(),
            };
            require!(allowed, "the operand `{name}` of {op} cannot be {scope}");
        }
        Ok(())
    }

    fn check_group_operation(&self) -> Result<()> {
        let Operation { op, arguments, literals, .. } = self.operation;
        let (Some(Class::NonUniform), Some(&literal)) = (op.class(), literals.first()) else {
            return Ok(());
        };
        let operation = GroupOperation(literal);
        let is_clustered = operation == GroupOperation::ClusteredReduce;
        let combines = matches!(op.row().semantics, Semantics::Subgroup(_));
        require!(
            operation < GroupOperation::ClusteredReduce || is_clustered && combines,
            "{op} cannot do {operation}"
        );
        require!(
            is_clustered == (arguments.len() > 2),
            "{op} takes a cluster size with ClusteredReduce, and only then"
        );
        Ok(())
    }

    /// The scalars of an integer dot product are four packed bytes.
    fn check_packing(&self) -> Result<()> {
        use Op::{SDot, SDotAccSat, SUDot, SUDotAccSat, UDot, UDotAccSat};
        let op = self.operation.op;
        if !matches!(op, SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat) {
            return Ok(());
        }
        let types = &self.context.types;
        let bits = |ty| types.scalar(types.component(ty)).map(Scalar::bits);
        let holds = match types.scalar(self.types[0]) {
            Some(scalar) => scalar == Scalar::I32 && !self.operation.literals.is_empty(),
            None => bits(self.types[0]) <= self.result.and_then(bits),
        };
        self.rule(holds, "it takes vectors no wider than its result, or packed 32-bit integers")
    }

    /// What the storage classes of the pointers allow.
    fn check_access(&self) -> Result<()> {
        use StorageClass as Of;
        let (op, effects) = (self.operation.op, self.operation.op.row().effects);
        if matches!(op, Op::Variable | Op::DebugPrintf | Op::Mark) {
            return Ok(());
        }
        // Of two pointers, the second is only read, or is the value that is stored.
        let mut pointers = self.types.iter().filter_map(|&ty| self.context.types.pointee(ty));
        let Some((class, pointee)) = pointers.next() else { return Ok(()) };
        if matches!(effects, Effects::Writes | Effects::Synchronizes) && op != Op::AtomicLoad {
            let is_read_only =
                matches!(class, Of::Uniform | Of::UniformConstant | Of::PushConstant | Of::Input);
            require!(!is_read_only, "{op} cannot write to {class} memory, which is read-only");
        }
        if effects == Effects::Synchronizes {
            let is_private = matches!(class, Of::Function | Of::Private | Of::PushConstant);
            require!(!is_private, "{op} cannot work on {class} memory");
            let is_narrow = self.context.types.scalar(pointee) == Some(Scalar::I8);
            require!(!is_narrow, "{op} cannot work on 8-bit integers");
        }
        for (class, pointee) in [(class, pointee)].into_iter().chain(pointers) {
            let is_buffer = matches!(class, Of::Uniform | Of::StorageBuffer);
            if class == Of::PhysicalStorageBuffer || is_buffer && effects != Effects::None {
                self.facts.check_layout(self.context, pointee)?;
            }
        }
        Ok(())
    }
}
