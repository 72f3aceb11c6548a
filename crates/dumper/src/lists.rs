//! Writes the entries of range lists, location lists and lists of location views (§2.17.3, §2.6.2).

use std::ops::Range;

use opdwarf_dwarf::tables::lists::{ListEntryKind, RawListEntry};
use opdwarf_dwarf::tables::operands::{Decoded, Operand};
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_vocabulary::{Kind, Language, Operation, Operations};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{ListKind, SectionOffset, Unit, is_bounded};

impl<'d> Dumper<'d> {
    /// The list that a value refers to.
    pub fn list_of(&self, unit: &Unit, value: &EncodedValue) -> Option<(ListKind, SectionOffset)> {
        self.input.list_of(unit, value, &self.options.vocabulary)
    }

    /// The entries in this part of a section as the model's instructions, including terminators, up to
    /// the first that does not decode.
    pub fn list_instructions(
        &self,
        kind: ListKind,
        place: Range<usize>,
        context: Context<'_>,
    ) -> Vec<Decoded<'d>> {
        if kind == ListKind::Views {
            return self.view_pairs(place, context).collect();
        }
        let entries = self
            .input
            .list_entries(kind, context.section, place, context.encoding);
        entries
            .map_while(|entry| self.as_instruction(kind, &entry, context))
            .collect()
    }

    /// The items of a list that is written in its attribute. `values` are all the attributes of its DIE.
    pub fn inline_list(
        &self,
        kind: ListKind,
        list: SectionOffset,
        unit: &Unit,
        values: &[EncodedValue],
    ) -> Option<Vec<String>> {
        let context = Context::of(unit, list.0);
        let instructions: Vec<_> = if kind == ListKind::Views {
            let mut lists = values.iter().filter_map(|value| self.list_of(unit, value));
            let (_, locations) = lists.find(|(kind, _)| *kind == ListKind::Locations)?;
            let count = self.view_pair_count(locations, unit)?;
            self.view_pairs(list.1..usize::MAX, context)
                .take(count)
                .collect()
        } else {
            let entries = self.input.whole_list(kind, list, unit)?;
            let instructions = entries
                .iter()
                .map(|entry| self.as_instruction(kind, entry, context));
            instructions.collect::<Option<_>>()?
        };
        let items = instructions
            .iter()
            .flat_map(|entry| self.instruction(entry, context));
        Some(items.collect())
    }

    /// A list of views has no terminator, but one pair for each bounded entry of its location list.
    pub fn view_pair_count(&self, locations: SectionOffset, unit: &Unit) -> Option<usize> {
        let entries = self
            .input
            .whole_list(ListKind::Locations, locations, unit)?;
        Some(entries.into_iter().filter(is_bounded).count())
    }

    fn view_pairs(
        &self,
        place: Range<usize>,
        context: Context<'_>,
    ) -> impl Iterator<Item = Decoded<'d>> {
        let operation = self.list_operation(ListKind::Views, "views");
        let mut cursor = self.input.cursor(context.section, place, context.encoding);
        std::iter::from_fn(move || cursor.decode(operation?, 0, &operation?.operands).ok())
    }

    fn list_operations(&self, kind: ListKind) -> &'d Operations {
        self.options.vocabulary.operations(match kind {
            ListKind::Ranges => Language::RangeList,
            ListKind::Locations | ListKind::Views => Language::LocationList,
        })
    }

    fn list_operation(&self, kind: ListKind, name: &str) -> Option<&'d Operation> {
        Some(self.list_operations(kind).named(name)?)
    }

    /// A model writes the entries of every version with DWARF 5's names and operands.
    pub fn as_instruction(
        &self,
        kind: ListKind,
        entry: &RawListEntry,
        context: Context<'_>,
    ) -> Option<Decoded<'d>> {
        if entry.is_declared {
            let mut cursor =
                self.input
                    .cursor(context.section, entry.place.clone(), context.encoding);
            return cursor.next(self.list_operations(kind)).ok();
        }
        let operation = self.list_operation(kind, entry_name(entry.kind)?)?;
        let has_leb128s = context.encoding.version >= 5;
        let (mut operands, mut end) = (Vec::new(), entry.place.start + 1);
        for (index, &kind) in operation.operands.iter().enumerate() {
            if kind == Kind::Expression {
                let place = entry.expression.clone();
                // The value is the size of a LEB128 length. A length of fixed size is never padded.
                let value = if has_leb128s {
                    (place.start - end) as i128
                } else {
                    0
                };
                operands.push(Operand { kind, place, value });
                continue;
            }
            let field = &entry.operands[index];
            end = field.place.end;
            let is_fixed = kind == Kind::Uleb128 && !has_leb128s;
            operands.push(Operand {
                kind: if is_fixed {
                    Kind::Unsigned(field.place.len() as u8)
                } else {
                    kind
                },
                place: field.place.clone(),
                value: field.value.into(),
            });
        }
        Some(Decoded {
            operation,
            place: entry.place.clone(),
            operands,
        })
    }
}

fn entry_name(kind: ListEntryKind) -> Option<&'static str> {
    Some(match kind {
        ListEntryKind::EndOfList => "end_of_list",
        ListEntryKind::BaseAddressx => "base_addressx",
        ListEntryKind::StartxEndx => "startx_endx",
        ListEntryKind::StartxLength => "startx_length",
        ListEntryKind::OffsetPair => "offset_pair",
        ListEntryKind::DefaultLocation => "default_location",
        ListEntryKind::BaseAddress => "base_address",
        ListEntryKind::StartEnd => "start_end",
        ListEntryKind::StartLength => "start_length",
        ListEntryKind::GnuViewPair => "GNU_view_pair",
        ListEntryKind::Opaque => return None,
    })
}
