//! Random kernels, whose results every pass must keep.
//!
//! Each invocation folds what it sees into its own word of the buffer, and sums over its subgroup
//! show who is with it.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirula_ir::*;
use spirula_spirv::StorageClass;

use super::code::{global, go_on, leave};
use super::*;

pub struct Dice(SmallRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.0.random_range(0..bound)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }
}

/// What the code at some point can refer to.
#[derive(Clone, Default)]
struct Visible {
    values: Vec<Value>,
    /// Pointers to arrays of three words.
    arrays: Vec<Value>,
    labels: Vec<Label>,
    functions: Vec<FunctionId>,
    returns_value: bool,
    depth: u32,
}

impl Dice {
    fn word(&mut self, c: &mut Code, visible: &Visible, depth: u32) -> Value {
        use Op::*;
        let inner = |dice: &mut Self, c: &mut Code| dice.word(c, visible, depth - 1);
        match self.below(if depth == 0 { 5 } else { 11 }) {
            0 => c.u32(self.pick(&[0, 1, 2, 3, 4, 7, 32, 0x8000_0000, u32::MAX])),
            1 | 2 => self.pick(&visible.values),
            3 | 4 => {
                let pointer = self.element(c, visible);
                c.load(pointer)
            }
            5 => {
                let addend = inner(self, c);
                c.together(addend)
            }
            6 => {
                let arguments =
                    [self.condition(c, visible, depth - 1), inner(self, c), inner(self, c)];
                let word = c.word;
                c.op(Select, word, &arguments)
            }
            _ => {
                let (a, b) = (inner(self, c), inner(self, c));
                let others = [UDiv, UMod, UMin, BitwiseAnd, ShiftLeftLogical, ShiftRightLogical];
                let other = self.pick(&others);
                c.math(self.pick(&[IAdd, IAdd, ISub, IMul, other, other]), a, b)
            }
        }
    }

    fn condition(&mut self, c: &mut Code, visible: &Visible, depth: u32) -> Value {
        use Op::*;
        let bool = c.bool;
        match self.below(if depth == 0 { 4 } else { 7 }) {
            0 | 1 => c.lane_is_below(self.below(LANES + 1)),
            2 | 3 => {
                let (a, b) = (self.word(c, visible, depth), self.word(c, visible, 0));
                c.test(self.pick(&[IEqual, INotEqual, ULessThan, ULessThanEqual, SLessThan]), a, b)
            }
            _ => {
                let [a, b] = [(); 2].map(|()| self.condition(c, visible, depth - 1));
                let choices = [a, b, c.constant(bool, 0), c.constant(bool, 1)];
                let arguments = [a, self.pick(&choices), self.pick(&choices)];
                let binary = (self.pick(&[LogicalAnd, LogicalOr, LogicalNotEqual]), 2);
                let (op, count) = self.pick(&[(LogicalNot, 1), binary, (Select, 3)]);
                c.op(op, bool, &arguments[..count])
            }
        }
    }

    fn element(&mut self, c: &mut Code, visible: &Visible) -> Value {
        let index =
            if self.below(40) == 0 { self.pick(&visible.values) } else { c.u32(self.below(3)) };
        c.at(self.pick(&visible.arrays), &[index])
    }

    fn statements(&mut self, c: &mut Code, visible: &mut Visible) {
        visible.depth += 1;
        for _ in 0..self.below(3) + 4 / visible.depth.pow(2) {
            self.statement(c, visible);
        }
    }

    fn statement(&mut self, c: &mut Code, visible: &mut Visible) {
        let value = self.word(c, visible, 2);
        match self.below(if visible.depth > 3 { 6 } else { 13 }) {
            0 | 1 => {
                let pointer = self.element(c, visible);
                c.store(pointer, value);
            }
            2 => observe(c, value),
            3 => {
                let (array, source) = (c.array(3), self.pick(&visible.arrays));
                visible.arrays.push(c.variable(array));
                let whole = c.load(source);
                c.store(self.pick(&visible.arrays), whole);
            }
            4 if !visible.functions.is_empty() => {
                visible.values.push(c.call(self.pick(&visible.functions), value));
            }
            4 | 5 => visible.values.push(value),
            6..=8 => {
                let condition = self.condition(c, visible, 2);
                let [then, otherwise] = [(); 2].map(|()| self.arm(c, visible));
                let word = c.word;
                visible.values.extend(c.add(Kind::If { condition, then, otherwise }, &[word]));
            }
            9 => {
                let values = [vec![0, 3], vec![1]].into_iter().take(self.below(3) as usize);
                let cases =
                    values.map(|values| Case { values, body: self.arm(c, visible) }).collect();
                let (default, word) = (self.arm(c, visible), c.word);
                let selector = c.math(Op::UMod, value, 5);
                visible.values.extend(c.add(Kind::Switch { selector, cases, default }, &[word]));
            }
            10 => c.scope(|c, label| {
                let mut inside = visible.clone();
                inside.labels = vec![label];
                self.statements(c, &mut inside);
                go_on()
            }),
            _ => {
                let end = [c.math(Op::UMod, value, 4), c.u32(self.below(4)), c.u32(3)];
                let hint = self.pick(&[Hint::None, Hint::Unroll, Hint::DontUnroll]);
                c.count(self.pick(&end), hint, |c, index, labels| {
                    let mut inside = visible.clone();
                    inside.values.push(index);
                    inside.labels.extend(labels);
                    self.statements(c, &mut inside);
                });
            }
        }
    }

    /// A region that yields a word, or leaves.
    fn arm(&mut self, c: &mut Code, visible: &Visible) -> Region {
        c.nested(|c| {
            let mut inside = visible.clone();
            self.statements(c, &mut inside);
            let value = self.word(c, &inside, 1);
            match self.below(24) {
                0..6 if !inside.labels.is_empty() => leave(self.pick(&inside.labels)),
                6..10 if inside.returns_value => Exit::Return(Some(value)),
                10 => Exit::Unreachable,
                11 => Exit::Return(inside.returns_value.then_some(value)),
                _ => Exit::Yield([value][..].into()),
            }
        })
    }

    /// Writes a function's statements, and observes all that they leave behind.
    fn body(&mut self, c: &mut Code, mut visible: Visible) -> Value {
        let array = c.array(3);
        visible.arrays.push(c.variable(array));
        visible.values.extend([c.lane(), c.five()]);
        self.statements(c, &mut visible);
        for index in 0..3 {
            let pointer = c.at(self.pick(&visible.arrays), &[index]);
            visible.values.push(c.load(pointer));
        }
        visible.values.iter().for_each(|&value| observe(c, value));
        self.word(c, &visible, 1)
    }
}

fn observe(c: &mut Code, value: Value) {
    let (slot, company) = (c.slot(0), c.together(1));
    c.update(slot, Op::IMul, 31);
    c.update(slot, Op::IAdd, value);
    c.update(slot, Op::BitwiseXor, company);
}

#[test]
fn random_kernels_keep_their_results() {
    for seed in 0..600 {
        println!("seed {seed}");
        let mut dice = Dice::new(seed);
        flattened(&Code::kernel(|c| {
            let array = c.array(3);
            let private = Value::Global(global(c.context, StorageClass::Private, array));
            let mut visible = Visible { arrays: vec![private], ..Visible::default() };
            for _ in 0..2 {
                let inside = Visible { returns_value: true, depth: 1, ..visible.clone() };
                visible.functions.push(c.function(|c, argument| {
                    Exit::Return(Some(dice.body(c, Visible { values: vec![argument], ..inside })))
                }));
            }
            dice.body(c, visible);
        }));
    }
}
