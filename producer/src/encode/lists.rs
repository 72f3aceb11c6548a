//! Range lists and location lists (§7.25, §7.28, §7.29), and their forms before DWARF 5.

use std::collections::HashMap;

use gimli::{DwAt, DwForm, SectionId};
use opdwarf_vocabulary::{Kind, Language, Opcode};

use super::{Context, Encoder};
use crate::assembly::{Fragment, Label, Number, Shape};
use crate::dwarf::{Instruction, ListTable, Operand, Value};

/// What one unit's table holds so far.
pub struct Lists {
    body: Fragment,
    offsets: Vec<Number>,
    indexes: HashMap<Label, usize>,
    is_used: bool,
    /// The label of each distinct list written so far. None unless DIEs share equal lists.
    written: Option<HashMap<Vec<EntryKey>, Label>>,
}

type EntryKey = (u8, Vec<(Option<Label>, Option<Label>, i128)>);

/// A key that equal list entries share. None for an entry with an expression or a padded number.
fn key(entry: &Instruction) -> Option<EntryKey> {
    let Opcode::Byte(kind) = entry.operation.opcode else {
        return None;
    };
    let numbers = entry.operands.iter().map(|operand| match operand {
        Operand::Number(number) if number.width == 0 => Some(number.key()),
        _ => None,
    });
    Some((kind, numbers.collect::<Option<_>>()?))
}

impl Lists {
    pub fn new(table: &ListTable, body: Fragment) -> Self {
        let labels = table
            .offsets
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(index, offset)| Some((offset.label()?, index)));
        Self {
            body,
            offsets: table.offsets.clone(),
            indexes: labels.collect(),
            is_used: table.table.is_stated,
            written: table.shares_lists.then(HashMap::new),
        }
    }
}

/// The base address in a list before DWARF 5: the one that the model means, and whether we have
/// set it to 0 meanwhile, since that is how such a list holds plain addresses.
struct Base {
    meant: Number,
    is_zeroed: bool,
}

impl Encoder<'_> {
    fn lists(&mut self, language: Language, unit: usize) -> &mut Lists {
        match language {
            Language::RangeList => &mut self.tables[unit].ranges,
            _ => &mut self.tables[unit].locations,
        }
    }

    fn owner(language: Language, context: &Context) -> usize {
        context.unit.map_or(0, |(_, owners)| {
            if language == Language::RangeList {
                owners.ranges
            } else {
                owners.locations
            }
        })
    }

    pub(super) fn stated_lists(&mut self, index: usize, context: &Context) {
        let unit = &self.units[index];
        for (language, lists) in [
            (Language::RangeList, &unit.range_lists),
            (Language::LocationList, &unit.location_lists),
        ] {
            let mut out = self.object.fragment();
            self.entries(&mut out, language, &lists.table.entries, context);
            self.lists(language, index).body.append(out);
        }
    }

    /// Adds a list to the unit's table.
    pub(super) fn list(
        &mut self,
        language: Language,
        entries: &[Instruction],
        context: &Context,
    ) -> Label {
        let (label, mut out) = (self.object.label("list"), self.object.fragment());
        if let Some(written) = &mut self.lists(language, Self::owner(language, context)).written
            && let Some(keys) = entries.iter().map(key).collect()
        {
            let first = *written.entry(keys).or_insert(label);
            if first != label {
                return first;
            }
        }
        out.label(label);
        self.entries(&mut out, language, entries, context);
        let lists = self.lists(language, Self::owner(language, context));
        lists.body.append(out);
        lists.is_used = true;
        label
    }

    /// The index or offset by which an attribute refers to a list, or to any other position in a section.
    pub(super) fn list_reference(
        &mut self,
        place: Number,
        name: DwAt,
        form: DwForm,
        context: &Context,
    ) -> Number {
        let language = if form == gimli::DW_FORM_loclistx {
            Language::LocationList
        } else {
            Language::RangeList
        };
        let owner = Self::owner(language, context);
        match (form, place.label()) {
            (gimli::DW_FORM_loclistx | gimli::DW_FORM_rnglistx, Some(label)) => {
                let lists = self.lists(language, owner);
                let index = *lists.indexes.entry(label).or_insert_with(|| {
                    lists.offsets.push(place);
                    lists.offsets.len() - 1
                });
                lists.is_used = true;
                let mut index = Number::from(index).at(place.span);
                index.width = place.width;
                index
            }
            // GNU's split units keep their ranges with the skeleton, and count from its base.
            (_, Some(_))
                if name == gimli::DW_AT_ranges
                    && context.is_split
                    && !self.units[owner].is_split() =>
            {
                place.since(self.units[owner].range_lists.table.label)
            }
            _ => place,
        }
    }

    pub(super) fn entries(
        &mut self,
        out: &mut Fragment,
        language: Language,
        entries: &[Instruction],
        context: &Context,
    ) {
        if context.encoding.version >= 5 {
            return self.instructions(out, entries, context);
        }
        let root = context
            .unit
            .and_then(|(_, owners)| self.units[owners.base].root());
        let units_base = match root.and_then(|root| root.value(gimli::DW_AT_low_pc)) {
            Some(Value::Address(address) | Value::Raw(address)) => *address,
            _ => Number::default(),
        };
        let mut base = Base {
            meant: units_base,
            is_zeroed: false,
        };
        for entry in entries {
            match entry.operation.opcode {
                Opcode::None => self.instruction(out, entry, context),
                _ if context.is_split && language == Language::LocationList => {
                    self.gnu_split_entry(out, entry, context)
                }
                _ => self.pair(out, entry, &mut base, context),
            }
            if &*entry.operation.name == "end_of_list" {
                base = Base {
                    meant: units_base,
                    is_zeroed: false,
                };
            }
        }
    }

    /// Writes an entry as a pair of addresses, as lists before DWARF 5 have it (DWARF 4 §2.6.2 and §2.17.3).
    fn pair(
        &mut self,
        out: &mut Fragment,
        entry: &Instruction,
        base: &mut Base,
        context: &Context,
    ) {
        let write = |out: &mut Fragment, comment: &str, pair: [Number; 2]| {
            out.comment(comment);
            pair.into_iter()
                .for_each(|number| out.number(number, context.address(), "an address"));
        };
        let select = |out: &mut Fragment, address: Number| {
            write(out, "base address", [Number::from(-1), address])
        };
        let number = |index: usize| match entry.operands.get(index) {
            Some(Operand::Number(number) | Operand::Raw(number)) => *number,
            _ => Number::default(),
        };
        let (first, second) = (number(0), number(1));
        let (pair, is_absolute) = match (&*entry.operation.name, second.constant()) {
            ("end_of_list", _) => return write(out, "end of the list", Default::default()),
            ("base_address", _) => {
                *base = Base {
                    meant: first,
                    is_zeroed: false,
                };
                return select(out, first);
            }
            ("offset_pair", _) => ([first, second], false),
            ("start_end", _) => ([first, second], true),
            ("start_length", Some(length)) => ([first, first.add(length)], true),
            (name, _) => {
                let help = "earlier versions have base_address, offset_pair, start_end, and start_length with a number";
                return self
                    .mistakes
                    .add(entry.span, format!("this `{name}` needs DWARF 5"))
                    .help(help);
            }
        };
        if is_absolute != base.is_zeroed && base.meant.constant() != Some(0) {
            select(
                out,
                if is_absolute {
                    Number::default()
                } else {
                    base.meant
                },
            );
            base.is_zeroed = is_absolute;
        }
        if pair[1].distance_from(&pair[0]) == Some(0) {
            self.object.nonzero.push(pair[0].at(entry.span));
        }
        let all_ones = [-1, *context.address().range().end()];
        if pair[0]
            .constant()
            .is_some_and(|start| all_ones.contains(&start))
        {
            self.mistakes
                .add(
                    entry.span,
                    "before DWARF 5, a pair that starts so sets the base address",
                )
                .help("write `base_address` if that is what you want");
        }
        write(out, "range", pair);
        if let Some(expression) = entry.operands.get(2) {
            self.counted_operand(out, expression, Shape::Unsigned(2), entry, context);
        }
    }

    /// GNU's `.debug_loc.dwo` has DWARF 5's first five kinds of entry, with fixed sizes.
    fn gnu_split_entry(&mut self, out: &mut Fragment, entry: &Instruction, context: &Context) {
        let Opcode::Byte(code @ 0..=4) = entry.operation.opcode else {
            let help = "a split unit before DWARF 5 has base_addressx, startx_endx, startx_length and offset_pair";
            return self
                .mistakes
                .add(
                    entry.span,
                    format!("`{}` needs DWARF 5 here", entry.operation.name),
                )
                .help(help);
        };
        out.comment(&entry.operation).u8(code);
        for (&kind, operand) in entry.operation.operands.iter().zip(&entry.operands) {
            match kind {
                Kind::Expression => {
                    self.counted_operand(out, operand, Shape::Unsigned(2), entry, context)
                }
                Kind::Uleb128 => self.operand(out, Kind::Unsigned(4), operand, entry, context),
                _ => self.operand(out, kind, operand, entry, context),
            }
        }
    }

    pub(super) fn list_tables(&mut self, index: usize, context: &Context) {
        let (unit, encoding) = (&self.units[index], context.encoding);
        let has_header = encoding.version >= 5;
        for (language, stated, sections) in [
            (
                Language::RangeList,
                &unit.range_lists.table,
                [SectionId::DebugRanges, SectionId::DebugRngLists],
            ),
            (
                Language::LocationList,
                &unit.location_lists.table,
                [SectionId::DebugLoc, SectionId::DebugLocLists],
            ),
        ] {
            let empty = self.object.fragment();
            let lists = self.lists(language, index);
            if !lists.is_used {
                continue;
            }
            let (body, offsets) = (
                std::mem::replace(&mut lists.body, empty),
                std::mem::take(&mut lists.offsets),
            );
            let mut fields = self.table_header(&stated.header, encoding);
            if has_header {
                fields.address_sizes(encoding.address_size);
                fields.write("offset_entry_count", offsets.len(), Shape::Unsigned(4));
            }
            fields.out.label(stated.label);
            for (index, offset) in offsets.into_iter().enumerate() {
                let offset = if offset.plus.is_some() && offset.minus.is_none() {
                    offset.since(stated.label)
                } else {
                    offset
                };
                fields.out.comment(format_args!("list {index}")).number(
                    offset,
                    context.offset(),
                    "an offset",
                );
            }
            fields.out.append(body);
            let out = fields.finish(self.mistakes);
            self.add_to(context.section(sections[usize::from(has_header)]), out);
        }
    }
}
