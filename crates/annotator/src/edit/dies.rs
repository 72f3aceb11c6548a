//! Changes a unit's DIEs and adds new ones (§7.5.2).

use std::collections::BTreeMap;

use gimli::SectionId::DebugInfo;
use gimli::constants::*;
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::meaning::{Die, Entry, Unit};
use opdwarf_producer::pieces::{Abbreviation, Datum};

use super::abbreviations::AbbreviationTables;
use super::splices::Edits;
use crate::anchor::{Anchor, Label, Piece, Place, Word, Writer};
use crate::error::Cause;

#[derive(Clone)]
pub struct Attribute {
    name: DwAt,
    /// None lets the producer choose.
    form: Option<DwForm>,
    value: Datum<Anchor>,
}

impl Attribute {
    pub fn new(name: DwAt, value: Datum<Anchor>) -> Self {
        Self {
            name,
            form: None,
            value,
        }
    }

    pub fn constant(name: DwAt, value: impl Into<u64>) -> Self {
        Self::new(name, Datum::Constant(value.into()))
    }

    pub fn word(name: DwAt, form: DwForm, value: Word) -> Self {
        Self {
            name,
            form: Some(form),
            value: Datum::Word(value),
        }
    }

    /// A reference from a DIE of `unit`.
    pub fn reference(name: DwAt, target: Place, unit: &Unit<'_>) -> Self {
        let (start, end) = (unit.header.start, unit.header.end);
        match target {
            Place::Old(_, offset) if !(start..end).contains(&offset) => {
                Self::word(name, DW_FORM_ref_addr, Anchor::InSection(target).into())
            }
            die => Self::word(
                name,
                DW_FORM_ref4,
                Anchor::InUnit { unit: start, die }.into(),
            ),
        }
    }
}

/// A DIE of the unit: one that the compiler wrote, or the index of a new one.
#[derive(Clone, Copy)]
pub enum AnyDie<'u, 'a> {
    Old(Die<'u, 'a>),
    New(usize),
}

struct NewDie {
    label: Label,
    tag: DwTag,
    attributes: Vec<Attribute>,
    children: Vec<usize>,
}

#[derive(Default)]
struct Change {
    removed: Vec<DwAt>,
    added: Vec<Attribute>,
    children: Vec<usize>,
}

/// The changes to one unit's DIEs.
pub struct DieEditor<'u, 'a> {
    unit: &'u Unit<'a>,
    /// By the DIE's offset in its unit.
    changes: BTreeMap<gimli::UnitOffset, Change>,
    new: Vec<NewDie>,
}

impl Change {
    fn needs_new_abbreviation(&self, entry: Entry<'_, '_>) -> bool {
        !self.removed.is_empty() || !self.added.is_empty() || !entry.abbreviation.has_children
    }
}

impl<'u, 'a> DieEditor<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>) -> Self {
        Self {
            unit,
            changes: BTreeMap::new(),
            new: Vec::new(),
        }
    }

    pub fn change(&mut self, die: Die<'u, 'a>, removed: &[DwAt], added: Vec<Attribute>) {
        if !removed.is_empty() || !added.is_empty() {
            let change = self.changes.entry(die.offset).or_default();
            change.removed.extend(removed);
            change.added.extend(added);
        }
    }

    /// Adds a DIE as the last child of `parent`.
    pub fn add(
        &mut self,
        parent: AnyDie<'u, 'a>,
        (tag, attributes): (DwTag, Vec<Attribute>),
        edits: &mut Edits,
    ) -> (AnyDie<'u, 'a>, Place) {
        let (index, label) = (self.new.len(), edits.label());
        self.new.push(NewDie {
            label,
            tag,
            attributes,
            children: Vec::new(),
        });
        match parent {
            AnyDie::Old(die) => self
                .changes
                .entry(die.offset)
                .or_default()
                .children
                .push(index),
            AnyDie::New(parent) => self.new[parent].children.push(index),
        }
        (AnyDie::New(index), Place::New(label))
    }

    pub fn finish(
        self,
        writer: &mut Writer,
        abbreviations: &mut AbbreviationTables,
        edits: &mut Edits,
    ) -> Result<(), Cause> {
        let mut changes = Vec::new();
        for (&offset, change) in &self.changes {
            let entry = self
                .unit
                .die(offset)
                .entry()
                .ok_or("a DIE cannot be read")?;
            if change.needs_new_abbreviation(entry) {
                abbreviations.release(entry);
            }
            changes.push((entry, change));
        }
        let mut output = Output {
            unit: self.unit,
            new: &self.new,
            writer,
            abbreviations,
            edits,
        };
        // A DIE's end may be where its parent's children end too, and what the child gains must come first.
        for (entry, change) in changes.into_iter().rev() {
            output.change(entry, change)?;
        }
        Ok(())
    }
}

struct Output<'o, 'a> {
    unit: &'o Unit<'a>,
    new: &'o [NewDie],
    writer: &'o mut Writer,
    abbreviations: &'o mut AbbreviationTables,
    edits: &'o mut Edits,
}

impl Output<'_, '_> {
    fn change(&mut self, entry: Entry<'_, '_>, change: &Change) -> Result<(), Cause> {
        let old = entry.abbreviation;
        let mut abbreviation =
            Abbreviation::new(old.tag, old.has_children || !change.children.is_empty());
        let mut cursor = Cursor::at(self.unit.section(DebugInfo), entry.values_offset);
        for specification in &old.attributes {
            let start = cursor.offset();
            old.read(specification, &mut cursor, self.unit.encoding())?;
            if change.removed.contains(&specification.name) {
                self.edits
                    .replace(DebugInfo, start..cursor.offset(), Piece::default());
                continue;
            }
            let (name, form) = (specification.name, specification.form);
            let constant = (form == DW_FORM_implicit_const).then_some(specification.implicit_const);
            abbreviation.attributes.push((name, form, constant));
        }
        let end = cursor.offset();
        let added = self.values(&change.added, &mut abbreviation)?;
        self.edits.insert(DebugInfo, end, None, added);
        if change.needs_new_abbreviation(entry) {
            let code = self.code(abbreviation)?;
            self.edits.replace(
                DebugInfo,
                entry.die().section_offset()..entry.values_offset,
                code,
            );
        }
        if old.has_children {
            self.children(&change.children, null_entry_of(entry)?)?;
        } else if !change.children.is_empty() {
            self.children(&change.children, end)?;
            self.edits.insert(DebugInfo, end, None, vec![0].into());
        }
        Ok(())
    }

    /// Inserts new DIEs and their descendants at an offset.
    fn children(&mut self, children: &[usize], offset: usize) -> Result<(), Cause> {
        // None is the null entry that ends a list of children.
        let mut pending: Vec<_> = children.iter().rev().map(Some).collect();
        while let Some(next) = pending.pop() {
            let Some(&index) = next else {
                self.edits.insert(DebugInfo, offset, None, vec![0].into());
                continue;
            };
            let die = &self.new[index];
            let mut abbreviation = Abbreviation::new(die.tag, !die.children.is_empty());
            let values = self.values(&die.attributes, &mut abbreviation)?;
            let mut piece = self.code(abbreviation)?;
            piece.append(values);
            self.edits.insert(DebugInfo, offset, Some(die.label), piece);
            if !die.children.is_empty() {
                pending.push(None);
                pending.extend(die.children.iter().rev().map(Some));
            }
        }
        Ok(())
    }

    /// Encodes attributes, and adds them to an abbreviation.
    fn values(
        &mut self,
        attributes: &[Attribute],
        abbreviation: &mut Abbreviation,
    ) -> Result<Piece, Cause> {
        let mut values = Piece::default();
        for Attribute { name, form, value } in attributes {
            let (form, piece) = self.writer.value(*name, *form, value)?;
            abbreviation.attributes.push((*name, form, None));
            values.append(piece);
        }
        Ok(values)
    }

    fn code(&mut self, abbreviation: Abbreviation) -> Result<Piece, Cause> {
        let code = (self.abbreviations).code(self.unit, abbreviation, self.writer, self.edits)?;
        Ok(self
            .writer
            .fields(&[(DW_FORM_udata, Datum::Constant(code))])?)
    }
}

/// The offset of the null entry that ends a DIE's children.
fn null_entry_of(parent: Entry<'_, '_>) -> Result<usize, Cause> {
    let end = parent.die().children_end();
    let end = end.filter(|&end| end <= parent.unit.header.end);
    Ok(end.ok_or("a DIE's children have no end")? - 1)
}
