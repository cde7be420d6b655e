//! Moves values between lanes, and between types of the same size.

use spirula_ir::{Op, Scalar};

use super::{Builder, Form, Node, Type};

impl Builder {
    /// A scalar in all of `lanes`. A vector stays as it is.
    pub fn spread(&mut self, node: Node, lanes: usize) -> Node {
        if self.type_of(node).lanes == lanes { node } else { self.shuffle(&[node], lanes, |_| 0) }
    }

    pub fn extract(&mut self, node: Node, lane: usize) -> Node {
        self.shuffle(&[node], 1, |_| lane)
    }

    /// Lane `i` of the result is lane `from(i)` of one or two sources, numbered through.
    pub fn shuffle(
        &mut self,
        sources: &[Node],
        lanes: usize,
        from: impl Fn(usize) -> usize,
    ) -> Node {
        let Type { scalar, lanes: width } = self.type_of(sources[0]);
        let (ty, mut picks) = (Type { scalar, lanes }, (0..lanes).map(from).collect::<Vec<_>>());
        let (mut sources, first_used) = (sources, picks[0] / width);
        if picks.iter().all(|pick| pick / width == first_used) {
            sources = &sources[first_used..=first_used];
            picks.iter_mut().for_each(|pick| *pick %= width);
        }
        if let Some(values) =
            sources.iter().map(|&source| self.constants(source)).collect::<Option<Vec<_>>>()
        {
            let values = values.concat();
            return self.constant_lanes(ty, |lane| values[picks[lane]]);
        }
        let first = &self.code.nodes[sources[0]];
        match (sources, &first.form, &first.operands[..]) {
            ([only], ..) if picks.iter().copied().eq(0..width) => *only,
            ([_], Form::Shuffle(_), &[scalar]) if self.type_of(scalar).lanes == 1 => {
                self.spread(scalar, lanes)
            }
            ([only], Form::Shuffle(inner), operands) if self.depth_of(*only).is_some() => {
                let (inner, operands) = (inner.clone(), operands.to_vec());
                let from: &dyn Fn(usize) -> usize = &|lane| inner[picks[lane]].into();
                self.shuffle(&operands, lanes, from)
            }
            _ => self.pure(
                Form::Shuffle(picks.iter().map(|&pick| pick as u16).collect()),
                sources,
                ty,
            ),
        }
    }

    /// The lanes of `parts`, which have one type, in order; then repeats up to a power of two.
    pub fn concatenate(&mut self, parts: &[Node]) -> Node {
        if let [only] = parts {
            return *only;
        }
        let (low, high) = parts.split_at(parts.len().next_power_of_two() / 2);
        let [low, high] = [low, high].map(|half| self.concatenate(half));
        let (lanes, fewer) = (self.type_of(low).lanes, self.type_of(high).lanes);
        let high = self.shuffle(&[high], lanes, |lane| lane % fewer);
        self.shuffle(&[low, high], 2 * lanes, |lane| lane)
    }

    /// A vector of these lanes of `sources`, which have one type.
    pub fn pick(&mut self, sources: &[Node], picks: &[(usize, usize)]) -> Node {
        let mut used: Vec<usize> = picks.iter().map(|&(source, _)| source).collect();
        used.sort_unstable();
        used.dedup();
        let parts: Vec<Node> = used.iter().map(|&source| sources[source]).collect();
        let width = self.type_of(parts[0]).lanes;
        let from = |lane: usize| {
            used.partition_point(|&source| source < picks[lane].0) * width + picks[lane].1
        };
        let lanes = picks.len();
        if parts.len() <= 2 || parts.len() * width <= 2 * lanes {
            let whole = self.concatenate(&parts);
            return self.shuffle(&[whole], lanes, from);
        }
        // A tree of shuffles that are no wider than the result.
        let is_late = |lane: usize| picks[lane].0 >= used[used.len() / 2];
        let halves = [false, true].map(|late| {
            let own = |lane: usize| (lane..lanes).chain(0..lane).find(|&it| is_late(it) == late);
            let picks: Vec<_> = (0..lanes).filter_map(own).map(|lane| picks[lane]).collect();
            self.pick(sources, &picks)
        });
        self.shuffle(&halves, lanes, |lane| usize::from(is_late(lane)) * lanes + lane)
    }

    /// Transposes each square of 2 or 4 lanes of as many vectors, by steps that stay inside a
    /// square: for 32-bit lanes, those are the cheapest shuffles of every SIMD instruction set.
    pub fn transpose(&mut self, rows: &[Node]) -> Vec<Node> {
        let (side, lanes) = (rows.len(), self.type_of(rows[0]).lanes);
        let mut interleave = |a: Node, b: Node, run: usize| {
            [0, side / 2].map(|half| {
                self.shuffle(&[a, b], lanes, |lane| {
                    let (square, at) = (lane - lane % side, lane % side);
                    at / run % 2 * lanes + square + half + at / (2 * run) * run + at % run
                })
            })
        };
        let [low, high] = interleave(rows[0], rows[1], 1);
        if side == 2 {
            return vec![low, high];
        }
        let [next_low, next_high] = interleave(rows[2], rows[3], 1);
        [interleave(low, next_low, 2), interleave(high, next_high, 2)].concat()
    }

    pub fn reinterpret(&mut self, node: Node, scalar: Scalar) -> Node {
        let from = self.type_of(node);
        match (from.bytes() / u64::from(scalar.bytes())) as usize {
            lanes if lanes == from.lanes => self.convert(Op::Bitcast, node, scalar),
            lanes => self.pure(Form::Reinterpret, &[node], Type { scalar, lanes }),
        }
    }

    /// `node` as it is kept in memory: see [`Type::stored`].
    pub fn stored_form(&mut self, node: Node) -> Node {
        let ty = self.type_of(node);
        if ty.scalar != Scalar::Bool {
            return self.convert(Op::Bitcast, node, ty.stored().scalar);
        }
        let one = self.constant(ty.stored(), 1);
        self.select(node, one, 0)
    }

    pub fn value_of_stored(&mut self, node: Node, scalar: Scalar) -> Node {
        if scalar == Scalar::Bool {
            self.compare(Op::INotEqual, node, 0)
        } else {
            self.convert(Op::Bitcast, node, scalar)
        }
    }

    /// `count` booleans from lane `first`, as the low bits of an `i64`.
    pub fn bits(&mut self, mask: Node, first: usize, count: usize) -> Node {
        let part = self.shuffle(&[mask], count, |lane| first + lane);
        match self.constants(part) {
            Some(lanes) => self.i64(lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane)),
            None => self.pure(Form::Bits, &[part], Type::one(Scalar::I64)),
        }
    }

    pub fn any(&mut self, mask: Node) -> Node {
        let (bits, _) = self.fold_bits(mask, Op::BitwiseOr);
        self.compare(Op::INotEqual, bits, 0)
    }

    pub fn all(&mut self, mask: Node) -> Node {
        let (bits, count) = self.fold_bits(mask, Op::BitwiseAnd);
        self.compare(Op::IEqual, bits, u64::MAX >> (64 - count))
    }

    fn fold_bits(&mut self, mask: Node, op: Op) -> (Node, usize) {
        let lanes = self.type_of(mask).lanes;
        let count = lanes.min(64);
        let first = self.bits(mask, 0, count);
        let bits = (count..lanes).step_by(count).fold(first, |bits, start| {
            let more = self.bits(mask, start, count);
            self.op(op, bits, more)
        });
        (bits, count)
    }
}
