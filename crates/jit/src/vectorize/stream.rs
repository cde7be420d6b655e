//! Copies the rows that a loop creeps along into scratch memory, a few trips' worth at a time.
//!
//! Rows a power of two apart, as those of most matrices are, share one set of the cache. Read
//! side by side they evict each other, and every trip misses. A copy misses once for each line.

use spirula_ir::{Op, Scalar};

use super::Vectorizer;
use super::group::Access;
use super::plan::{Plan, Spot};
use crate::analysis::{Root, Storage};
use crate::vector::Type;

/// How much of each row is copied, at least and at most.
const COPY_BYTES: [i64; 2] = [128, 256];
/// Far from any address.
const NOWHERE: u64 = 1 << 63;
const FEWEST_TRIPS: i64 = 8;
/// Of all the loads beside this one together.
const FEWEST_ROWS: usize = 4;
/// Rows a multiple of this apart fall in at most four sets of a first-level cache.
const CONFLICT_BYTES: i64 = 1024;

impl Vectorizer<'_> {
    /// A plan that reads the same values from a copy, if that is worth making.
    pub(super) fn through_copy(&mut self, access: &Access, plan: &Plan) -> Option<Plan> {
        let pointer = &access.pointer;
        let (Root::Fixed(Storage::Buffer { .. }), &[origin]) = (pointer.root, &plan.origins[..])
        else {
            return None;
        };
        let step = self.facts.step_of(pointer, self.innermost_loop()?);
        let length = COPY_BYTES.into_iter().find(|it| (1..=it / FEWEST_TRIPS).contains(&step))?;
        if access.is_volatile || !self.facts.is_read_only(pointer.aliases) {
            return None;
        }
        let mut offsets: Vec<i64> = plan.spots.iter().map(|spot| spot.offset).collect();
        offsets.sort_unstable();
        let rows: Vec<&[i64]> = offsets.chunk_by(|a, b| b - a < length).collect();
        let starts: Vec<i64> = rows.iter().map(|row| row[0]).collect();
        let widest = rows.iter().map(|row| row[row.len() - 1] - row[0]).max()?;
        let room = length - widest - i64::from(access.bytes) * access.members.len() as i64;
        let conflict = starts.iter().all(|start| (start - starts[0]) % CONFLICT_BYTES == 0);
        let are_many = starts.len() > 1 && starts.len() * access.alike >= FEWEST_ROWS;
        if !are_many || starts[0] < 0 || !conflict || room < length / 2 {
            return None;
        }

        // The copy stays right for the whole dispatch, as nothing writes to its source.
        let (copied_from, nowhere) = (self.b.declare(Type::one(Scalar::I64)), self.b.i64(NOWHERE));
        self.b.set_at_start(copied_from, nowhere);
        let (copy, scratch) =
            (self.b.reserve(starts.len() as u64 * length as u64), self.b.scratch());
        let look = |this: &mut Self| {
            let from = this.b.get(copied_from);
            let ahead = this.b.op(Op::ISub, origin, from);
            (ahead, this.b.compare(Op::ULessThanEqual, ahead, room as u64))
        };
        let window = self.window(pointer.root, 1);
        let offset = self.b.op(Op::ISub, origin, window.start);
        let can_copy = self.fits(offset, (starts[starts.len() - 1] + length) as u64, window.size);
        let (is_copied, cannot_copy) = (look(self).1, self.b.not(can_copy));
        let leaves_as_is = self.b.op(Op::LogicalOr, is_copied, cannot_copy);
        self.unless_rare(
            leaves_as_is,
            |_| {},
            |this| {
                let register = Type { scalar: Scalar::I8, lanes: this.target.vector_bytes() };
                for (&start, row) in starts.iter().zip(0..) {
                    for at in (0..length).step_by(register.lanes) {
                        let bytes = this.b.load(register, origin, start + at);
                        this.b.store(scratch, copy + row * length + at, bytes, None);
                    }
                }
                this.b.set(copied_from, origin);
            },
        );
        // Whatever is in the copy is inside the buffer, so this test stands for the plan's own.
        let (ahead, holds) = look(self);
        let spots = plan.spots.iter().map(|&spot| {
            let row = starts.partition_point(|&start| start <= spot.offset) - 1;
            Spot { offset: copy + row as i64 * length + spot.offset - starts[row], ..spot }
        });
        Some(Plan {
            origins: vec![self.b.op(Op::IAdd, scratch, ahead)],
            spots: spots.collect(),
            holds,
            is_run: false,
        })
    }
}
