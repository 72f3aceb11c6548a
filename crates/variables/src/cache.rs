//! Caches what is costly to work out, so that many queries about one function or type read it once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opdwarf_dwarf::meaning::Die;

/// A full cache is emptied, so that a run over a whole kernel does not keep all of its DIEs.
const MAX_ENTRIES: usize = 1 << 16;

/// Identifies a DIE among all open files. A `DieKey` does not: those of two split files can be equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DieId {
    unit_address: usize,
    offset: usize,
}

impl DieId {
    /// The identity of a DIE, which is valid for as long as its unit lives.
    pub fn of(die: Die<'_, '_>) -> Self {
        Self {
            unit_address: std::ptr::from_ref(die.unit).addr(),
            offset: die.offset.0,
        }
    }
}

/// Identifies the range or location list that a DIE names, so that DIEs which share a list read it once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListKey {
    unit: DieId,
    form: gimli::DwForm,
    number: u64,
}

impl ListKey {
    /// None if the DIE's own attribute is missing or is an expression.
    pub fn of(die: Die<'_, '_>, attribute: gimli::DwAt) -> Option<Self> {
        let value = die.entry()?.value(attribute)?;
        value.expression().is_none().then(|| Self {
            unit: DieId::of(die.unit.root()),
            form: value.form,
            number: value.number,
        })
    }
}

/// A map that threads share, whose values are computed when they are first asked for.
pub struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The value for a key. No lock is held while `compute` runs, so that may use this cache too.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> Arc<V> {
        if let Some(value) = self.entries().get(&key) {
            return Arc::clone(value);
        }
        let value = Arc::new(compute());
        let mut entries = self.entries();
        if entries.len() == MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key, Arc::clone(&value));
        value
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, Arc<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
