//! Pools of timestamps.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::QueryResultFlags as Flags;
use parking_lot::Mutex;
use spirula_base::{Error, Limit, Result, limit};
use spirula_runtime::Memory;

const QUERIES: Limit = limit(1 << 24, "queries in a pool");

pub struct QueryPool(Mutex<Vec<Option<u64>>>);

/// A command that changes queries, and no memory.
#[derive(Clone)]
pub enum Mark {
    Timestamp(Arc<QueryPool>, usize),
    Reset(Arc<QueryPool>, Range<usize>),
}

/// Some queries' results, and how to lay them out.
pub struct Results {
    pub pool: Arc<QueryPool>,
    pub queries: Range<usize>,
    pub stride: u64,
    pub flags: Flags,
}

impl QueryPool {
    pub fn new(count: u32) -> Result<Self> {
        QUERIES.check(count.into())?;
        Ok(Self(vec![None; count as usize].into()))
    }

    pub fn range(&self, first: u32, count: u32) -> Result<Range<usize>> {
        let (queries, size) =
            (first as usize..first as usize + count as usize, self.0.lock().len());
        if queries.end > size {
            return Err(Error::usage(format!(
                "queries {queries:?} are used, but their pool has only {size}"
            )));
        }
        Ok(queries)
    }

    pub fn reset(&self, queries: Range<usize>) {
        self.0.lock()[queries].fill(None);
    }
}

impl Mark {
    pub fn apply(&self, nanoseconds: u64) {
        match self {
            Self::Timestamp(pool, query) => pool.0.lock()[*query] = Some(nanoseconds),
            Self::Reset(pool, queries) => pool.reset(queries.clone()),
        }
    }
}

impl Results {
    fn values(&self) -> Vec<Option<u64>> {
        self.pool.0.lock()[self.queries.clone()].to_vec()
    }

    pub fn are_ready(&self) -> bool {
        self.values().iter().all(Option::is_some)
    }

    fn value_bytes(&self) -> u32 {
        if self.flags.contains(Flags::TYPE_64) { 8 } else { 4 }
    }

    /// The bytes of each result, from the start of the first.
    pub fn places(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let size = u64::from(self.value_bytes())
            << u8::from(self.flags.contains(Flags::WITH_AVAILABILITY));
        let stride = self.stride;
        (0..self.queries.len() as u64).map(move |index| index * stride..index * stride + size)
    }

    /// Gives whether all were ready.
    pub fn write(&self, target: Memory) -> bool {
        let (values, bytes) = (self.values(), self.value_bytes());
        for (value, place) in values.iter().zip(self.places()) {
            value.iter().for_each(|&value| target.store(place.start, bytes, value));
            if self.flags.contains(Flags::WITH_AVAILABILITY) {
                target.store(place.start + u64::from(bytes), bytes, value.is_some().into());
            }
        }
        values.iter().all(Option::is_some)
    }
}
