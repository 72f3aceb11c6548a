//! Reads a unit's header and tables.

use gimli::constants::*;
use gimli::{Encoding, Format};
use opdwarf_vocabulary::{Language, Set};
use opdwarf_yaml::{Field, Node, Span, Text, Value as Yaml, parse_integer};

use super::{Interpreter, Wanted, is_off, is_on};
use crate::assembly::Number;
use crate::dwarf::{Abbreviations, Aranges, Header, InfoEntry, ListTable, Override, Table, Unit};
use crate::model;
use crate::program::Target;

pub fn format(is_64: bool) -> Format {
    if is_64 {
        Format::Dwarf64
    } else {
        Format::Dwarf32
    }
}

/// FNV-1a, which is the same in every release.
fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

impl Interpreter<'_, '_, '_> {
    /// Reads what a unit states literally. If the unit is a program, lowering adds its DIEs and rows later.
    pub fn unit(&mut self, unit: &model::Unit, target: &Target) -> Unit {
        let encoding = Encoding {
            version: unit.version.get().map_or(5, |version| version.0 as u16),
            format: format(is_on(&unit.dwarf64)),
            address_size: unit
                .address_size
                .get()
                .map_or(self.object.machine.address_size, |size| size.0 as u8),
        };
        let entries = unit.dies.get().map(|dies| self.dies(dies));
        let span = unit
            .r#type
            .span()
            .or(unit.dies.span())
            .or(unit.name.span())
            .unwrap_or_default();
        let stated_kind = self.unit_type(unit, entries.as_deref().unwrap_or_default());
        let declared = self.vocabulary.extensions().unit_types.get(&stated_kind.0);
        if declared.is_some() && encoding.version < 5 {
            self.mistake(
                span,
                "a proposal's unit type needs DWARF 5, whose header has a place for it",
            );
        }
        let kind = declared.map_or(stated_kind, |declared| declared.like);
        let (id, type_die) = self.identity(unit, kind, span);
        let abbreviations = unit.abbreviations.get();
        Unit {
            label: self.label(&unit.label, "unit"),
            kind,
            declared_kind: declared.map(|_| stated_kind),
            encoding,
            header: self.header(&unit.header),
            id,
            type_die,
            abbreviations: abbreviations.map_or_else(Abbreviations::default, |stated| {
                Abbreviations {
                    table: stated.table.get().map(|name| name.0.clone()),
                    lacks_terminator: is_off(&stated.terminator),
                    allows_duplicates: is_on(&stated.duplicates),
                }
            }),
            entries,
            lines: self.line_table(&unit.lines, encoding, target),
            aranges: unit.aranges.get().map(|aranges| self.aranges(aranges)),
            range_lists: self.lists(&unit.range_lists, Language::RangeList, encoding),
            location_lists: self.lists(&unit.location_lists, Language::LocationList, encoding),
            addresses: self.table(&unit.addresses, "addresses", |this, node| {
                this.number(node, "entries", Wanted::Address)
            }),
            string_offsets: self.table(&unit.string_offsets, "string_offsets", |this, node| {
                Some(Text::read(node, "entries", this.decoder)?.0)
            }),
        }
    }

    fn unit_type(&mut self, unit: &model::Unit, entries: &[InfoEntry]) -> DwUt {
        if let Some((name, span)) = unit.r#type.spanned() {
            let code =
                self.vocabulary
                    .names(Set::UnitType)
                    .find(&name.0, span, self.decoder.mistakes);
            let kind = code.and_then(|code| {
                u8::try_from(code)
                    .ok()
                    .or_else(|| self.mistake(span, "a unit's type is at most 0xff").none())
            });
            return kind.map_or(DW_UT_compile, DwUt);
        }
        match entries
            .iter()
            .find(|entry| matches!(entry, InfoEntry::Die(_)))
        {
            Some(InfoEntry::Die(root)) if root.tag == DW_TAG_type_unit => DW_UT_type,
            Some(InfoEntry::Die(root)) if root.tag == DW_TAG_partial_unit => DW_UT_partial,
            Some(InfoEntry::Die(root)) if root.tag == DW_TAG_skeleton_unit => DW_UT_skeleton,
            _ => DW_UT_compile,
        }
    }

    /// The signature or DWO id, and a type unit's type.
    fn identity(
        &mut self,
        unit: &model::Unit,
        kind: DwUt,
        span: Span,
    ) -> (Option<Number>, Option<Number>) {
        if !matches!(kind, DW_UT_skeleton | DW_UT_split_compile) {
            self.refuse(
                &[("dwo_id", unit.dwo_id.span())],
                "is for the unit types skeleton and split_compile",
            );
        }
        if !matches!(kind, DW_UT_type | DW_UT_split_type) {
            self.refuse(
                &[
                    ("type_die", unit.type_die.span()),
                    ("signature", unit.signature.span()),
                ],
                "is for type units",
            );
            return (unit.dwo_id.get().map(|id| id.0.into()), None);
        }
        if unit.type_die.is_absent() {
            self.mistake(span, "a type unit needs `type_die`, the label of its type");
        }
        let name = unit
            .type_die
            .get()
            .and_then(|node| self.decoder.scalar(node))
            .unwrap_or_default();
        let signature = unit
            .signature
            .get()
            .map_or_else(|| hash(name), |signature| signature.0);
        (
            Some(signature.into()),
            unit.type_die
                .get()
                .and_then(|node| self.number(node, "type_die", Wanted::Type)),
        )
    }

    /// Reads the overrides of a header's fields. Each value is a number, or `computed+N`. The encoder knows which fields there are.
    pub(super) fn header(&mut self, field: &Field<Node>) -> Header {
        let mut header = Header::default();
        for (word, key, value) in field
            .get()
            .map(|node| self.entries(node, "header"))
            .unwrap_or_default()
        {
            let change = self
                .decoder
                .scalar(value)
                .and_then(|text| text.strip_prefix("computed"));
            let change = change.and_then(|change| {
                if change.is_empty() {
                    Some(0)
                } else {
                    parse_integer(&change.replace(' ', ""))
                }
            });
            let number = change
                .map(|change| Number::new(change).at(value.span))
                .or_else(|| self.number(value, word, Wanted::Address));
            // No header has more fields than this, so the rest are wrong in any case.
            if header
                .0
                .iter()
                .take(32)
                .any(|earlier| *earlier.field == *word)
            {
                self.mistake(key.span, format!("`{word}` is given twice"));
            }
            header.0.extend(number.map(|value| Override {
                field: word.into(),
                span: key.span,
                value,
                is_relative: change.is_some(),
            }));
        }
        header
    }

    fn table<T>(
        &mut self,
        field: &Field<model::Table>,
        kind: &'static str,
        entry: impl Fn(&mut Self, &Node) -> Option<T>,
    ) -> Table<T> {
        let none = model::Table::default();
        let stated = field.get().unwrap_or(&none);
        Table {
            label: self.label(&stated.label, kind),
            header: self.header(&stated.header),
            entries: stated
                .entries
                .items()
                .iter()
                .filter_map(|node| entry(self, node))
                .collect(),
            is_stated: field.get().is_some(),
        }
    }

    fn lists(
        &mut self,
        field: &Field<model::Lists>,
        language: Language,
        encoding: Encoding,
    ) -> ListTable {
        let none = model::Lists::default();
        let stated = field.get().unwrap_or(&none);
        if encoding.version < 5 {
            self.refuse(&[("offsets", stated.offsets.span())], "needs DWARF 5");
        }
        ListTable {
            shares_lists: false,
            table: Table {
                label: self.label(&stated.label, "lists"),
                header: self.header(&stated.header),
                entries: stated
                    .entries
                    .get()
                    .map(|node| self.instructions(node, "entries", language))
                    .unwrap_or_default(),
                is_stated: field.get().is_some(),
            },
            offsets: stated
                .offsets
                .items()
                .iter()
                .filter_map(|node| self.number(node, "offsets", Wanted::Address))
                .collect(),
        }
    }

    fn aranges(&mut self, stated: &model::Aranges) -> Aranges {
        let range = |node: &Node| match &node.value {
            Yaml::List(pair) if pair.len() == 2 => {
                let [start, length] =
                    [0, 1].map(|i| self.number(&pair[i], "ranges", Wanted::Address));
                Some([start?, length?])
            }
            _ => self
                .decoder
                .expected(node, "ranges", "`[start, length]` for each range"),
        };
        Aranges {
            ranges: stated.ranges.items().iter().filter_map(range).collect(),
            fill: stated.fill.get().map_or(0, |fill| fill.0 as u8),
            header: self.header(&stated.header),
            lacks_terminator: is_off(&stated.terminator),
        }
    }
}
