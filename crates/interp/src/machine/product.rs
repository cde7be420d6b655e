//! The multiply-add of whole cooperative matrices.

use multiversion::multiversion;
use spirula_ir::{Scalar, Tiles};

use super::Machine;
use crate::mask::Mask;
use crate::plan::{Product, Register};

impl Machine<'_> {
    pub(super) fn multiply(&mut self, product: &Product) {
        let float = |bits: u64| f32::from_bits(bits as u32);
        let Self { registers, active, workspace, .. } = self;
        let given = |register: Register, lane| registers[register].bits().lane(lane);
        match product.scalar {
            Scalar::F32 => product.fold(active, workspace, given, |a, b, sum| {
                float(a).mul_add(float(b), float(sum)).to_bits().into()
            }),
            Scalar::F64 => product.fold(active, workspace, given, |a, b, sum| {
                f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(sum)).to_bits()
            }),
            Scalar::I32 => product.fold(active, workspace, given, |a, b, sum| {
                (a as u32).wrapping_mul(b as u32).wrapping_add(sum as u32).into()
            }),
            _ => product
                .fold(active, workspace, given, |a, b, sum| a.wrapping_mul(b).wrapping_add(sum)),
        }
        for (component, &result) in product.results.iter().enumerate() {
            registers.write(result, |_, lanes| product.spread(active, workspace, component, lanes));
        }
    }
}

/// A, B and C for each run of owners. Each matrix has a spare element at its end.
pub type Workspace = Vec<[Vec<u64>; 3]>;

impl Product {
    /// The runs of owners that the active lanes are among.
    fn teams(&self, active: &Mask) -> std::ops::Range<usize> {
        active.span().start / self.tiles.owners..active.span().end.div_ceil(self.tiles.owners)
    }

    /// Passes each element of C through `step` with its row of A and its column of B, along K.
    #[inline(always)]
    pub fn fold(
        &self,
        active: &Mask,
        workspace: &mut Workspace,
        element: impl Fn(Register, usize) -> u64,
        step: impl Fn(u64, u64, u64) -> u64 + Copy,
    ) {
        let (teams, Tiles { owners, places, .. }) = (self.teams(active), &self.tiles);
        workspace.resize_with(workspace.len().max(teams.end), Default::default);
        for (team, matrices) in workspace.iter_mut().enumerate().take(teams.end).skip(teams.start) {
            for (which, (matrix, count)) in
                matrices.iter_mut().zip(self.tiles.elements()).enumerate()
            {
                matrix.resize(count + 1, 0);
                for (&register, places) in
                    self.operands[which].iter().zip(places[which].chunks(*owners))
                {
                    for (lane, &place) in (team * owners..).zip(places) {
                        matrix[count.min(place as usize)] = element(register, lane);
                    }
                }
            }
            accumulate(&self.tiles, matrices, step);
        }
    }

    /// Gives each lane one of its elements of what was folded.
    pub fn spread(
        &self,
        active: &Mask,
        workspace: &Workspace,
        component: usize,
        lanes: &mut [u64],
    ) {
        let (owners, count) = (self.tiles.owners, self.tiles.elements()[2]);
        let places = &self.tiles.places[2][component * owners..][..owners];
        for team in self.teams(active) {
            let sums = &workspace[team][2][..count];
            for (lane, &place) in lanes[team * owners..].iter_mut().zip(places) {
                *lane = sums.get(place as usize).copied().unwrap_or(0);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma+f16c"))]
fn accumulate<F: Fn(u64, u64, u64) -> u64>(tiles: &Tiles, matrices: &mut [Vec<u64>; 3], step: F) {
    let [a, b, c] = matrices;
    for (terms, sums) in
        a.chunks_exact(tiles.depth).zip(c.chunks_exact_mut(tiles.columns)).take(tiles.rows)
    {
        for (&x, row) in terms.iter().zip(b.chunks_exact(tiles.columns)) {
            for (sum, &y) in sums.iter_mut().zip(row) {
                *sum = step(x, y, *sum);
            }
        }
    }
}
