//! The rules of the core instructions: when a result is undefined, and what has to be uniform.

use rustc_hash::FxHashSet;
use spirula_base::Result;
use spirula_spirv::{Decoration, MemoryAccess, StorageClass};

use super::{Fault, Rule, repeat, results};
use crate::expand::convert::resize;
use crate::expand::float::is_nan;
use crate::expand::memory::pointee;
use crate::expand::{Expr, Site, Target, replace, saturate};
use crate::op::{Semantics, Undefined};
use crate::{Decorated, Function, Instruction, Kind, Module, Op, Operation, Region, Scalar, Value};

/// An operation of the author's.
pub(crate) struct Subject<'e, 'a> {
    pub site: Site<'e>,
    pub operation: &'a Operation,
}

pub(crate) fn state_rules(module: &mut Module, target: &Target) -> Result<()> {
    for function in module.functions.values_mut() {
        let covered = declared_non_uniform(function);
        decorate_chains(&mut function.body, &covered);
        replace(&mut module.context, function, target, |site| {
            let subject = Subject { site, operation: site.operation };
            // A variable that was emitted again would lose its name.
            (site.operation.op != Op::Variable).then(|| results(subject.ruled(|| repeat(site))))
        })?;
    }
    Ok(())
}

/// The indices and pointers that `NonUniform` covers, wherever along their way it is written.
fn declared_non_uniform(function: &Function) -> FxHashSet<Value> {
    let (mut values, mut operations) = (FxHashSet::default(), Vec::new());
    function.body.walk(&mut |instruction| operations.push(instruction));
    for instruction in operations.into_iter().rev() {
        let decorations = match &instruction.kind {
            Kind::Operation(operation) => &operation.decorations,
            Kind::Opaque(opaque) => &opaque.decorations,
            _ => continue,
        };
        let results = instruction.results.iter().copied().map(Value::Local);
        let is_chain = matches!(&instruction.kind, Kind::Operation(it) if it.op == Op::AccessChain);
        if decorations.iter().any(|it| it.decoration == Decoration::NonUniform)
            || is_chain && results.clone().any(|result| values.contains(&result))
        {
            values.extend(results.chain(instruction.kind.operands()));
        }
    }
    values
}

/// Gathers the decoration where a descriptor is chosen.
fn decorate_chains(region: &mut Region, covered: &FxHashSet<Value>) {
    for Instruction { kind, .. } in &mut region.instructions {
        kind.regions_mut().for_each(|inner| decorate_chains(inner, covered));
        if let Kind::Operation(Operation {
            op: Op::AccessChain | Op::InBoundsAccessChain,
            arguments,
            decorations,
            ..
        }) = kind
            && arguments.get(1).is_some_and(|index| covered.contains(index))
        {
            decorations
                .push(Decorated { decoration: Decoration::NonUniform, literals: Vec::new() });
        }
    }
}

impl<'e> Subject<'e, '_> {
    /// Surrounds what `emit` gives for the operation with its rules.
    pub fn ruled(&self, emit: impl FnOnce() -> Option<Expr<'e>>) -> Option<Expr<'e>> {
        if !self.site.target.is_checked {
            return emit();
        }
        self.demands();
        emit().map(|result| self.undefined_cases(result))
    }

    fn argument(&self, position: usize) -> Expr<'e> {
        self.site.expr(self.operation.arguments[position])
    }

    fn choose_descriptor(&self) {
        let [Value::Global(array), _, ..] = self.operation.arguments[..] else { return };
        let is_descriptors = {
            let context = &self.site.builder().context;
            context.is_descriptor_array(context.contents(array).1)
        };
        if is_descriptors && self.site.decoration(Decoration::NonUniform).is_none() {
            let rule = Rule::new(
                "the index into an array of buffers differs within a subgroup",
                "write the index as nonuniformEXT(index), which is SPIR-V's NonUniform",
            );
            self.argument(1).demand_uniform(self.site.target.subgroup_size, rule);
        }
    }

    fn demands(&self) {
        let (site, op, subgroup) = (self.site, self.operation.op, self.site.target.subgroup_size);
        let uniform = |position, lanes, what: &str, remedy| {
            let among = if lanes == 4 && subgroup > 4 { "quad" } else { "subgroup" };
            let rule = Rule::new(format!("{what} differs within a {among}"), remedy);
            self.argument(position).demand_uniform(lanes, rule);
        };
        let shuffle = "use subgroupShuffle, which takes a lane for each invocation";
        match op {
            Op::GroupNonUniformBroadcast => uniform(2, subgroup, "the lane to broadcast", shuffle),
            Op::SubgroupReadInvocationKHR => uniform(1, subgroup, "the lane to read", shuffle),
            Op::GroupNonUniformQuadBroadcast => uniform(2, 4, "the lane to broadcast", shuffle),
            Op::GroupNonUniformRotateKHR => uniform(2, subgroup, "the distance to rotate", shuffle),
            Op::GroupNonUniformInverseBallot => {
                uniform(1, subgroup, "the ballot to invert", "use subgroupBallotBitExtract");
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let (count, index) =
                    (self.argument(0).count(), self.argument(self.operation.arguments.len() - 1));
                let message = format!("index {{}} is outside a vector of {count} components");
                site.demand(Fault::OutOfBounds, Rule::new(message, "test the index first"), || {
                    [resize(index, Scalar::I64).lt(count), index]
                });
            }
            Op::AssumeTrueKHR => {
                let rule = Rule::new("this assumption is false", "remove it, or make it hold");
                site.demand(Fault::Undefined, rule, || [self.argument(0); 2]);
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.choose_descriptor(),
            Op::Load | Op::Store => self.keep_promised_alignment(),
            _ => {}
        }
    }

    fn keep_promised_alignment(&self) {
        let (pointer, is_from_opencl) = (self.argument(0), self.site.target.is_from_opencl);
        if let [mask, alignment @ (2..), ..] = self.operation.literals[..]
            && MemoryAccess(mask).contains(MemoryAccess::Aligned)
            && (is_from_opencl || pointee(pointer).0 == StorageClass::PhysicalStorageBuffer)
        {
            let rule = Rule::new(
                format!(
                    "this address is {{}} bytes into its buffer, but is declared to be a multiple of {alignment}"
                ),
                match is_from_opencl {
                    true => "use vloadn, vstoren or a narrower type, or align the address",
                    false => "declare a smaller buffer_reference_align, or align the address",
                },
            );
            self.site.demand(Fault::Misaligned, rule, || {
                let offset = resize(pointer.bits(), Scalar::I32);
                [(offset % alignment).equals(0), offset]
            });
        }
    }

    fn undefined_cases(&self, result: Expr<'e>) -> Expr<'e> {
        let (op, site, at) = (self.operation.op, self.site, |position| self.argument(position));
        let case = |result: Expr<'e>, message: &str, remedy, condition: &dyn Fn() -> Expr<'e>| {
            result.undefined_if(Rule::new(message, remedy), condition)
        };
        let by_zero =
            || case(result, "division by zero", "test the divisor first", &|| at(1).equals(0));
        let of_nan = || {
            let message = "a NaN reaches min, max or clamp, which may keep it or drop it";
            case(result, message, "rule out the NaN, or test with isnan() first", &|| {
                let others = (1..self.operation.arguments.len()).map(at);
                others.fold(is_nan(at(0)), |any, it| any | is_nan(it))
            })
        };
        match (op.row().undefined, op) {
            (Some(Undefined::ZeroDivisor), _) => by_zero(),
            (Some(Undefined::SignedDivision), Op::SDiv) => {
                let message = "the least integer is divided by -1";
                case(by_zero(), message, "divide in a wider type", &|| {
                    at(0).equals(1u64 << (result.width() - 1)) & at(1).equals(-1)
                })
            }
            (Some(Undefined::SignedDivision), _) if site.target.is_from_opencl => by_zero(),
            (Some(Undefined::SignedDivision), _) => {
                let remedy = "add a multiple of the divisor first, or compute a - b * (a / b)";
                case(by_zero(), "a remainder with a negative operand", remedy, &|| {
                    at(0).signed_lt(0) | at(1).signed_lt(0)
                })
            }
            (Some(Undefined::ShiftPastWidth), _) => {
                let width = result.width();
                let message = format!("a {width}-bit integer is shifted by {width} or more");
                case(result, &message, "mask the count, or shift a wider type", &|| at(1).ge(width))
            }
            (Some(Undefined::Unrepresentable), _) if saturate::is_asked_for(self.operation) => {
                result
            }
            (Some(Undefined::Unrepresentable), _) => {
                let message = "a float is converted to an integer type that cannot hold it";
                case(result, message, "clamp it first, and rule out NaN", &|| {
                    !is_representable(at(0), result.width(), op == Op::ConvertFToS)
                })
            }
            (Some(Undefined::FieldPastWidth), _) => {
                let last = self.operation.arguments.len() - 1;
                let message = format!("a bit field ends past bit {}", result.width());
                case(result, &message, "shorten the field", &|| {
                    let [offset, count] = [last - 1, last].map(|it| resize(at(it), Scalar::I64));
                    let ends = [offset, count, offset + count].map(|end| end.gt(result.width()));
                    ends[0] | ends[1] | ends[2]
                })
            }
            (Some(Undefined::ReversedBounds), _) => {
                let message = "the lower bound of a clamp is above the upper";
                let result = if op == Op::FClamp { of_nan() } else { result };
                case(result, message, "use min and max in the order that you mean", &|| match op {
                    Op::SClamp => at(2).signed_lt(at(1)),
                    _ => at(2).lt(at(1)),
                })
            }
            (Some(Undefined::EmptyBallot), _) => case(
                result,
                "a lane is sought in an empty ballot",
                "test the ballot first",
                &|| result.equals(-1),
            ),
            (Some(Undefined::NanOperand), _) => of_nan(),
            (Some(Undefined::EmptyInterval), _) => {
                let message = "the first edge of a smoothstep is not below the second";
                case(result, message, "swap the edges, and subtract the result from 1", &|| {
                    at(0).ge(at(1))
                })
            }
            (Some(Undefined::BadPower), _) => {
                let message = "zero is raised to a power that is not positive";
                let result = case(result, message, "test the base first", &|| {
                    at(0).equals(0.0) & at(1).le(0.0)
                });
                let message = "a negative number is raised to a power";
                case(result, message, "multiply it out, or take abs() of the base", &|| {
                    at(0).lt(0.0)
                })
            }
            (Some(Undefined::AngleOfOrigin), _) => {
                case(result, "atan is given two zeros", "test for that point first", &|| {
                    at(0).equals(0.0) & at(1).equals(0.0)
                })
            }
            _ if self.cluster_size() > Some(site.target.subgroup_size.into()) => {
                let size = site.target.subgroup_size;
                let message = format!("a cluster is larger than the subgroup of {size}");
                let remedy = "require a larger subgroup, or exchange through shared memory";
                case(result, &message, remedy, &|| site.boolean(true))
            }
            // Only the engine knows which lanes are active.
            (Some(Undefined::InactiveLane) | None, _) => result,
        }
    }

    fn cluster_size(&self) -> Option<u64> {
        let position = match (self.operation.op.row().semantics, self.operation.op) {
            (Semantics::Subgroup(_), _) => 2,
            (_, Op::GroupNonUniformRotateKHR) => 3,
            _ => return None,
        };
        self.operation.arguments.get(position)?.bits(self.site.builder().context)
    }
}

/// Whether an integer of this width holds the whole part of `x`.
fn is_representable(x: Expr, width: u32, is_signed: bool) -> Expr {
    let is_wide = matches!(x.scalar(), Scalar::F32 | Scalar::F64);
    let whole = if is_wide { x } else { x.cast(Op::FConvert, Scalar::F32) }.op(Op::Trunc, &[]);
    let end = 2f64.powi((width - u32::from(is_signed)) as i32);
    whole.ge(if is_signed { -end } else { 0.0 }) & whole.lt(end)
}
