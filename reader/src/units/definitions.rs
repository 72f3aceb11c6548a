//! The functions that a unit defines, with or without code, by name and by place in the source.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, Position, Unit, Units};

use crate::symbol_names::{qualifies, source_name, without_clone_suffix};

/// The file and line where a function is declared, which stand for its source text.
pub(crate) type SourceStart = (Arc<str>, u64);

/// What a subprogram's DIE and its origins say of which function it is.
#[derive(Clone)]
pub(crate) struct Definition {
    pub offset: UnitOffset,
    /// What `source_name` gives for the function's symbol or, without a linkage name, the unqualified name.
    pub name: String,
    pub linkage_name: Option<String>,
    pub position: Position,
    pub is_external: bool,
    /// Whether it has `DW_AT_inline` (§3.3.8.1).
    pub is_abstract: bool,
    /// The declaration's file, as units with different compilation directories agree on it.
    full_path: PathBuf,
}

impl Definition {
    pub fn read<'a>(units: &Units<'a>, die: Die<'_, 'a>) -> Self {
        let declaration = die.declaration(units);
        let linkage_name = declaration.linkage_name();
        let plain = || declaration.name().unwrap_or_default();
        let position = declaration.position();
        let full_path = (die.unit).whole_path(position.file.as_deref().unwrap_or_default());
        let is_external = |(_, entry): (_, opdwarf_dwarf::meaning::Entry<'_, '_>)| {
            entry.is_flagged(DW_AT_external)
        };
        Self {
            offset: die.offset,
            name: source_name(&linkage_name.clone().unwrap_or_else(plain)),
            linkage_name,
            position,
            is_external: die.with_origins(units).any(is_external),
            is_abstract: (die.entry()).is_some_and(|entry| entry.has(DW_AT_inline)),
            full_path,
        }
    }

    /// What the copies of one inline function or template have in common across units.
    pub fn identity(&self) -> Option<(String, u64, Option<PathBuf>)> {
        let path = (!self.is_external).then(|| self.full_path.clone());
        (self.position.line > 0).then(|| (self.name.clone(), self.position.line, path))
    }

    /// Whether a symbol with this source name may be the function's.
    pub fn may_be(&self, name: &str) -> bool {
        self.name == name || (self.linkage_name.is_none() && qualifies(name, &self.name))
    }

    /// The symbol that the DIE names, which those of its clones start with.
    pub fn symbol(&self) -> &str {
        without_clone_suffix(self.linkage_name.as_ref().unwrap_or(&self.name))
    }
}

/// The subprograms of one unit. This is built only for a unit in which code has several functions or names.
pub(crate) struct Definitions {
    list: Vec<Definition>,
    by_name: HashMap<String, Vec<usize>>,
    without_linkage_name: Vec<usize>,
}

impl Definitions {
    pub fn new<'a>(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut definitions = Self {
            list: Vec::new(),
            by_name: HashMap::default(),
            without_linkage_name: Vec::new(),
        };
        for entry in unit.entries().flatten() {
            if entry.tag() == DW_TAG_subprogram && !entry.is_flagged(DW_AT_declaration) {
                definitions.add(Definition::read(units, entry.die()));
            }
        }
        definitions
    }

    fn add(&mut self, definition: Definition) {
        let index = self.list.len();
        if definition.linkage_name.is_none() {
            self.without_linkage_name.push(index);
        }
        let same_name = self.by_name.entry(definition.name.clone());
        same_name.or_default().push(index);
        self.list.push(definition);
    }

    /// The definitions, in DIE order.
    pub fn all(&self) -> &[Definition] {
        &self.list
    }

    /// Whether a symbol with this source name may belong to any of the definitions.
    pub fn has(&self, name: &str) -> bool {
        !self.named(name).is_empty()
    }

    /// The definitions that a symbol with this source name may belong to.
    pub fn named(&self, name: &str) -> Vec<&Definition> {
        let is_qualified = name.contains(['(', ':']);
        let indexes = match self.by_name.get(name) {
            Some(indexes) => &indexes[..],
            None if is_qualified => &self.without_linkage_name,
            None => &[],
        };
        let found = indexes.iter().map(|&index| &self.list[index]);
        found.filter(|found| found.may_be(name)).collect()
    }
}

/// Where the source text of each function starts that a unit defines or inlines.
pub(crate) struct SourceStarts(BTreeSet<SourceStart>);

impl SourceStarts {
    pub fn new<'a>(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let (mut starts, mut origins) = (BTreeSet::new(), HashSet::default());
        for entry in unit.entries().flatten() {
            // After LTO or dwz, an inlined function's own DIE is in another unit.
            let is_function = [DW_TAG_subprogram, DW_TAG_inlined_subroutine].contains(&entry.tag());
            if !is_function || entry.is_flagged(DW_AT_declaration) {
                continue;
            }
            let has_position = entry.has(DW_AT_decl_file) || entry.has(DW_AT_decl_line);
            if has_position || origins.insert(entry.origin(units).map(Die::key)) {
                starts.extend(source_start(&entry.die().declaration(units).position()));
            }
        }
        Self(starts)
    }

    /// The function whose text a line most likely lies in: the last one declared at or before it.
    pub fn around(&self, position: &Position) -> Option<&SourceStart> {
        let line = source_start(position)?;
        let start = self.0.range(..=&line).next_back()?;
        (start.0 == line.0).then_some(start)
    }
}

/// A position as the start of a function's text. None if its file or line is unknown.
pub(crate) fn source_start(position: &Position) -> Option<SourceStart> {
    let file = position.file.clone()?;
    (position.line > 0).then_some((file, position.line))
}
