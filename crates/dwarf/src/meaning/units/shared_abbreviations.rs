//! Decodes an abbreviation table once for all the units that share it (§7.5.3).

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use gimli::Encoding;

use crate::tables::abbreviations::Abbreviations;

/// What units must have in common to share one decoded table.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct TableKey {
    /// The start of their contribution to a package's `.debug_abbrev.dwo`, or else 0.
    pub contribution: usize,
    /// The table's offset in that contribution.
    pub offset: usize,
    pub encoding: Encoding,
}

struct TableUsers {
    first_unit: usize,
    /// Filled only once another unit uses the table.
    shared: Arc<OnceLock<Arc<Abbreviations>>>,
}

/// Keeps the tables that several units use. Most have one user, and are freed with that unit.
#[derive(Default)]
pub(super) struct SharedAbbreviations(Mutex<HashMap<TableKey, TableUsers>>);

impl SharedAbbreviations {
    /// The table for the unit with this index, which `read` decodes unless it has been kept.
    pub fn get(
        &self,
        key: TableKey,
        unit: usize,
        read: impl Fn() -> Abbreviations,
    ) -> Arc<Abbreviations> {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let users = tables.entry(key).or_insert_with(|| TableUsers {
            first_unit: unit,
            shared: Arc::default(),
        });
        let (is_shared, shared) = (users.first_unit != unit, Arc::clone(&users.shared));
        drop(tables);
        if is_shared || shared.get().is_some() {
            Arc::clone(shared.get_or_init(|| Arc::new(read())))
        } else {
            Arc::new(read())
        }
    }
}
