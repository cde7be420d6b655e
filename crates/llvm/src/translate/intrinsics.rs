//! LLVM's intrinsics. Those on integers are spelt with its instructions, so they have every width.

use spirula_spirv::Opcode;
use spirula_spirv::grammar::extended::opencl_std_100::OpenclStd100 as Library;

use super::Translator;
use super::builder::{BOOL, Builder, Shape, Value, container};
use super::calls::{BuiltInCall, DONE, Outcome, UNKNOWN, gives};
use crate::rounding::Rounding;
use crate::tree::{Binary, FloatTest, IntegerTest, Number};

/// Those that do nothing here, and may give zero. A trap is followed by `unreachable`.
const HINTS: &str = "dbg lifetime assume experimental.noalias var.annotation invariant donothing \
    sideeffect prefetch pseudoprobe is.constant stacksave stackrestore fake.use trap debugtrap";

/// Those that give their first argument.
const IDENTITIES: &str = "expect annotation ptr.annotation launder.invariant strip.invariant \
    ssa.copy arithmetic.fence canonicalize";

/// Those that `OpenCL.std` has under the same name.
const MATH: &str = "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 \
    log10 pow fma fabs copysign floor ceil trunc rint round";

/// Those that take no integer of over 64 bits.
const NARROW: &str = "smul umul ctpop ctlz cttz bitreverse fshl fshr";

/// Whether a name, before the types that follow it, is one of `list`.
fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|it| {
        name.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

/// Intel's SYCL compiler also calls a profiler from every kernel.
pub fn is_hint(symbol: &str) -> bool {
    symbol.starts_with("__itt_")
        || symbol.strip_prefix("llvm.").is_some_and(|name| is_among(name, HINTS))
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, call: &BuiltInCall) -> Outcome {
        let name = call.name.trim_start_matches("experimental.").replace("reduce.v2.", "reduce.");
        let (words, out) = (name.split('.').collect::<Vec<_>>(), &mut self.out);
        let are_numbers =
            call.arguments.iter().all(|it| matches!(out.shape(it.ty), Shape::Numbers(..)));
        match (words[0], call.arguments) {
            (_, &[value, ..]) if is_among(&name, IDENTITIES) => gives(value),
            ("memcpy" | "memmove" | "memset", &[to, from, size, ..])
                if !words.contains(&"pattern") =>
            {
                let size = out.resize(size, 64, false);
                match words[0] {
                    "memcpy" => out.copy_bytes(to, from, size),
                    "memmove" => out.move_bytes(to, from, size),
                    _ => out.fill_bytes(to, from, size),
                }
                DONE
            }
            (_, &[first, ..]) if out.bits(first) > 64 && is_among(&name, NARROW) => UNKNOWN,
            (_, [_, ..]) if are_numbers => out.on_numbers(&words, call).map_or(UNKNOWN, gives),
            _ => UNKNOWN,
        }
    }
}

impl Builder {
    fn on_numbers(&mut self, words: &[&str], call: &BuiltInCall) -> Option<Value> {
        match (words, call.arguments) {
            (["vector", "reduce", op, ..], [start @ .., vector]) => {
                let mut parts = start.iter().copied().chain(self.all_lanes(*vector));
                let first = parts.next()?;
                parts.try_fold(first, |a, b| self.combine(op, a, b))
            }
            (_, [first, ..]) if self.number(first.ty).is_float() => self.on_float(words, call),
            ([op, "with", "overflow", ..], &[a, b]) => {
                let (result, overflows) = self.with_overflow(op, a, b)?;
                let parts = [result, overflows].map(|it| self.as_stored(it));
                Some(self.construct(call.ty, &parts))
            }
            ([op, "sat", ..], &[a, b]) => self.saturating(op, a, b),
            (["scmp" | "ucmp", ..], &[a, b]) if a.ty == b.ty => {
                let test = if words[0] == "scmp" { IntegerTest::Sgt } else { IntegerTest::Ugt };
                let [above, below] = [(a, b), (b, a)].map(|(x, y)| {
                    let truth = self.compare(test, x, y);
                    self.resize(truth, self.number(call.ty).bits().min(64), false)
                });
                Some(self.binary(Binary::Sub, above, below))
            }
            (_, arguments) => self.on_integers(words[0], arguments),
        }
    }

    /// One step of a reduction, or an intrinsic of the same name.
    fn combine(&mut self, op: &str, a: Value, b: Value) -> Option<Value> {
        let test = match op {
            _ if a.ty != b.ty || self.number(a.ty).is_float() != op.starts_with('f') => {
                return None;
            }
            "smax" => IntegerTest::Sgt,
            "smin" => IntegerTest::Slt,
            "umax" => IntegerTest::Ugt,
            "umin" => IntegerTest::Ult,
            "fmax" => return Some(self.math(Library::fmax, &[a, b])),
            "fmin" => return Some(self.math(Library::fmin, &[a, b])),
            "fmaximum" | "fminimum" => return Some(self.extreme(op == "fmaximum", a, b)),
            "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => {
                return Some(self.binary(Binary::named(op)?, a, b));
            }
            _ => return None,
        };
        let is_first = self.compare(test, a, b);
        Some(self.select(is_first, a, b))
    }

    fn math(&mut self, function: Library, arguments: &[Value]) -> Value {
        self.on_floats(arguments, |it, ty, operands| it.library(function, ty, operands))
    }

    fn as_integer(&mut self, float: Value) -> Value {
        let ty = self.like(float.ty, Number::Integer(self.bits(float)));
        self.reinterpret(float, ty)
    }

    /// NaN wins, and -0 is less than 0.
    fn extreme(&mut self, is_greatest: bool, a: Value, b: Value) -> Value {
        let (merge, beyond) =
            if is_greatest { (Binary::And, FloatTest::Ogt) } else { (Binary::Or, FloatTest::Olt) };
        let [bits_a, bits_b] = [a, b].map(|it| self.as_integer(it));
        let tied = self.binary(merge, bits_a, bits_b);
        let tied = self.reinterpret(tied, a.ty);
        let tests = [(FloatTest::Oeq, b), (beyond, b), (FloatTest::Uno, a)];
        let [are_equal, is_beyond, is_nan] =
            tests.map(|(test, other)| self.compare_floats(test, a, other));
        let is_first = self.binary(Binary::Or, is_beyond, is_nan);
        let apart = self.select(is_first, a, b);
        self.select(are_equal, tied, apart)
    }

    fn on_float(&mut self, words: &[&str], call: &BuiltInCall) -> Option<Value> {
        let (first, result) = (call.arguments[0], self.number(call.ty));
        let function = match (words, call.arguments) {
            (["is", "fpclass", ..], &[_, classes]) => {
                return Some(self.test_classes(first, self.known(classes)?));
            }
            (["fptosi" | "fptoui", "sat", ..], _) if result.is_usual() => {
                let opcode =
                    if words[0] == "fptosi" { Opcode::ConvertFToS } else { Opcode::ConvertFToU };
                return Some(self.convert(
                    opcode,
                    Rounding { mode: None, saturates: true },
                    first,
                    call.ty,
                ));
            }
            (["lround" | "llround" | "lrint" | "llrint", ..], _) if result.bits() <= 64 => {
                let whole = self.math(
                    if words[0].ends_with("round") { Library::round } else { Library::rint },
                    &[first],
                );
                return Some(self.convert(
                    Opcode::ConvertFToS,
                    Rounding::default(),
                    whole,
                    call.ty,
                ));
            }
            (["powi" | "ldexp", ..], &[_, exponent]) => {
                let exponent = self.resize(exponent, 32, true);
                let arguments = [first, self.splat(exponent, self.lanes(first.ty))];
                return Some(self.math(
                    if words[0] == "powi" { Library::pown } else { Library::ldexp },
                    &arguments,
                ));
            }
            (["maximum" | "minimum", ..], &[a, b]) => {
                return self.combine(&format!("f{}", words[0]), a, b);
            }
            (["maxnum" | "maximumnum", ..], _) => Library::fmax,
            (["minnum" | "minimumnum", ..], _) => Library::fmin,
            (["fmuladd", ..], _) => Library::fma,
            (["nearbyint" | "roundeven", ..], _) => Library::rint,
            _ => Library(
                Library::table()
                    .named(words[0].as_bytes())
                    .filter(|_| is_among(words[0], MATH))?
                    .value,
            ),
        };
        Some(self.math(function, call.arguments))
    }

    /// The bits of `classes` are two kinds of NaN, and then the others from -∞ up to +∞.
    fn test_classes(&mut self, float: Value, classes: u64) -> Value {
        let Number::Float(format) = self.number(float.ty) else { return float };
        let (infinity, sign) =
            (u128::from(format.encode(f64::INFINITY)), 1u128 << (format.bits - 1));
        let normal = 1 << infinity.trailing_zeros();
        // Where each class starts: zero, subnormal, normal, infinite, signalling, quiet.
        let starts = [0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign];
        let (bits, ty) = (self.as_integer(float), self.like(float.ty, BOOL));
        let mut found = self.constant(ty, 0);
        for (base, positions) in [(0, [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (range, _) in
                starts.windows(2).zip(positions).filter(|(_, bit)| classes >> bit & 1 == 1)
            {
                let above = self.with_constant(Binary::Sub, bits, base + range[0]);
                let is_inside = self.compare_with(IntegerTest::Ult, above, range[1] - range[0]);
                found = self.binary(Binary::Or, found, is_inside);
            }
        }
        found
    }

    fn on_integers(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let first = *arguments.first()?;
        let (bits, zero) = (self.bits(first), self.constant(first.ty, 0));
        match (name, arguments) {
            ("abs", _) => {
                let negated = self.binary(Binary::Sub, zero, first);
                self.combine("smax", first, negated)
            }
            ("smax" | "smin" | "umax" | "umin", &[a, b]) => self.combine(name, a, b),
            ("fshl" | "fshr", &[a, b, count]) if a.ty == b.ty && a.ty == count.ty => {
                Some(self.funnel_shift(name == "fshl", a, b, count))
            }
            ("bswap", _) => Some((0..bits / 8).fold(zero, |swapped, byte| {
                let lowered = self.with_constant(Binary::LShr, first, (8 * byte).into());
                let own = self.with_constant(Binary::And, lowered, 0xFF);
                let raised = self.with_constant(Binary::Shl, own, (bits - 8 - 8 * byte).into());
                self.binary(Binary::Or, swapped, raised)
            })),
            ("ctpop" | "ctlz" | "cttz" | "bitreverse", _) => Some(self.on_bits(name, first)),
            _ => None,
        }
    }

    /// These work in the usual width, and make up for the bits that it has to spare.
    fn on_bits(&mut self, name: &str, value: Value) -> Value {
        let (bits, value) = (self.bits(value), self.widened(value, false));
        let spare = u128::from(container(bits) - bits);
        let result = match name {
            "ctpop" => self.library(Library::popcount, value.ty, &[value]),
            "ctlz" => {
                let zeros = self.library(Library::clz, value.ty, &[value]);
                self.with_constant(Binary::Sub, zeros, spare)
            }
            "cttz" => {
                let stopped = self.with_constant(Binary::Or, value, 1 << bits);
                self.library(Library::ctz, value.ty, &[stopped])
            }
            _ => {
                let reversed = self.op(Opcode::BitReverse, value.ty, &[value]);
                self.with_constant(Binary::LShr, reversed, spare)
            }
        };
        self.resize(result, bits, false)
    }

    fn funnel_shift(&mut self, is_left: bool, high: Value, low: Value, count: Value) -> Value {
        let width = self.constant(high.ty, self.bits(high).into());
        let count = self.binary(Binary::URem, count, width);
        let rest = self.binary(Binary::Sub, width, count);
        let rest = self.binary(Binary::URem, rest, width);
        let (up, down, kept) = if is_left { (count, rest, high) } else { (rest, count, low) };
        let (raised, lowered) =
            (self.binary(Binary::Shl, high, up), self.binary(Binary::LShr, low, down));
        let joined = self.binary(Binary::Or, raised, lowered);
        let is_still = self.compare_with(IntegerTest::Eq, count, 0);
        self.select(is_still, kept, joined)
    }

    /// The wrapped result of `sadd`, `umul` or the like, and whether it differs from the true one.
    fn with_overflow(&mut self, name: &str, a: Value, b: Value) -> Option<(Value, Value)> {
        let (is_signed, bits) = (name.starts_with('s'), self.bits(a));
        let op = Binary::named(name.get(1..)?).filter(|_| a.ty == b.ty)?;
        let is_known = matches!(op, Binary::Add | Binary::Sub | Binary::Shl | Binary::Mul);
        let result = is_known.then(|| self.binary(op, a, b))?;
        let overflows = match op {
            Binary::Add if !is_signed => self.compare(IntegerTest::Ult, result, a),
            Binary::Sub if !is_signed => self.compare(IntegerTest::Ult, a, b),
            Binary::Add | Binary::Sub => {
                let went = self.compare(
                    if op == Binary::Add { IntegerTest::Slt } else { IntegerTest::Sgt },
                    result,
                    a,
                );
                let is_negative = self.compare_with(IntegerTest::Slt, b, 0);
                self.binary(Binary::Xor, went, is_negative)
            }
            Binary::Shl => {
                let back =
                    self.binary(if is_signed { Binary::AShr } else { Binary::LShr }, result, b);
                self.compare(IntegerTest::Ne, back, a)
            }
            _ => {
                let [a, b, wrapped] = [a, b, result].map(|it| self.resize(it, 2 * bits, is_signed));
                let exact = self.binary(op, a, b);
                self.compare(IntegerTest::Ne, exact, wrapped)
            }
        };
        Some((result, overflows))
    }

    fn saturating(&mut self, name: &str, a: Value, b: Value) -> Option<Value> {
        let (result, overflows) =
            self.with_overflow(name, a, b).filter(|_| !name.ends_with("mul"))?;
        let limit = match name {
            "usub" => self.constant(a.ty, 0),
            "uadd" | "ushl" => self.constant(a.ty, u128::MAX),
            _ => {
                let top = u128::from(self.bits(a) - 1);
                let signs = self.with_constant(Binary::AShr, a, top);
                self.with_constant(Binary::Xor, signs, (1 << top) - 1)
            }
        };
        Some(self.select(overflows, limit, result))
    }
}
