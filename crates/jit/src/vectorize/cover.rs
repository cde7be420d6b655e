//! Finds a few wide loads that between them hold some spots.

use super::plan::Spot;

pub struct Cover {
    pub lanes: usize,
    pub starts: Vec<Spot>,
    /// Of a lane.
    bytes: usize,
}

impl Cover {
    /// The fewest loads of one width, up to `widest` lanes, that hold the sorted `spots`.
    pub fn cheapest(spots: &[Spot], bytes: usize, widest: usize) -> Self {
        let covers =
            (0..=widest.ilog2()).filter_map(|power| Self::of_width(spots, bytes, 1 << power));
        covers.min_by_key(|cover| cover.starts.len()).expect("scalars cover anything")
    }

    /// No load reaches outside the spots of its origin, since only that span is checked. Spots need not
    /// be in step with each other: a block of 34 bytes puts the next one's words between its own.
    fn of_width(spots: &[Spot], bytes: usize, lanes: usize) -> Option<Self> {
        let mut cover = Self { lanes, starts: Vec::new(), bytes };
        for class in spots.chunk_by(|a, b| a.origin == b.origin) {
            let latest = class[class.len() - 1].offset - ((lanes - 1) * bytes) as i64;
            for &spot in class {
                if cover.position(spot).is_none() {
                    let excess = ((spot.offset - latest).max(0) as usize).next_multiple_of(bytes);
                    let offset = Some(spot.offset - excess as i64)
                        .filter(|&it| it >= class[0].offset && excess < lanes * bytes)?;
                    cover.starts.push(Spot { offset, ..spot });
                }
            }
        }
        Some(cover)
    }

    fn position(&self, spot: Spot) -> Option<(usize, usize)> {
        self.starts.iter().enumerate().find_map(|(load, start)| {
            let distance = usize::try_from(spot.offset - start.offset).ok()?;
            let is_held = start.origin == spot.origin
                && distance.is_multiple_of(self.bytes)
                && distance / self.bytes < self.lanes;
            is_held.then_some((load, distance / self.bytes))
        })
    }

    /// The load that holds `spot`, and its lane there.
    pub fn find(&self, spot: Spot) -> (usize, usize) {
        self.position(spot).expect("every spot is covered")
    }
}
