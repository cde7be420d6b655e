//! Dot products of packed bytes, and sums of them.
//!
//! Kernels add many such products, and machines are much quicker at the sum than at its terms.
//! So a sum is also kept unfinished, for the next addition to go on from. What then goes unused
//! is pruned.

use spirula_ir::{Local, Op, Operation, Scalar, Value};

use super::Vectorizer;
use crate::vector::{Form, Node, Type};

const SIGN_BITS: u64 = 0x8080_8080;
/// Sums of a smaller magnitude fit 16 bits.
const ROOM_IN_PAIRS: u32 = 1 << 15;

#[derive(Clone, Copy)]
struct Factor {
    words: Node,
    is_signed: bool,
    /// No byte is greater as an unsigned number.
    most: u8,
}

/// In each lane, `words - excess` plus both halves of `pairs`.
#[derive(Clone, Copy, Default)]
pub struct DotSum {
    words: Option<Node>,
    excess: Option<Node>,
    /// With a bound on their magnitude.
    pairs: Option<(Node, u32)>,
    /// If it is a single product.
    factors: Option<[Factor; 2]>,
}

impl Vectorizer<'_> {
    /// `None` unless `operation` is a dot product, or adds to one.
    pub(super) fn dot_or_sum(&mut self, result: Local, operation: &Operation) -> Option<Node> {
        let &[a, b] = &operation.arguments[..] else { return None };
        let sum = match operation.op {
            Op::DotS8 => self.product([(a, true), (b, true)]),
            Op::DotU8 => self.product([(a, false), (b, false)]),
            Op::DotSU8 => self.product([(a, true), (b, false)]),
            Op::IAdd if self.dot_sums.contains_key(&a) || self.dot_sums.contains_key(&b) => {
                let [a, b] = [a, b].map(|term| self.as_sum(term));
                self.add_sums(a, b)
            }
            _ => return None,
        };
        self.dot_sums.insert(Value::Local(result), sum);
        let DotSum { words, excess, .. } = self.without_pairs(sum);
        let words = words.expect("a sum has a term");
        Some(excess.map_or(words, |excess| self.b.op(Op::ISub, words, excess)))
    }

    fn product(&mut self, operands: [(Value, bool); 2]) -> DotSum {
        let factors = operands.map(|(value, is_signed)| Factor {
            words: self.vector(value),
            is_signed,
            most: self.facts.byte_bits(value),
        });
        DotSum { factors: Some(factors), ..self.add_product(DotSum::default(), factors) }
    }

    fn as_sum(&mut self, term: Value) -> DotSum {
        let known = self.dot_sums.get(&term).copied();
        known.unwrap_or_else(|| DotSum { words: Some(self.vector(term)), ..DotSum::default() })
    }

    fn add_sums(&mut self, a: DotSum, b: DotSum) -> DotSum {
        if let (sum, DotSum { factors: Some(factors), .. })
        | (DotSum { factors: Some(factors), .. }, sum) = (a, b)
        {
            return self.add_product(DotSum { factors: None, ..sum }, factors);
        }
        let sum = b.pairs.map_or(a, |(pairs, bound)| self.add_pairs(a, pairs, bound));
        let [words, excess] = [(sum.words, b.words), (sum.excess, b.excess)]
            .map(|(own, other)| other.map(|other| self.plus(own, other)).or(own));
        DotSum { words, excess, ..sum }
    }

    fn add_product(&mut self, sum: DotSum, [a, b]: [Factor; 2]) -> DotSum {
        let can_be = |factor: Factor, signed| factor.is_signed == signed || factor.most < 0x80;
        let mut mixed = [[a, b], [b, a]].into_iter();
        let fits =
            |&[unsigned, signed]: &[Factor; 2]| can_be(unsigned, false) && can_be(signed, true);
        if self.target.has_byte_dots() {
            return match mixed.find(fits) {
                Some([unsigned, signed]) => {
                    let words = self.dot_bytes(sum.words, unsigned.words, signed.words);
                    DotSum { words: Some(words), ..sum }
                }
                None => self.add_with_excess(sum, [a, b]),
            };
        }
        let bound = |[unsigned, signed]: [Factor; 2]| {
            2 * u32::from(unsigned.most) * u32::from(signed.most.min(0x80))
        };
        match mixed.filter(fits).find(|&factors| bound(factors) < ROOM_IN_PAIRS) {
            Some(factors) => {
                let bytes = factors.map(|factor| self.b.reinterpret(factor.words, Scalar::I8));
                let pairs = self.by_register(Form::MultiplyAddPairs, &bytes, Scalar::I16);
                self.add_pairs(sum, pairs, bound(factors))
            }
            None => self.add_widened(sum, [a, b]),
        }
    }

    /// The machine wants one factor of each signedness. Flipping sign bits gives it that, and adds
    /// a multiple of the other factor, which is better the one that is hoisted further.
    fn add_with_excess(&mut self, sum: DotSum, mut factors: [Factor; 2]) -> DotSum {
        factors.sort_by_key(|factor| self.b.depth_of(factor.words));
        let [kept, changed] = factors;
        let signs = self.b.constant(self.vector_of(Scalar::I32), SIGN_BITS);
        let flipped = self.b.op(Op::BitwiseXor, changed.words, signs);
        let [words, excess] = [(sum.words, flipped), (sum.excess, signs)].map(|(sum, other)| {
            let (unsigned, signed) =
                if kept.is_signed { (other, kept.words) } else { (kept.words, other) };
            Some(self.dot_bytes(sum, unsigned, signed))
        });
        DotSum { words, excess, ..sum }
    }

    /// Splits each word into its even and its odd bytes, widened to 16 bits. The split of a factor
    /// is shared by all products with it.
    fn add_widened(&mut self, sum: DotSum, factors: [Factor; 2]) -> DotSum {
        let [a, b] = factors.map(|Factor { words, is_signed, .. }| {
            let halves = self.b.reinterpret(words, Scalar::I16);
            let down = if is_signed { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
            [self.b.op(Op::ShiftLeftLogical, halves, 8), halves]
                .map(|high| self.b.op(down, high, 8))
        });
        let [even, odd] = [0, 1].map(|parity| {
            self.by_register(Form::MultiplyAddPairs, &[a[parity], b[parity]], Scalar::I32)
        });
        let product = self.b.op(Op::IAdd, even, odd);
        DotSum { words: Some(self.plus(sum.words, product)), ..sum }
    }

    fn add_pairs(&mut self, sum: DotSum, pairs: Node, bound: u32) -> DotSum {
        match sum.pairs {
            Some((earlier, used)) if used + bound < ROOM_IN_PAIRS => {
                DotSum { pairs: Some((self.b.op(Op::IAdd, earlier, pairs), used + bound)), ..sum }
            }
            _ => DotSum { pairs: Some((pairs, bound)), ..self.without_pairs(sum) },
        }
    }

    fn without_pairs(&mut self, sum: DotSum) -> DotSum {
        let Some((pairs, _)) = sum.pairs else { return sum };
        let ones = self.b.constant(self.b.type_of(pairs), 1);
        let widened = self.by_register(Form::MultiplyAddPairs, &[pairs, ones], Scalar::I32);
        DotSum { words: Some(self.plus(sum.words, widened)), pairs: None, ..sum }
    }

    fn plus(&mut self, sum: Option<Node>, term: Node) -> Node {
        sum.map_or(term, |sum| self.b.op(Op::IAdd, sum, term))
    }

    fn dot_bytes(&mut self, sum: Option<Node>, unsigned: Node, signed: Node) -> Node {
        let sum = sum.unwrap_or_else(|| self.b.constant(self.vector_of(Scalar::I32), 0));
        self.by_register(Form::DotBytes, &[sum, unsigned, signed], Scalar::I32)
    }

    /// Applies `form` to one whole register of its operands at a time, repeating short ones.
    fn by_register(&mut self, form: Form, operands: &[Node], scalar: Scalar) -> Node {
        let from = self.b.type_of(operands[0]);
        let register = (from.bytes() as usize).clamp(16, self.target.vector_bytes());
        let width = register / from.scalar.bytes() as usize;
        let ty = Type { scalar, lanes: register / scalar.bytes() as usize };
        let parts = (0..from.lanes).step_by(width).map(|first| {
            let part = |&whole| self.b.shuffle(&[whole], width, |lane| (first + lane) % from.lanes);
            let operands: Vec<Node> = operands.iter().map(part).collect();
            self.b.pure(form.clone(), &operands, ty)
        });
        let parts: Vec<Node> = parts.collect();
        let whole = self.b.concatenate(&parts);
        self.b.shuffle(&[whole], from.bytes() as usize / scalar.bytes() as usize, |lane| lane)
    }
}
