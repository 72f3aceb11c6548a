//! Decodes range lists and location lists (§2.17.3, §2.6.2), in their forms of every version.

use std::ops::Range;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::operands::{Decoded, Instructions};
use opdwarf_vocabulary::{Class, Kind, Language, Opcode};

use crate::expressions::Context;
use crate::model::Dumper;
use crate::parse::{Address, Place, Unit, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    Ranges,
    Locations,
    /// What `DW_AT_GNU_locviews` points at.
    Views,
}

impl ListKind {
    pub fn section(self, version: u16) -> SectionId {
        match (self, version < 5) {
            (Self::Ranges, true) => SectionId::DebugRanges,
            (Self::Ranges, false) => SectionId::DebugRngLists,
            (_, true) => SectionId::DebugLoc,
            (_, false) => SectionId::DebugLocLists,
        }
    }

    pub fn stem(self) -> &'static str {
        match self {
            Self::Ranges => "ranges",
            Self::Locations => "locations",
            Self::Views => "location_views",
        }
    }
}

pub fn is_end(entry: &Decoded<'_>) -> bool {
    &*entry.operation.name == "end_of_list"
}

impl<'d> Dumper<'d> {
    /// The list that a value refers to.
    pub fn list_of(&self, unit: &Unit, value: &Value) -> Option<(ListKind, Place)> {
        let version = unit.encoding.version;
        let allowed = self
            .options
            .vocabulary
            .classes(value.name.0)
            .unwrap_or_default();
        let kind = match value.form {
            DW_FORM_rnglistx => ListKind::Ranges,
            DW_FORM_loclistx => ListKind::Locations,
            _ if !value.is_offset(version) => return None,
            _ if value.name == DW_AT_GNU_locviews => ListKind::Views,
            _ if allowed.has(Class::Rnglist) => ListKind::Ranges,
            _ if allowed.has(Class::Loclist) => ListKind::Locations,
            _ => return None,
        };
        let id = kind.section(version);
        let (section, offset) = match value.form {
            DW_FORM_rnglistx | DW_FORM_loclistx => {
                let base = self.input.base(unit, id)?;
                (
                    base.0,
                    base.1 as i128
                        + self
                            .input
                            .indexed(base, value.operand.value, Kind::Offset, unit.encoding)?
                            .value,
                )
            }
            _ => (
                self.input.section(id, unit.is_split())?,
                value.operand.value,
            ),
        };
        let offset = usize::try_from(offset)
            .ok()
            .filter(|&offset| offset < self.input.bytes(section).len())?;
        Some((kind, (section, offset)))
    }

    /// The entries in this part of a section, through any terminators, up to the first that is unknown.
    pub fn list_entries(
        &self,
        kind: ListKind,
        place: Range<usize>,
        context: Context<'_>,
    ) -> impl Iterator<Item = Decoded<'d>> {
        let mut cursor = self.input.cursor(context.section, place, context.encoding);
        std::iter::from_fn(move || {
            let mut after = cursor;
            let entry = self.list_entry(kind, &mut after, context)?;
            cursor = after;
            Some(entry)
        })
    }

    fn list_entry(
        &self,
        kind: ListKind,
        cursor: &mut Instructions<'_>,
        context: Context<'_>,
    ) -> Option<Decoded<'d>> {
        let language = if kind == ListKind::Ranges {
            Language::RangeList
        } else {
            Language::LocationList
        };
        let operations = self.options.vocabulary.operations(language);
        if kind == ListKind::Views {
            let views = operations.named("views")?;
            return cursor.decode(views, 0, &views.operands).ok();
        } else if context.encoding.version >= 5 {
            return cursor.next(operations).ok();
        }
        let mut entry = if self.input.file.debug[context.section]
            .name
            .ends_with(".dwo")
        {
            // GNU's split form has DWARF 5's first five kinds, with fixed sizes.
            let operation = operations.get(Opcode::Byte(
                *cursor.rest().first().filter(|&&code| code <= 4)?,
            ))?;
            let kinds = operation
                .operands
                .iter()
                .filter(|&&kind| kind != Kind::Expression);
            let kinds: Vec<Kind> = kinds
                .map(|&kind| {
                    if kind == Kind::Uleb128 {
                        Kind::Unsigned(4)
                    } else {
                        kind
                    }
                })
                .collect();
            cursor.decode(operation, 1, &kinds).ok()?
        } else {
            let mut entry = cursor
                .decode(operations.named("offset_pair")?, 0, &[Kind::Address; 2])
                .ok()?;
            let [first, second] =
                [0, 1].map(|i| self.input.address(context.section, &entry.operands[i]));
            if first == Address::default() && second == first {
                (entry.operation, entry.operands) = (operations.named("end_of_list")?, Vec::new());
            } else if first == Address(None, u64::MAX >> (64 - 8 * context.encoding.address_size)) {
                entry.operation = operations.named("base_address")?;
                entry.operands.remove(0);
            }
            entry
        };
        if entry.operation.operands.contains(&Kind::Expression) {
            let expression = cursor.counted(Kind::Expression, Kind::Unsigned(2))?;
            entry.place.end = expression.place.end;
            entry
                .operands
                .push(opdwarf_dwarf::tables::operands::Operand {
                    value: 0,
                    ..expression
                });
        }
        Some(entry)
    }

    /// A whole list, without its terminator.
    pub fn whole_list(
        &self,
        kind: ListKind,
        (section, start): Place,
        unit: &Unit,
    ) -> Option<Vec<Decoded<'d>>> {
        let mut entries = Vec::new();
        for entry in self.list_entries(kind, start..usize::MAX, Context::of(unit, section)) {
            if is_end(&entry) {
                return Some(entries);
            }
            entries.push(entry);
        }
        None
    }

    /// The items of a list that stands in its attribute. Views come as many as the DIE's locations.
    pub fn inline_list(
        &self,
        kind: ListKind,
        place: Place,
        unit: &Unit,
        values: &[Value],
    ) -> Option<Vec<String>> {
        let context = Context::of(unit, place.0);
        let entries = match kind {
            ListKind::Views => {
                let (_, list) = values
                    .iter()
                    .filter_map(|value| self.list_of(unit, value))
                    .find(|(kind, _)| *kind == ListKind::Locations)?;
                let locations = self.whole_list(ListKind::Locations, list, unit)?;
                let count = locations
                    .iter()
                    .filter(|entry| entry.operands.len() == 3)
                    .count();
                self.list_entries(kind, place.1..usize::MAX, context)
                    .take(count)
                    .collect()
            }
            _ => self.whole_list(kind, place, unit)?,
        };
        Some(
            entries
                .iter()
                .flat_map(|entry| self.instruction(entry, context))
                .collect(),
        )
    }

    /// The start and size of each stretch of a DIE's code.
    pub fn code_of(&self, unit: &Unit, values: &[Value]) -> Vec<(Address, u64)> {
        let find = |name: DwAt| values.iter().find(|value| value.name == name);
        let between = |start: Address, end: Address| (start.clone(), end.1.saturating_sub(start.1));
        let Some((kind, place)) = find(DW_AT_ranges).and_then(|value| self.list_of(unit, value))
        else {
            let pair = find(DW_AT_low_pc)
                .and_then(|low| self.input.address_of(unit, low))
                .zip(find(DW_AT_high_pc));
            return Vec::from_iter(pair.map(
                |(low, high)| match self.input.address_of(unit, high) {
                    Some(high) => between(low, high),
                    None => (low, high.operand.value as u64),
                },
            ));
        };
        let mut base = self.unit_base(unit);
        let range = |entry: &Decoded<'_>| {
            let [first, second] = [0, 1].map(|i| match entry.operands.get(i)? {
                index if index.kind == Kind::AddressIndex => {
                    self.input.address_at_index(unit, index.value)
                }
                operand => Some(self.input.address(place.0, operand)),
            });
            let (first, name) = (first?, &*entry.operation.name);
            let Some(second) = second else {
                base = first;
                return None;
            };
            Some(match name {
                "offset_pair" if first.0.is_none() => {
                    between(base.plus(first.1), base.plus(second.1))
                }
                "start_length" | "startx_length" => (first, second.1),
                _ => between(first, second),
            })
        };
        self.whole_list(kind, place, unit)
            .unwrap_or_default()
            .iter()
            .filter_map(range)
            .collect()
    }

    pub fn unit_base(&self, unit: &Unit) -> Address {
        self.input
            .root_value(unit, DW_AT_low_pc)
            .and_then(|low| self.input.address_of(unit, low))
            .unwrap_or_default()
    }
}
