//! A unit's file table (DWARF 5 §6.2.4).

use std::collections::HashMap;
use std::rc::Rc;

pub struct Files {
    table: Vec<Rc<str>>,
    indexes: HashMap<Rc<str>, u64>,
}

impl Files {
    /// File 0 must be the unit's own. As GCC does, we repeat it as file 1 and refer only to that,
    /// since 0 meant no file before DWARF 5 and some readers still take it so.
    pub fn new(primary: &Rc<str>) -> Self {
        Self {
            table: vec![primary.clone(); 2],
            indexes: HashMap::from([(primary.clone(), 1)]),
        }
    }

    pub fn index(&mut self, file: &Rc<str>) -> u64 {
        *self.indexes.entry(file.clone()).or_insert_with(|| {
            self.table.push(file.clone());
            self.table.len() as u64 - 1
        })
    }

    pub fn into_table(self) -> Vec<Rc<str>> {
        self.table
    }
}
