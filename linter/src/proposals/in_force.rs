//! Decides which of the proposals' attributes apply in a unit: those whose `requires` attribute is on
//! the unit's root DIE.

use std::cell::OnceCell;
use std::collections::HashSet;

use gimli::DwAt;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_vocabulary::Vocabulary;

pub struct ProposedAttributes<'u, 'a> {
    pub vocabulary: &'u Vocabulary,
    unit: &'u Unit<'a>,
    on_root: OnceCell<HashSet<u16>>,
}

impl<'u, 'a> ProposedAttributes<'u, 'a> {
    pub fn new(vocabulary: &'u Vocabulary, unit: &'u Unit<'a>) -> Self {
        Self {
            vocabulary,
            unit,
            on_root: OnceCell::new(),
        }
    }

    /// Whether a proposal's attribute applies in this unit. None if no proposal declares the attribute.
    pub fn has(&self, name: DwAt) -> Option<bool> {
        let declaration = self.vocabulary.declared().attributes.get(&name.0)?;
        let read = || {
            let root = self.unit.root().entry();
            let attributes = root.iter().flat_map(|root| &root.abbreviation.attributes);
            attributes.map(|attribute| attribute.name.0).collect()
        };
        let requires = declaration.requires;
        Some(requires.is_none_or(|code| self.on_root.get_or_init(read).contains(&code)))
    }
}
