//! Finds the IR's source files among those of a unit's line table (§6.2.4).

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use opdwarf_dwarf::meaning::Unit;
use opdwarf_importer::recovered::{SourceFile, UnitSource};

/// A unit's primary source file and compilation directory.
pub fn source_of(unit: &Unit<'_>) -> UnitSource {
    let path = |text: Option<&[u8]>| {
        String::from_utf8_lossy(text.unwrap_or_default())
            .as_ref()
            .into()
    };
    UnitSource {
        name: path(unit.name),
        directory: path(unit.comp_dir),
    }
}

/// The files of one line table, with those that it lacks.
pub struct Files<'u, 'a> {
    unit: &'u Unit<'a>,
    /// The name of the unit's primary source file.
    pub primary: PathBuf,
    by_whole_path: HashMap<PathBuf, u64>,
    /// The index that each file of the IR got, by the address of its description.
    known: HashMap<*const SourceFile, u64>,
    first_new: u64,
    /// The files to add to the table. They had only operations that never led a packet.
    pub new: Vec<Rc<SourceFile>>,
}

impl<'u, 'a> Files<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>) -> Self {
        let indexes = unit.file_indexes().unwrap_or_default();
        let entry = |index| Some((unit.whole_path(&unit.path(index)?), index));
        Self {
            unit,
            primary: source_of(unit).name,
            by_whole_path: indexes.clone().filter_map(entry).collect(),
            known: HashMap::new(),
            first_new: indexes.end,
            new: Vec::new(),
        }
    }

    /// The index of a file that the IR's unit `source` names. A file that is new gets one.
    pub fn index(&mut self, file: &Rc<SourceFile>, source: &UnitSource) -> u64 {
        if let Some(&index) = self.known.get(&Rc::as_ptr(file)) {
            return index;
        }
        // The IR may have been written in another directory than the object.
        let is_primary = source.directory.join(&file.path) == source.directory.join(&source.name);
        let path: &Path = if is_primary {
            &self.primary
        } else {
            &file.path
        };
        let whole_path = self.unit.whole_path(&path.to_string_lossy());
        let index = *self.by_whole_path.entry(whole_path).or_insert_with(|| {
            self.new.push(Rc::clone(file));
            self.first_new + self.new.len() as u64 - 1
        });
        self.known.insert(Rc::as_ptr(file), index);
        index
    }
}
