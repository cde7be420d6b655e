//! Prints each form of expression, and each primitive, as LLVM instructions.

use spirula_base::Index;
use spirula_ir::{Op, Scalar};

use super::print::{Printer, Value, shaped};
use crate::target::Target;
use crate::vector::{Expression, Form, Node, Type};

/// How LLVM spells a primitive.
enum Spelling {
    Binary(&'static str),
    Comparison(&'static str),
    Cast(&'static str),
    Intrinsic(&'static str),
}

fn spelling(op: Op, widens: bool) -> Option<Spelling> {
    use Spelling::{Binary, Cast, Comparison, Intrinsic};
    Some(match op {
        Op::IAdd => Binary("add"),
        Op::ISub => Binary("sub"),
        Op::IMul => Binary("mul"),
        Op::UDiv => Binary("udiv"),
        Op::UMod => Binary("urem"),
        Op::SDiv => Binary("sdiv"),
        Op::SRem => Binary("srem"),
        Op::BitwiseAnd | Op::LogicalAnd => Binary("and"),
        Op::BitwiseOr | Op::LogicalOr => Binary("or"),
        Op::BitwiseXor | Op::LogicalNotEqual => Binary("xor"),
        Op::ShiftLeftLogical => Binary("shl"),
        Op::ShiftRightLogical => Binary("lshr"),
        Op::ShiftRightArithmetic => Binary("ashr"),
        Op::FAdd => Binary("fadd"),
        Op::FSub => Binary("fsub"),
        Op::FMul => Binary("fmul"),
        Op::FDiv => Binary("fdiv"),
        Op::IEqual => Comparison("icmp eq"),
        Op::INotEqual => Comparison("icmp ne"),
        Op::ULessThan => Comparison("icmp ult"),
        Op::ULessThanEqual => Comparison("icmp ule"),
        Op::SLessThan => Comparison("icmp slt"),
        Op::SLessThanEqual => Comparison("icmp sle"),
        Op::FOrdEqual => Comparison("fcmp oeq"),
        Op::FOrdLessThan => Comparison("fcmp olt"),
        Op::FOrdLessThanEqual => Comparison("fcmp ole"),
        Op::UConvert => Cast(if widens { "zext" } else { "trunc" }),
        Op::SConvert => Cast(if widens { "sext" } else { "trunc" }),
        Op::ConvertUToF => Cast("uitofp"),
        Op::ConvertSToF => Cast("sitofp"),
        Op::ConvertFToU => Cast("fptoui"),
        Op::ConvertFToS => Cast("fptosi"),
        Op::Bitcast => Cast("bitcast"),
        Op::UMin => Intrinsic("umin"),
        Op::UMax => Intrinsic("umax"),
        Op::SMin => Intrinsic("smin"),
        Op::SMax => Intrinsic("smax"),
        Op::BitCount => Intrinsic("ctpop"),
        Op::BitReverse => Intrinsic("bitreverse"),
        Op::Fma => Intrinsic("fma"),
        Op::Sqrt => Intrinsic("sqrt"),
        Op::FAbs => Intrinsic("fabs"),
        Op::Floor => Intrinsic("floor"),
        Op::Ceil => Intrinsic("ceil"),
        Op::Trunc => Intrinsic("trunc"),
        Op::RoundEven => Intrinsic("roundeven"),
        _ => return None,
    })
}

impl Printer<'_> {
    pub(super) fn expression(
        &mut self,
        &Expression { ref form, ref operands, ty }: &Expression,
    ) -> Value {
        let (name, bytes) = (self.type_name(ty), ty.scalar.bytes());
        match (form, &operands[..]) {
            (Form::Parameter(index), _) => Value { ty: name, name: format!("%p{index}") },
            (Form::Lanewise(op), _) => self.lanewise(*op, operands, ty),
            (Form::Shuffle(lanes), _) => self.shuffle(lanes, operands, ty),
            (Form::Reinterpret, &[bits]) => {
                let bits = self.value(bits);
                self.cast("bitcast", &bits, name)
            }
            (Form::Bits, &[mask]) => {
                let (lanes, mask) = (self.code.nodes[mask].ty.lanes, self.predicate(mask));
                let bits = self.cast("bitcast", &mask, format!("i{lanes}"));
                self.cast("zext", &bits, name)
            }
            (Form::MultiplyAddPairs, &[a, b]) => self.multiply_add_pairs(a, b, ty),
            (Form::DotBytes, &[sum, unsigned, signed]) => {
                let operands = [sum, unsigned, signed].map(|operand| self.value(operand));
                self.call(ty, &format!("x86.avx512.vpdpbusd.{}", 8 * ty.bytes()), &operands)
            }
            (Form::Load { offset, .. }, &[address]) => {
                let pointer = self.pointer(address, *offset);
                self.compute(&name, format_args!("load {name}, {pointer}, align 1"))
            }
            (Form::Reload { offset }, &[address]) => {
                let pointer = self.pointer(address, *offset);
                self.compute(&name, format_args!("load volatile {name}, {pointer}, align 1"))
            }
            (Form::MaskedLoad { offset }, &[address, mask]) => {
                let pointer = self.pointer(address, *offset);
                self.masked_read("load", "p0", pointer, mask, ty)
            }
            (Form::Gather, &[base, offsets, mask]) => {
                let pointers = self.pointers(base, offsets);
                self.masked_read("gather", &format!("v{}p0", ty.lanes), pointers, mask, ty)
            }
            (Form::Get(variable), _) => {
                self.compute(&name, format_args!("load {name}, ptr %v{}", variable.index()))
            }
            (Form::Poll, &[address]) => {
                let pointer = self.pointer(address, 0);
                self.compute(
                    &name,
                    format_args!("load atomic {name}, {pointer} seq_cst, align {bytes}"),
                )
            }
            (Form::CompareExchange, &[address, expected, new]) => {
                let (pointer, expected, new) =
                    (self.pointer(address, 0), self.value(expected), self.value(new));
                let pair = self.compute(
                    format!("{{{name}, i1}}"),
                    format_args!("cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst"),
                );
                self.compute(name, format_args!("extractvalue {pair}, 0"))
            }
            (Form::FetchAdd, &[address, addend]) => {
                let (pointer, addend) = (self.pointer(address, 0), self.value(addend));
                self.compute(name, format_args!("atomicrmw add {pointer}, {addend} seq_cst"))
            }
            _ => unreachable!("{form:?} is never defined with {} operands", operands.len()),
        }
    }

    fn call(&mut self, ty: Type, intrinsic: &str, arguments: &[Value]) -> Value {
        let name = self.type_name(ty);
        let call = self.intrinsic(&name, intrinsic, arguments);
        self.compute(name, format_args!("{call}"))
    }

    fn masked_read(
        &mut self,
        kind: &str,
        pointer_type: &str,
        place: Value,
        mask: Node,
        ty: Type,
    ) -> Value {
        let arguments = [place, Self::unaligned(), self.predicate(mask), self.constant(ty, |_| 0)];
        self.call(ty, &format!("masked.{kind}.{}.{pointer_type}", Self::mangled(ty)), &arguments)
    }

    fn binary(&mut self, instruction: &str, a: &Value, b: &Value) -> Value {
        self.compute(&a.ty, format_args!("{instruction} {a}, {}", b.name))
    }

    fn comparison(&mut self, instruction: &str, a: &Value, b: &Value, lanes: usize) -> Value {
        Value { ty: shaped("i1", lanes), ..self.binary(instruction, a, b) }
    }

    fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.compute(&a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    fn lanewise(&mut self, op: Op, operands: &[Node], ty: Type) -> Value {
        let (from, name) = (self.code.nodes[operands[0]].ty.scalar, self.type_name(ty));
        let values: Vec<Value> = operands.iter().map(|&operand| self.value(operand)).collect();
        match (spelling(op, ty.scalar.bits() > from.bits()), op, &values[..]) {
            (Some(Spelling::Binary(instruction)), _, [a, b]) => self.binary(instruction, a, b),
            (Some(Spelling::Comparison(instruction)), _, [a, b]) => {
                let predicate = self.comparison(instruction, a, b, ty.lanes);
                self.cast("sext", &predicate, name)
            }
            (Some(Spelling::Cast(cast)), _, [a]) => self.cast(cast, a, name),
            (Some(Spelling::Intrinsic(intrinsic)), ..) => {
                self.call(ty, &format!("{intrinsic}.{}", Self::mangled(ty)), &values)
            }
            (_, Op::Select, [_, a, b]) => {
                let condition = self.predicate(operands[0]);
                self.select(&condition, a, b)
            }
            (_, Op::LogicalNot, [a]) => self.binary("xor", a, &self.constant(ty, |_| 1)),
            (_, Op::FNegate, [a]) => self.compute(name, format_args!("fneg {a}")),
            (_, Op::FindUMsb, [a]) => {
                let zero_is_defined = self.constant(Type::one(Scalar::Bool), |_| 0);
                let zeros = self.call(
                    ty,
                    &format!("ctlz.{}", Self::mangled(ty)),
                    &[a.clone(), zero_is_defined],
                );
                self.binary("sub", &self.constant(ty, |_| (from.bits() - 1).into()), &zeros)
            }
            (_, Op::NMin | Op::NMax, [a, b]) => {
                let is_better = self.comparison(
                    if op == Op::NMin { "fcmp olt" } else { "fcmp ogt" },
                    b,
                    a,
                    ty.lanes,
                );
                let (better, is_nan) =
                    (self.select(&is_better, b, a), self.comparison("fcmp uno", a, a, ty.lanes));
                self.select(&is_nan, b, &better)
            }
            (_, Op::FConvert, [a]) => {
                let real = |scalar, name: &str| {
                    if scalar == Scalar::F16 { shaped("half", ty.lanes) } else { name.to_owned() }
                };
                let source = self.cast("bitcast", a, real(from, &a.ty));
                let cast = if ty.scalar.bits() > from.bits() { "fpext" } else { "fptrunc" };
                let converted = self.cast(cast, &source, real(ty.scalar, &name));
                self.cast("bitcast", &converted, name)
            }
            _ => unreachable!("{op} is not a primitive of the vector IR"),
        }
    }

    fn shuffle(&mut self, lanes: &[u16], sources: &[Node], ty: Type) -> Value {
        let source = self.code.nodes[sources[0]].ty;
        let wide = self.type_name(Type { lanes: 2, ..ty });
        let element = &wide["<2 x ".len()..wide.len() - 1];
        let mut vectors = sources.iter().map(|&node| {
            let value = self.value(node);
            if source.lanes > 1 {
                return value;
            }
            let lane = self.cast("sext", &value, element.into());
            self.compute(
                format!("<1 x {element}>"),
                format_args!("insertelement <1 x {element}> poison, {lane}, i32 0"),
            )
        });
        let first = vectors.next().expect("a shuffle has a source");
        let second =
            vectors.next().unwrap_or_else(|| Value { ty: first.ty.clone(), name: "poison".into() });
        if let [lane] = lanes {
            let extracted =
                self.compute(element, format_args!("extractelement {first}, i32 {lane}"));
            return self.cast("trunc", &extracted, self.type_name(ty));
        }
        self.permute(&first, &second, self.type_name(ty), lanes.len(), |lane| lanes[lane].into())
    }

    fn permute(
        &mut self,
        a: &Value,
        b: &Value,
        result: String,
        lanes: usize,
        from: impl Fn(usize) -> u64,
    ) -> Value {
        let indices = self.constant(Type { scalar: Scalar::I32, lanes }, from);
        self.compute(result, format_args!("shufflevector {a}, {b}, {indices}"))
    }

    fn multiply_add_pairs(&mut self, a: Node, b: Node, ty: Type) -> Value {
        let operands = [self.value(a), self.value(b)];
        let of_bytes = ty.scalar == Scalar::I16;
        if self.target != Target::Neon {
            let intrinsic = match (of_bytes, ty.bytes()) {
                (true, 16) => "x86.ssse3.pmadd.ub.sw.128",
                (true, 32) => "x86.avx2.pmadd.ub.sw",
                (true, _) => "x86.avx512.pmaddubs.w.512",
                (false, 16) => "x86.sse2.pmadd.wd",
                (false, 32) => "x86.avx2.pmadd.wd",
                (false, _) => "x86.avx512.pmaddw.d.512",
            };
            return self.call(ty, intrinsic, &operands);
        }
        let wide = self.type_name(Type { lanes: 2 * ty.lanes, ..ty });
        let a = self.cast(if of_bytes { "zext" } else { "sext" }, &operands[0], wide.clone());
        let b = self.cast("sext", &operands[1], wide);
        let products = self.binary("mul", &a, &b);
        let [even, odd] = [0, 1].map(|parity| {
            let from = |lane| 2 * lane as u64 + parity;
            self.permute(&products, &products, self.type_name(ty), ty.lanes, from)
        });
        self.binary("add", &even, &odd)
    }
}
