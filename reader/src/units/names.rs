//! Demangles each function's name once, since that costs more than all the rest of a lookup.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use opdwarf_dwarf::meaning::Declaration;

use crate::symbol_names::source_name;

/// The cache has this many locks, so that threads seldom wait for each other.
const SHARDS: usize = 32;

/// The bytes in the file from which a name is made.
#[derive(PartialEq, Eq, Hash)]
enum StoredName<'a> {
    Die([Option<&'a [u8]>; 2]),
    Symbol(&'a str),
}

/// The names that lookups in one file have needed so far.
#[derive(Default)]
pub(crate) struct NameCache<'a> {
    shard_hasher: RandomState,
    shards: [Mutex<HashMap<StoredName<'a>, Option<Arc<str>>>>; SHARDS],
}

impl<'a> NameCache<'a> {
    /// The same as [`Declaration::name`].
    pub fn of_die(&self, declaration: &Declaration<'_, 'a>) -> Option<Arc<str>> {
        let stored = declaration.stored_names();
        // Copying a plain name is cheaper than sharing it between threads.
        if let [name, None] = stored {
            return Some(String::from_utf8_lossy(name?).into());
        }
        self.get(StoredName::Die(stored), || declaration.name())
    }

    /// The same as [`source_name`].
    pub fn of_symbol(&self, symbol: &'a str) -> Arc<str> {
        let name = self.get(StoredName::Symbol(symbol), || Some(source_name(symbol)));
        name.unwrap_or_default()
    }

    fn get(&self, key: StoredName<'a>, make: impl FnOnce() -> Option<String>) -> Option<Arc<str>> {
        let shard = &self.shards[self.shard_hasher.hash_one(&key) as usize % SHARDS];
        let mut names = shard.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.entry(key).or_insert_with(|| make().map(Arc::from));
        name.clone()
    }
}
