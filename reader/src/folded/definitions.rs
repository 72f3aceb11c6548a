//! The functions that a unit defines, with or without code, by name and by place in the source.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{Die, Position, ScopeKind, Scopes, Unit, Units};

use crate::symbol_names::{qualifies, source_name, without_clone_suffix};

/// The file and line where a function is declared, which stand for its source text.
pub(super) type SourceStart = (Arc<str>, u64);

/// What a subprogram's DIE and its origins say of which function it is.
#[derive(Clone)]
pub(super) struct Definition {
    pub offset: UnitOffset,
    /// As `source_name` gives it for the function's symbol, unless it is bare.
    pub name: String,
    pub linkage_name: Option<String>,
    pub position: Position,
    pub is_external: bool,
    /// It has `DW_AT_inline` (§3.3.8.1).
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
            entry.is_flagged(gimli::DW_AT_external)
        };
        Self {
            offset: die.offset,
            name: source_name(&linkage_name.clone().unwrap_or_else(plain)),
            linkage_name,
            position,
            is_external: die.with_origins(units).any(is_external),
            is_abstract: (die.entry()).is_some_and(|entry| entry.has(gimli::DW_AT_inline)),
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

/// Built only for a unit that has an address with several functions or names.
pub(crate) struct Definitions {
    list: Vec<Definition>,
    by_name: HashMap<String, Vec<usize>>,
    without_linkage_name: Vec<usize>,
    starts: BTreeSet<SourceStart>,
}

impl Definitions {
    pub fn new<'a>(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut definitions = Self {
            list: Vec::new(),
            by_name: HashMap::new(),
            without_linkage_name: Vec::new(),
            starts: BTreeSet::new(),
        };
        for scope in Scopes::parse(units, unit).list {
            let die = unit.die(scope.offset);
            let is_declaration =
                || (die.entry()).is_some_and(|entry| entry.is_flagged(gimli::DW_AT_declaration));
            if scope.kind == ScopeKind::Block || is_declaration() {
                continue;
            }
            // After LTO or dwz, an inlined function's own DIE is in another unit.
            definitions
                .starts
                .extend(source_start(&die.declaration(units).position()));
            if scope.kind == ScopeKind::Subprogram {
                definitions.add(Definition::read(units, die));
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

    pub(super) fn all(&self) -> &[Definition] {
        &self.list
    }

    /// Whether a symbol with this source name may belong to any.
    pub fn has(&self, name: &str) -> bool {
        !self.named(name).is_empty()
    }

    /// Those that a symbol with this source name may belong to.
    pub(super) fn named(&self, name: &str) -> Vec<&Definition> {
        let is_qualified = name.contains(['(', ':']);
        let indexes = match self.by_name.get(name) {
            Some(indexes) => &indexes[..],
            None if is_qualified => &self.without_linkage_name,
            None => &[],
        };
        let found = indexes.iter().map(|&index| &self.list[index]);
        found.filter(|found| found.may_be(name)).collect()
    }

    /// The function whose text a line most likely lies in: the last one declared at or before it.
    pub(super) fn around(&self, position: &Position) -> Option<&SourceStart> {
        let place = source_start(position)?;
        let start = self.starts.range(..=&place).next_back()?;
        (start.0 == place.0).then_some(start)
    }
}

pub(super) fn source_start(position: &Position) -> Option<SourceStart> {
    let file = position.file.clone()?;
    (position.line > 0).then_some((file, position.line))
}
