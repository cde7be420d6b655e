//! Ways to give each invocation a few slots of an array, no two invocations the same one.

use super::Generator;
use super::dice::Dice;
use super::index::Index;

#[derive(Clone, Copy)]
pub struct Ownership {
    owners: u32,
    /// How many slots each has.
    pub slots: u32,
    order: Order,
    layout: Layout,
    offset: u32,
}

/// Gives each owner a different rank.
#[derive(Clone, Copy)]
enum Order {
    Plain,
    Reversed,
    Rotated(u32),
    Swizzled(u32),
    Transposed { width: u32 },
}

#[derive(Clone, Copy)]
enum Layout {
    /// `rank * stride + slot`
    Rows { stride: u32 },
    /// `slot * ranks + rank`
    Columns,
    /// `rank / width * stride + slot * width + rank % width`
    Tiles { width: u32, stride: u32 },
}

impl Ownership {
    /// Each owner has the slot of its own number.
    pub fn plain(owners: u32) -> Self {
        Self { owners, slots: 1, order: Order::Plain, layout: Layout::Columns, offset: 0 }
    }

    /// Any way that fits in `room` slots, which are at least one for each owner.
    pub fn any(dice: &Dice, owners: u32, room: u32) -> Self {
        let (slots, width) = (dice.pick(&[1, 1, 2, 2, 3, 4, 4, 8]), dice.factor());
        let padding = dice.pick(&[0, 0, 0, 1, 4]);
        let order = dice.weighted(&[
            (10, Order::Plain),
            (2, Order::Reversed),
            (2, Order::Rotated(dice.roll(0..owners))),
            (1, Order::Swizzled(dice.roll(1..8))),
            (2, Order::Transposed { width }),
        ]);
        let layout = dice.weighted(&[
            (5, Layout::Rows { stride: slots + padding }),
            (3, Layout::Columns),
            (2, Layout::Tiles { width, stride: width * slots + padding }),
        ]);
        let any = Self { owners, slots, order, layout, offset: dice.pick(&[0, 0, 0, 1, 3, 8]) };
        if any.length() <= room { any } else { Self::plain(owners) }
    }

    fn ranks(self) -> u32 {
        match self.order {
            Order::Swizzled(_) => self.owners.next_multiple_of(8),
            Order::Transposed { width } => self.owners.next_multiple_of(width),
            _ => self.owners,
        }
    }

    /// How long the array has to be.
    pub fn length(self) -> u32 {
        self.offset
            + match self.layout {
                Layout::Rows { stride } => self.ranks() * stride,
                Layout::Columns => self.ranks() * self.slots,
                Layout::Tiles { width, stride } => self.ranks().div_ceil(width) * stride,
            }
    }
}

impl Generator<'_> {
    /// Where an owner's slots start, and the distance from each to the next.
    pub fn first_slot(&mut self, ownership: Ownership, owner: Index) -> (Index, u32) {
        let (rank, offset) = (self.rank(ownership, owner), Index::constant(ownership.offset));
        match ownership.layout {
            Layout::Rows { stride } => (self.affine(rank, stride, offset), 1),
            Layout::Columns => (self.sum(rank, offset), ownership.ranks()),
            Layout::Tiles { width, stride } => {
                let [tile, column] = self.divide(rank, width);
                let column = self.sum(column, offset);
                (self.affine(tile, stride, column), width)
            }
        }
    }

    fn rank(&mut self, ownership: Ownership, owner: Index) -> Index {
        let max = ownership.ranks() - 1;
        let value = match ownership.order {
            Order::Plain => owner.value,
            Order::Reversed => self.binary("ISub", Index::constant(max).value, owner.value),
            Order::Rotated(distance) => {
                let ahead = self.sum(owner, Index::constant(distance));
                self.divide(ahead, ownership.owners)[1].value
            }
            Order::Swizzled(bits) => self.by("BitwiseXor", owner.value, bits),
            Order::Transposed { width } => {
                let [row, column] = self.divide(owner, width);
                self.affine(column, ownership.ranks() / width, row).value
            }
        };
        Index { value, max, ..owner }
    }
}
