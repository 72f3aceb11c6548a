//! `.debug_abbrev` (§7.5.3).

use std::collections::{HashMap, HashSet};

use gimli::{DwAt, DwForm, DwTag, SectionId};
use opdwarf_vocabulary::{Set, Vocabulary};

use super::{Encoder, section_name};
use crate::assembly::{Fragment, Label, Number, Object, Shape};
use crate::dwarf::Unit;

/// The tag and the attributes that some DIEs share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Abbreviation {
    /// The tag of those DIEs.
    pub tag: DwTag,
    /// Whether a list of children follows each of them.
    pub has_children: bool,
    /// Each attribute's name, its form, and its value if the form is `DW_FORM_implicit_const`.
    pub attributes: Vec<(DwAt, DwForm, Option<i64>)>,
}

impl Abbreviation {
    /// An abbreviation with no attributes yet.
    pub fn new(tag: DwTag, has_children: bool) -> Self {
        Self {
            tag,
            has_children,
            attributes: Vec::new(),
        }
    }

    pub(crate) fn declare(&self, out: &mut Fragment, code: u64, vocabulary: &Vocabulary) {
        let name = |set: Set, code: u16| vocabulary.names(set).full_name(code);
        out.comment("abbreviation code").uleb128(code);
        out.comment_with(|| name(Set::Tag, self.tag.0))
            .uleb128(self.tag.0);
        out.comment(gimli::DwChildren(self.has_children.into()))
            .u8(self.has_children.into());
        for &(attribute, form, constant) in &self.attributes {
            out.comment_with(|| name(Set::Attribute, attribute.0))
                .uleb128(attribute.0);
            out.comment_with(|| name(Set::Form, form.0)).uleb128(form.0);
            if let Some(constant) = constant {
                out.number(constant, Shape::Sleb128, "");
            }
        }
        out.comment("end of the attributes").write(&[0, 0]);
    }
}

struct Table {
    label: Label,
    is_split: bool,
    lacks_terminator: bool,
    /// The code of each abbreviation. The key includes the code that the model chose for it, if any.
    codes: HashMap<(Abbreviation, Option<u64>), u64>,
    declarations: Vec<(u64, Abbreviation)>,
    /// The codes that the model chose, which derived codes must avoid.
    chosen: HashSet<u64>,
    /// The chosen codes that have a declaration so far.
    declared: HashSet<u64>,
    last_derived: u64,
}

pub struct Tables {
    tables: Vec<Table>,
    by_unit: Vec<usize>,
}

impl Tables {
    pub fn new(units: &[Unit], object: &mut Object) -> Self {
        let (mut tables, mut by_name) = (Vec::new(), HashMap::new());
        let table_of = |unit: &Unit| {
            let index = *by_name
                .entry((unit.abbreviations.table.clone(), unit.is_split()))
                .or_insert(tables.len());
            if index == tables.len() {
                tables.push(Table {
                    label: object.label("abbrev"),
                    is_split: unit.is_split(),
                    lacks_terminator: false,
                    codes: HashMap::new(),
                    declarations: Vec::new(),
                    chosen: HashSet::new(),
                    declared: HashSet::new(),
                    last_derived: 0,
                });
            }
            let table = &mut tables[index];
            table.lacks_terminator |= unit.abbreviations.lacks_terminator;
            table.chosen.extend(
                unit.dies()
                    .filter_map(|die| Some(die.abbrev?.addend() as u64)),
            );
            index
        };
        let by_unit = units.iter().map(table_of).collect();
        Self { tables, by_unit }
    }

    pub fn label(&self, unit: usize) -> Label {
        self.tables[self.by_unit[unit]].label
    }
}

impl Encoder<'_> {
    pub(super) fn abbreviation_code(
        &mut self,
        unit: usize,
        abbreviation: Abbreviation,
        chosen: Option<Number>,
    ) -> u64 {
        let table = &mut self.abbreviations.tables[self.abbreviations.by_unit[unit]];
        let key = (abbreviation, chosen.map(|code| code.addend() as u64));
        if let Some(&code) = table.codes.get(&key) {
            return code;
        }
        let code = key.1.unwrap_or_else(|| {
            table.last_derived += 1;
            while table.chosen.contains(&table.last_derived) {
                table.last_derived += 1;
            }
            table.last_derived
        });
        if let Some(chosen) = chosen
            && !table.declared.insert(code)
            && !self.units[unit].abbreviations.allows_duplicates
        {
            let message = format!(
                "a DIE with another tag or other attributes has the abbreviation code {code} already"
            );
            let help = "leave `abbrev` out, or ask for the fault with the unit's `abbreviations: {duplicates: true}`";
            self.mistakes.add(chosen.span, message).help(help);
        }
        table.declarations.push((code, key.0.clone()));
        table.codes.insert(key, code);
        code
    }

    pub(super) fn abbreviation_tables(&mut self) {
        let has_dies = self
            .units
            .iter()
            .zip(&self.abbreviations.by_unit)
            .filter(|(unit, _)| unit.entries.is_some());
        let used: HashSet<usize> = has_dies.map(|(_, table)| *table).collect();
        let tables = std::mem::take(&mut self.abbreviations.tables)
            .into_iter()
            .enumerate();
        for (_, table) in tables.filter(|(index, _)| used.contains(index)) {
            let mut out = self.object.fragment();
            out.label(table.label);
            for (code, abbreviation) in &table.declarations {
                abbreviation.declare(&mut out, *code, self.vocabulary);
            }
            if !table.lacks_terminator {
                out.comment("end of the table").u8(0);
            }
            self.add_to(section_name(SectionId::DebugAbbrev, table.is_split), out);
        }
    }
}
