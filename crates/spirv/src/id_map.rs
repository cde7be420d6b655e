//! A table keyed by id whose size follows its content, whatever the ids are.

use rustc_hash::FxHashMap;

use crate::Id;

/// As fast as a vector where ids are dense, which they nearly always are.
#[derive(Clone, Debug)]
pub struct IdMap<T> {
    dense: Vec<Option<T>>,
    /// The ids that would have left `dense` mostly empty when they were inserted.
    sparse: FxHashMap<Id, T>,
    inserted: usize,
}

impl<T> IdMap<T> {
    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.dense.get(id as usize).and_then(Option::as_ref).or_else(|| self.sparse.get(&id))
    }

    /// Sets the value of `id`, and returns its old one.
    #[inline]
    pub fn insert(&mut self, id: Id, value: T) -> Option<T> {
        self.inserted += 1;
        let index = id as usize;
        if index >= self.dense.len() {
            if index > 4096 + 8 * self.inserted {
                return self.sparse.insert(id, value);
            }
            self.dense.resize_with(index + 1, || None);
        }
        let moved = if self.sparse.is_empty() { None } else { self.sparse.remove(&id) };
        self.dense[index].replace(value).or(moved)
    }
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), inserted: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_id_keeps_its_value_as_the_table_grows_past_it() {
        let mut map = IdMap::default();
        assert_eq!((map.insert(u32::MAX, 1), map.insert(9000, 2)), (None, None));
        assert!(map.dense.is_empty());
        for id in (1..10_000).filter(|&id| id != 9000) {
            map.insert(id, 0);
        }
        assert_eq!((map.get(u32::MAX), map.get(9000), map.get(10_000)), (Some(&1), Some(&2), None));
        assert_eq!((map.insert(9000, 3), map.get(9000)), (Some(2), Some(&3)));
    }
}
