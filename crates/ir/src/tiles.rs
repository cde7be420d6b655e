//! The literals of an [`Op::MultiplyTiles`](crate::Op::MultiplyTiles).

/// The shape of `A * B + C`, and which invocation has which element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiles {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// Each run of this many invocations has matrices of its own.
    pub owners: usize,
    /// For A, B and C: by component and then by owner, the index of an element in its matrix,
    /// row by row. One that is past the end is no element.
    pub places: [Vec<u32>; 3],
}

impl Tiles {
    pub(crate) fn literals(&self) -> Vec<u32> {
        let sizes = [self.rows, self.columns, self.depth, self.owners].map(|size| size as u32);
        [&sizes[..], &self.places.concat()].concat()
    }

    /// `lengths` are those of the three arguments.
    pub fn read(literals: &[u32], lengths: [usize; 3]) -> Option<Self> {
        let (sizes, mut rest) = literals.split_first_chunk()?;
        let [rows, columns, depth, owners] = sizes.map(|size| size as usize);
        let [a, b, c] =
            lengths.map(|length| rest.split_off(..length * owners).map(<[u32]>::to_vec));
        let tiles = Self { rows, columns, depth, owners, places: [a?, b?, c?] };
        let are_whole = tiles
            .elements()
            .into_iter()
            .zip(&tiles.places)
            .all(|(count, places)| (1..=places.len()).contains(&count));
        (are_whole && rest.is_empty()).then_some(tiles)
    }

    /// Of A, B and C.
    pub fn elements(&self) -> [usize; 3] {
        [self.rows * self.depth, self.depth * self.columns, self.rows * self.columns]
    }
}
