//! Follows references, within the unit under check and beyond it (DWARF 5 §7.5.5).

use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Entry, MAX_LINKS};
use opdwarf_dwarf::tables::value::Value;

use crate::context::Context;
use crate::targets::{OtherUnits, Target};
use crate::tree::Node;

pub fn is_local_reference(form: DwForm) -> bool {
    matches!(
        form,
        DW_FORM_ref4 | DW_FORM_ref1 | DW_FORM_ref2 | DW_FORM_ref8 | DW_FORM_ref_udata
    )
}

pub fn is_supplementary_reference(form: DwForm) -> bool {
    matches!(
        form,
        DW_FORM_ref_sup4 | DW_FORM_ref_sup8 | DW_FORM_GNU_ref_alt
    )
}

impl<'u, 'a> Context<'u, 'a> {
    fn is_in_this_unit(&self, entry: Entry<'_, 'a>) -> bool {
        entry.unit.index == self.unit.index
            && entry.unit.is_supplementary() == self.unit.is_supplementary()
    }

    /// Finds a DIE in the tree of the unit under check. None if it belongs to another unit.
    pub fn node(&self, entry: Entry<'_, 'a>) -> Option<Node<'_, 'a>> {
        if !self.is_in_this_unit(entry) {
            return None;
        }
        self.tree.at(entry.offset)
    }

    /// Resolves a reference that is an offset in the unit under check.
    #[inline(always)]
    pub fn in_unit(&self, offset: u64) -> Target<'_, 'a> {
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        match self.tree.at(UnitOffset(offset)) {
            Some(die) => Target::Die(die.entry),
            None if !self.tree.is_whole() => Target::Unknown,
            None => Target::Nothing,
        }
    }

    /// Resolves a reference that is an offset in `.debug_info`.
    pub fn in_section(&self, offset: u64) -> Target<'_, 'a> {
        let own = offset.checked_sub(self.unit.header.start as u64);
        match own.filter(|&own| own < self.unit.bytes.len() as u64) {
            Some(own) if self.unit.home == gimli::SectionId::DebugInfo => self.in_unit(own),
            _ => self.file.dies.at(offset),
        }
    }

    /// Resolves `value`, an attribute of `from`. The result is `Unknown` if the value is not a
    /// reference.
    #[inline(always)]
    pub fn follow(&self, from: Entry<'_, 'a>, value: Value<'a>) -> Target<'_, 'a> {
        if is_local_reference(value.form) && self.is_in_this_unit(from) {
            return self.in_unit(value.number);
        }
        let supplementary = self.file.supplementary_dies.as_ref();
        let home: &OtherUnits<'u, 'a> = match supplementary {
            Some(dies) if from.unit.is_supplementary() => dies,
            _ => &self.file.dies,
        };
        match value.form {
            DW_FORM_ref_addr if self.is_in_this_unit(from) => self.in_section(value.number),
            DW_FORM_ref_addr => home.at(value.number),
            DW_FORM_ref_sig8 => match home.units.with_signature(value.number) {
                Some((unit, offset)) => home
                    .in_unit(unit, offset)
                    .entry()
                    .map_or(Target::Unknown, Target::Die),
                None => Target::Unknown,
            },
            form if is_local_reference(form) => home.in_unit(
                from.unit.index,
                UnitOffset(usize::try_from(value.number).unwrap_or(usize::MAX)),
            ),
            form if is_supplementary_reference(form) => {
                supplementary.map_or(Target::Unknown, |dies| dies.at(value.number))
            }
            _ => Target::Unknown,
        }
    }

    /// The DIE that the attribute `name` of `from` refers to.
    pub fn target(&self, from: Entry<'_, 'a>, name: DwAt) -> Option<Entry<'_, 'a>> {
        self.follow(from, from.value(name)?).entry()
    }

    /// The abstract origin or else the specification of a DIE, from which it inherits attributes
    /// (§2.13.2, §3.3.8).
    pub fn origin(&self, from: Entry<'_, 'a>) -> Option<Entry<'_, 'a>> {
        self.target(from, DW_AT_abstract_origin)
            .or_else(|| self.target(from, DW_AT_specification))
    }

    /// A DIE, followed by its chain of abstract origins and specifications.
    pub fn with_origins<'c>(&'c self, from: Entry<'c, 'a>) -> impl Iterator<Item = Entry<'c, 'a>> {
        std::iter::successors(Some(from), |&entry| self.origin(entry)).take(MAX_LINKS)
    }

    /// Whether neither a DIE nor any of its origins has the attribute. False if an origin cannot be
    /// resolved.
    pub fn lacks(&self, from: Entry<'_, 'a>, name: DwAt) -> bool {
        let last = self
            .with_origins(from)
            .map(|entry| (!entry.has_code(name)).then_some(entry))
            .reduce(|before, entry| before.and(entry));
        last.flatten()
            .is_some_and(|last| !last.has(DW_AT_abstract_origin) && !last.has(DW_AT_specification))
    }

    /// Describes a DIE for a message: its tag, and its name if it has one.
    pub fn mention(&self, entry: Entry<'_, 'a>) -> String {
        let tag = self.names.tag(entry.tag());
        match entry.die().declaration(self.units).name() {
            Some(name) => format!("{tag} `{name}`"),
            None => tag,
        }
    }
}
