//! The proposal's lookup, written on gimli and sharing no code with our reader. It can make one of the
//! mistakes that the kit is meant to catch.

use std::ops::Range;

use gimli::constants::*;
use gimli::{AttributeValue, RawRngListEntry, RunTimeEndian};
use object::{Object, ObjectSection};
use opdwarf_kit::{Answer, Built, Chain, Frame};

type Slice<'a> = gimli::EndianSlice<'a, RunTimeEndian>;
type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;
type Die<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

const OP_MASKS: DwAt = DwAt(0x3c70);
const VERSION: DwAt = DwAt(0x3c71);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    IgnoresMasks,
    IgnoresOpIndex,
    IgnoresVersion,
    IgnoresParent,
    SkipsEmptyEntries,
    SkipsDiscardedEntries,
    GivesBaseAMask,
    KeepsDiscardedCode,
    SortsEntries,
    ReversesBits,
    UsesTargetByteOrder,
    WrapsSlotsAt64,
    ReadsPastMask,
    ComparesAddressInBundle,
    GuessesStaleMasks,
    TakesLastSibling,
    ReadsVersionFromSkeleton,
    AcceptsAnySlot,
    NeedsARow,
    StopsAtFirstUnit,
    IgnoresSpareSequences,
    RepeatsChains,
    TakesOtherTagsForScopes,
    SkipsCopiesWithoutRanges,
    TakesLowPcForRange,
    LooksThroughEmptyLists,
    LooksThroughEveryBlock,
    EndsBesideSoundSibling,
    TakesExprlocForBlock,
    IgnoresVersionOfOtherClass,
    TakesDataForCode,
    AddsSlotOnAnyIa64,
}

/// What the units say of one query.
#[derive(Default)]
struct Found {
    chains: Vec<Chain>,
    /// How many line sequences cover the address.
    sequences: usize,
    /// How many subprograms cover the address.
    subprograms: usize,
    is_doubtful: bool,
    /// Whether the slot is past the maximum of a unit that covers the address.
    lacks_slot: bool,
}

impl Found {
    fn answer(mut self, mistake: Option<Mistake>) -> Answer {
        if self.lacks_slot {
            return Answer {
                error: Some("no such slot".to_owned()),
                ..Answer::default()
            };
        }
        let has_spare_sequence =
            self.sequences > self.subprograms && mistake != Some(Mistake::IgnoresSpareSequences);
        Answer {
            frames: self.chains.pop().unwrap_or_default(),
            exact: Some(!self.is_doubtful && !has_spare_sequence),
            alternatives: (mistake != Some(Mistake::TakesLastSibling)).then_some(self.chains),
            error: None,
        }
    }
}

struct Row {
    pointer: (u64, u64),
    file: u64,
    line: u64,
}

/// One query in one unit.
struct Lookup<'l, 'a> {
    unit: gimli::UnitRef<'l, Slice<'a>>,
    /// The skeleton, or else the unit itself.
    lines_unit: gimli::UnitRef<'l, Slice<'a>>,
    elf: &'l object::File<'a>,
    version: Option<u64>,
    pc: u64,
    slot: usize,
    mistake: Option<Mistake>,
    is_doubtful: std::cell::Cell<bool>,
}

fn load<'a>(elf: &object::File<'a>, is_dwo: bool) -> Dwarf<'a> {
    let endian = if elf.is_little_endian() {
        RunTimeEndian::Little
    } else {
        RunTimeEndian::Big
    };
    let section = |id: gimli::SectionId| {
        let name = if is_dwo {
            id.dwo_name()
        } else {
            Some(id.name())
        };
        let section = name.and_then(|name| elf.section_by_name(name));
        section
            .map_or(Ok(&[][..]), |section| section.data())
            .map(|data| Slice::new(data, endian))
    };
    Dwarf::load(section).unwrap()
}

fn root<'a>(unit: &gimli::Unit<Slice<'a>>) -> Die<'a> {
    unit.entry(unit.header.root_offset()).unwrap()
}

fn number(die: &Die<'_>, name: DwAt) -> Option<u64> {
    die.attr(name)?.udata_value()
}

pub fn answer(built: &Built, pc: u64, slot: u8, mistake: Option<Mistake>) -> Answer {
    let elf = object::File::parse(&*built.elf).unwrap();
    let dwarf = load(&elf, false);
    let dwo = built.dwo.as_deref().map(|bytes| {
        let mut dwo = load(&object::File::parse(bytes).unwrap(), true);
        dwo.make_dwo(&dwarf);
        dwo
    });
    let (mut headers, mut found) = (dwarf.units(), Found::default());
    while let Some(header) = headers.next().unwrap() {
        let outer = dwarf.unit(header).unwrap();
        let split = dwo.as_ref().map(|dwo| {
            let mut unit = dwo.unit(dwo.units().next().unwrap().unwrap()).unwrap();
            unit.copy_relocated_attributes(&outer);
            (dwo, unit)
        });
        let lines_unit = outer.unit_ref(&dwarf);
        let unit = split
            .as_ref()
            .map_or(lines_unit, |(dwo, unit)| unit.unit_ref(dwo));
        let version = match mistake {
            Some(Mistake::IgnoresVersion) => Some(1),
            Some(Mistake::ReadsVersionFromSkeleton) => number(&root(&outer), VERSION),
            _ => number(&root(&unit), VERSION),
        };
        let is_of_other_class = version.is_none()
            && root(&unit).has_attr(VERSION)
            && mistake != Some(Mistake::IgnoresVersionOfOtherClass);
        let is_doubtful = (is_of_other_class || version.is_some_and(|version| version != 1)).into();
        let lookup = Lookup {
            unit,
            lines_unit,
            elf: &elf,
            version,
            pc,
            slot: slot.into(),
            mistake,
            is_doubtful,
        };
        lookup.add_to(&mut found);
        if mistake == Some(Mistake::StopsAtFirstUnit) && found.subprograms > 0 {
            break;
        }
    }
    found.answer(mistake)
}

impl<'a> Lookup<'_, 'a> {
    fn makes(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    /// Adds what this unit says of the query.
    fn add_to(mut self, found: &mut Found) {
        let header = self.lines_unit.line_program.as_ref().unwrap().header();
        let mut slots = header.maximum_operations_per_instruction().into();
        let asked = self.slot;
        // e_machine 50 is IA-64.
        let is_ia64 = matches!(self.elf, object::File::Elf64(elf) if elf.data()[18..20] == [50, 0]);
        if is_ia64 && (slots == 1 || self.makes(Mistake::AddsSlotOnAnyIa64)) {
            (self.pc, self.slot) = ((self.pc + self.slot as u64).min(self.pc | 15), 0);
            slots = 3;
        }
        let mut rows = self.rows();
        found.sequences += rows.len();
        if rows.iter().all(Option::is_none) {
            if self.makes(Mistake::NeedsARow) {
                return;
            }
            rows = vec![None];
        }
        let mut entries = self.unit.entries();
        while let Some(die) = entries.next_dfs().unwrap() {
            if die.tag() != DW_TAG_subprogram || self.entry_at_pc(die).is_none() {
                continue;
            }
            found.subprograms += 1;
            found.lacks_slot |= asked >= slots && !self.makes(Mistake::AcceptsAnySlot);
            for path in self.descend(vec![die.clone()]) {
                for row in &rows {
                    let chain = self.chain(&path, row.as_ref());
                    if !found.chains.contains(&chain) || self.makes(Mistake::RepeatsChains) {
                        found.chains.push(chain);
                    }
                }
            }
            found.is_doubtful |= self.is_doubtful.get();
        }
    }

    fn is_discarded(&self, address: u64) -> bool {
        let highest = u64::MAX >> (64 - 8 * self.unit.header.address_size());
        let mut code = self.elf.section_by_name(".text");
        if self.makes(Mistake::TakesDataForCode) {
            code = code.or(self.elf.section_by_name(".data"));
        }
        let lowest_code = code.map_or(0, |section| section.address());
        !self.makes(Mistake::KeepsDiscardedCode)
            && (address < lowest_code || address >= highest - 1)
    }

    /// The row of each sequence that covers the address, or None where that has no row so early.
    fn rows(&self) -> Vec<Option<Row>> {
        let mut program = self.lines_unit.line_program.clone().unwrap().rows();
        let (mut sequence, mut found) = (Vec::new(), Vec::new());
        while let Some((_, row)) = program.next_row().unwrap() {
            if !row.end_sequence() {
                let op_index = if self.makes(Mistake::IgnoresOpIndex) {
                    0
                } else {
                    row.op_index()
                };
                sequence.push(Row {
                    pointer: (row.address(), op_index),
                    file: row.file_index(),
                    line: row.line().unwrap().get(),
                });
                continue;
            }
            let rows = std::mem::take(&mut sequence);
            let start = rows[0].pointer.0;
            if (start..row.address()).contains(&self.pc) && !self.is_discarded(start) {
                found.push(self.row_among(rows));
            }
        }
        found
    }

    fn row_among(&self, rows: Vec<Row>) -> Option<Row> {
        let mut address = self.pc;
        if self.version == Some(1) && !self.makes(Mistake::ComparesAddressInBundle) {
            address = rows.iter().rfind(|row| row.pointer.0 <= self.pc)?.pointer.0;
        }
        rows.into_iter()
            .rfind(|row| row.pointer <= (address, self.slot as u64))
    }

    /// The entries that take masks, with None for a discarded one.
    fn entries(&self, die: &Die<'a>) -> Vec<Option<Range<u64>>> {
        let address = |value| self.unit.attr_address(value).unwrap();
        let range = |begin: u64, end: u64| (!self.is_discarded(begin)).then_some(begin..end);
        let Some(list) = die.attr_value(DW_AT_ranges) else {
            let pair = die
                .attr_value(DW_AT_low_pc)
                .and_then(address)
                .and_then(|low| {
                    let high = die.attr_value(DW_AT_high_pc).and_then(address);
                    let high = high.or_else(|| Some(low + number(die, DW_AT_high_pc)?))?;
                    Some(range(low, high))
                });
            return pair.into_iter().collect();
        };
        let offset = self.unit.attr_ranges_offset(list).unwrap().unwrap();
        let indexed = |index| self.unit.address(index).unwrap();
        let (mut list, mut base, mut entries) =
            (self.unit.raw_ranges(offset).unwrap(), None, Vec::new());
        while let Some(entry) = list.next().unwrap() {
            use RawRngListEntry::*;
            entries.push(match entry {
                BaseAddress { .. } | BaseAddressx { .. } => {
                    base = match entry {
                        BaseAddress { addr } => Some(addr),
                        BaseAddressx { addr } => Some(indexed(addr)),
                        _ => base,
                    };
                    if !self.makes(Mistake::GivesBaseAMask) {
                        continue;
                    }
                    None
                }
                AddressOrOffsetPair { begin, end } if base == Some(0) => range(begin, end),
                AddressOrOffsetPair { begin, end } | OffsetPair { begin, end } => {
                    let start = base.unwrap_or(self.unit.low_pc);
                    range(start + begin, start + end)
                        .filter(|_| !base.is_some_and(|base| self.is_discarded(base)))
                }
                StartEnd { begin, end } => range(begin, end),
                StartLength { begin, length } => range(begin, begin + length),
                StartxEndx { begin, end } => range(indexed(begin), indexed(end)),
                StartxLength { begin, length } => range(indexed(begin), indexed(begin) + length),
            });
        }
        match self.mistake {
            Some(Mistake::SkipsEmptyEntries) => {
                entries.retain(|entry| !entry.as_ref().is_some_and(Range::is_empty))
            }
            Some(Mistake::SkipsDiscardedEntries) => entries.retain(Option::is_some),
            Some(Mistake::SortsEntries) => {
                entries.sort_by_key(|entry| entry.as_ref().map(|range| range.start))
            }
            _ => {}
        }
        entries
    }

    /// The index of the entry that holds the address, and the number of entries.
    fn entry_at_pc(&self, die: &Die<'a>) -> Option<(usize, usize)> {
        let entries = self.entries(die);
        let holds = |entry: &Option<Range<u64>>| {
            entry.as_ref().is_some_and(|range| range.contains(&self.pc))
        };
        Some((entries.iter().position(holds)?, entries.len()))
    }

    /// Whether the DIE's own mask has the slot. None if its masks are stale or malformed.
    fn has_slot(&self, die: &Die<'a>) -> Option<bool> {
        let Some((index, count)) = self.entry_at_pc(die) else {
            return Some(false);
        };
        let is_read = self.version == Some(1) && !self.makes(Mistake::IgnoresMasks);
        let mut block = match die.attr_value(OP_MASKS).filter(|_| is_read) {
            None => return Some(true),
            Some(AttributeValue::Block(block)) => block,
            Some(AttributeValue::Exprloc(bytes)) if self.makes(Mistake::TakesExprlocForBlock) => {
                bytes.0
            }
            Some(_) => return None,
        };
        let width = gimli::Reader::read_uleb128(&mut block).ok()? as usize;
        if block.len() != width * count && !self.makes(Mistake::GuessesStaleMasks) {
            return None;
        }
        let (mut byte, mut bit) = (self.slot / 8, self.slot % 8);
        match self.mistake {
            Some(Mistake::WrapsSlotsAt64) => byte %= 8,
            Some(Mistake::ReversesBits) => bit = 7 - bit,
            Some(Mistake::UsesTargetByteOrder) if !self.elf.is_little_endian() => {
                byte = width - 1 - byte
            }
            _ => {}
        }
        let mask = block
            .get(index * width + byte)
            .filter(|_| byte < width || self.makes(Mistake::ReadsPastMask));
        Some(mask.is_some_and(|mask| mask >> bit & 1 == 1))
    }

    fn is_looked_through(&self, die: &Die<'a>) -> bool {
        let has_ranges = match self.mistake {
            Some(Mistake::LooksThroughEmptyLists) => !self.entries(die).is_empty(),
            Some(Mistake::TakesLowPcForRange) => {
                die.has_attr(DW_AT_ranges) || die.has_attr(DW_AT_low_pc)
            }
            _ => die.has_attr(DW_AT_ranges) || die.has_attr(DW_AT_high_pc),
        };
        match die.tag() {
            gimli::DW_TAG_lexical_block => {
                !has_ranges || self.makes(Mistake::LooksThroughEveryBlock)
            }
            gimli::DW_TAG_inlined_subroutine => {
                !has_ranges && !self.makes(Mistake::SkipsCopiesWithoutRanges)
            }
            _ => !has_ranges || !self.makes(Mistake::TakesOtherTagsForScopes),
        }
    }

    /// The copies and blocks in a scope. Each comes after the DIEs that were looked through to reach it.
    fn children(&self, parent: &Die<'a>) -> Vec<Vec<Die<'a>>> {
        let mut tree = self.unit.entries_tree(Some(parent.offset())).unwrap();
        let (mut nodes, mut children) = (tree.root().unwrap().children(), Vec::new());
        while let Some(node) = nodes.next().unwrap() {
            let die = node.entry();
            if die.tag() == DW_TAG_subprogram {
                continue;
            }
            if self.is_looked_through(die) {
                let below = self.children(die).into_iter();
                children.extend(below.map(|steps| [vec![die.clone()], steps].concat()));
            } else {
                children.push(vec![die.clone()]);
            }
        }
        children
    }

    /// Each path from the subprogram to a scope that may be the innermost owner.
    fn descend(&self, path: Vec<Die<'a>>) -> Vec<Vec<Die<'a>>> {
        let (mut paths, mut is_taken) = (Vec::new(), false);
        let mut has_stale_child = false;
        for steps in self.children(&path[path.len() - 1]) {
            let has_slot = self.has_slot(&steps[steps.len() - 1]);
            has_stale_child |= has_slot.is_none();
            is_taken |= has_slot == Some(true);
            let longer = [&path[..], &steps].concat();
            if has_slot != Some(false) {
                paths.extend(self.descend(longer));
            } else if self.makes(Mistake::IgnoresParent) {
                let depth = longer.len();
                let mut deeper = self.descend(longer);
                deeper.retain(|path| path.len() > depth);
                is_taken |= !deeper.is_empty();
                paths.extend(deeper);
            }
        }
        self.is_doubtful
            .set(self.is_doubtful.get() || has_stale_child);
        if !is_taken || (has_stale_child && self.makes(Mistake::EndsBesideSoundSibling)) {
            paths.insert(0, path);
        }
        paths
    }

    fn chain(&self, path: &[Die<'a>], row: Option<&Row>) -> Chain {
        let text = |unit: gimli::UnitRef<'_, Slice<'a>>, value| {
            unit.attr_string(value)
                .unwrap()
                .to_string_lossy()
                .into_owned()
        };
        let header = self.lines_unit.line_program.as_ref().unwrap().header();
        let (mut file, mut line, mut frames) =
            (row.map(|row| row.file), row.map(|row| row.line), Vec::new());
        for die in path
            .iter()
            .rev()
            .filter(|die| [DW_TAG_subprogram, DW_TAG_inlined_subroutine].contains(&die.tag()))
        {
            let name = match die.attr_value(DW_AT_abstract_origin) {
                Some(AttributeValue::UnitRef(origin)) => {
                    self.unit.entry(origin).unwrap().attr_value(DW_AT_name)
                }
                _ => die.attr_value(DW_AT_name),
            };
            frames.push(Frame {
                function: name.map(|name| text(self.unit, name)),
                file: file
                    .and_then(|index| header.file(index))
                    .map(|entry| text(self.lines_unit, entry.path_name())),
                line,
            });
            (file, line) = (number(die, DW_AT_call_file), number(die, DW_AT_call_line));
        }
        Chain(frames)
    }
}
