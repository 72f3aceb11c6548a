//! A unit's range lists and location lists, each read once however many DIEs share it.

mod sharing;

use std::cell::LazyCell;
use std::ops::Range;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::DecodeError;

use crate::tree::columns::Column;
pub use opdwarf_dwarf::meaning::ListEntry;
use opdwarf_dwarf::meaning::{ListItem, ListReader};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_vocabulary::{Class, Classes};

use crate::context::{Context, UnitAnalysis};
use crate::indexed_tables::unit_tables::{entry_count, first_damaged_offset};
use crate::report::Report;
use crate::tree::Node;
use sharing::{LocationListStarts, MAX_SHARERS};

/// How many bytes of lists a unit may read for each of its own bytes. Past that, it checks how many
/// other units share its location lists, which is costly.
const LIST_BYTES_PER_UNIT_BYTE: usize = 64;

/// One range list or location list (DWARF 5 §2.17.3, §2.6.2).
pub struct List {
    pub kind: ListKind,
    pub section: SectionId,
    pub start: usize,
    /// The id of the first DIE that refers to the list, by the attribute `attribute`.
    pub die: u32,
    pub attribute: DwAt,
    entries: Range<usize>,
    pub flaw: Option<ListFlaw>,
    /// The offset of the first view pair that no bounded entry follows.
    pub stray_views: Option<usize>,
    /// The number of earlier lists that have this list as their tail.
    sharers: u32,
}

/// Why a list's entries are missing or cannot be trusted.
pub enum ListFlaw {
    /// The entry at this offset does not decode, for this reason.
    Unreadable(usize, Box<str>),
    /// The list starts inside another list's entry at this offset, and so is not read.
    Inside(usize),
    /// The offset pair at this offset has no base address.
    NoBaseAddress(usize),
    /// An entry is a proposal's, and what addresses it gives is unknown. This is no fault.
    Opaque,
    /// The list is the tail of so many others that it is not read again. This is a limit, not a fault.
    OverShared,
}

/// One attribute that leads to a list.
struct ListUse {
    attribute: DwAt,
    list: u32,
    /// The same DIE's previous use, numbered as in `Lists::last_uses`.
    previous: u32,
}

/// All range lists and location lists of a unit, with their decoded entries.
#[derive(Default)]
pub struct Lists {
    /// The range lists and then the location lists, each sorted by offset.
    pub lists: Vec<List>,
    /// Whether a location list was skipped because too many other units share it.
    pub are_shared_with_too_many_units: bool,
    entries: Vec<ListEntry>,
    uses: Vec<ListUse>,
    /// For each DIE id, one more than the index of its last use in `uses`, or 0 if it has none.
    last_uses: Vec<u32>,
}

impl List {
    #[inline]
    pub fn has_locations(&self) -> bool {
        self.kind == ListKind::Locations
    }

    pub fn noun(&self) -> &'static str {
        if self.has_locations() {
            "location list"
        } else {
            "range list"
        }
    }

    /// Reports a fault in the entry at `offset`, and shows the DIE that refers to the list.
    pub fn report<'r, 'a>(
        &self,
        context: &Context<'_, 'a>,
        report: &'r mut Report<'_, 'a>,
        offset: usize,
        message: String,
    ) -> &'r mut crate::Finding {
        let label = format!("the entry is at {}+{offset:#x}", self.section.name());
        report.entry(
            context.tree.node(self.die),
            self.attribute,
            (self.section, offset),
            message,
            label,
        )
    }
}

impl Lists {
    #[inline]
    pub fn entries(&self, list: &List) -> &[ListEntry] {
        &self.entries[list.entries.clone()]
    }

    /// Whether reading each DIE's location list anew would take far longer than reading each list once.
    pub fn are_over_shared(&self) -> bool {
        let used = self.uses.iter().map(|used| &self.lists[used.list as usize]);
        let read: usize = used
            .filter(|list| list.has_locations())
            .map(|list| list.entries.len())
            .sum();
        let is_unread =
            |list: &List| list.has_locations() && matches!(list.flaw, Some(ListFlaw::OverShared));
        read > MAX_SHARERS * (self.entries.len() + self.uses.len())
            || self.lists.iter().any(is_unread)
    }

    /// The index of the list that one of a DIE's attributes leads to.
    #[inline]
    pub fn index_of(&self, die: Node<'_, '_>, attribute: DwAt) -> Option<usize> {
        let numbered = |number: u32| self.uses.get((number as usize).checked_sub(1)?);
        let mut uses =
            std::iter::successors(numbered(*self.last_uses.get(die.id as usize)?), |used| {
                numbered(used.previous)
            });
        Some(uses.find(|used| used.attribute == attribute)?.list as usize)
    }

    /// Adds the lists of one kind that these starts, DIEs and attributes name, without reading them.
    fn add(&mut self, kind: ListKind, section: SectionId, mut starts: Vec<(usize, u32, DwAt)>) {
        // Each column gave a sorted run, and the stable sort merges those.
        starts.sort_by_key(|&(start, die, _)| (start, die));
        self.lists.reserve(starts.len());
        self.uses.reserve(starts.len());
        for sharers in starts.chunk_by(|a, b| a.0 == b.0) {
            for &(_, die, attribute) in sharers {
                let previous = std::mem::replace(
                    &mut self.last_uses[die as usize],
                    self.uses.len() as u32 + 1,
                );
                let list = self.lists.len() as u32;
                self.uses.push(ListUse {
                    attribute,
                    list,
                    previous,
                });
            }
            let (start, die, attribute) = sharers[0];
            self.lists.push(List {
                kind,
                section,
                start,
                die,
                attribute,
                entries: 0..0,
                flaw: None,
                stray_views: None,
                sharers: 0,
            });
        }
    }

    /// Reads the lists from index `first` on, which are all of this kind.
    fn read_all(&mut self, context: &Context<'_, '_>, kind: ListKind, first: usize) {
        let unit = context.unit;
        let mut reader = ListReader::new(unit, kind, 0)
            .with_address_count(entry_count(context, SectionId::DebugAddr));
        if !unit.is_split()
            && !context
                .tree
                .root()
                .is_some_and(|root| root.has(DW_AT_low_pc))
        {
            reader = reader.without_base();
        }
        let size = unit.section(kind.section(unit.version())).len();
        let mut bytes_left = unit.bytes.len().saturating_mul(LIST_BYTES_PER_UNIT_BYTE);
        let mut rest = &mut self.lists[first..];
        while let Some((list, later)) = rest.split_first_mut() {
            if list.start >= size {
                let cause = format!(
                    "it starts at {:#x}, and {} has {size:#x} bytes",
                    list.start,
                    list.section.name()
                );
                list.flaw = Some(ListFlaw::Unreadable(list.start, cause.into()));
            } else if list.flaw.is_none() && list.sharers as usize >= MAX_SHARERS {
                list.flaw = Some(ListFlaw::OverShared);
            } else if list.flaw.is_none() {
                let mut reader = reader.restarted_at(list.start);
                let limit = (list.start.saturating_add(bytes_left), context);
                let read = read_list(&mut reader, list, later, &mut self.entries, limit);
                bytes_left = bytes_left.saturating_sub(reader.offset() - list.start);
                if let Err(flaw) = read {
                    // What came before the damage is probably not what the producer meant either.
                    self.entries.truncate(list.entries.start);
                    self.are_shared_with_too_many_units |= matches!(flaw, ListFlaw::OverShared);
                    list.flaw = Some(flaw);
                }
            }
            rest = later;
        }
    }
}

/// Appends a list's entries. `later` are the section's lists after this one, and any that starts
/// inside an entry gets that as its flaw. Past the offset `limit`, the list may be too widely shared.
#[inline(always)]
fn read_list(
    reader: &mut ListReader<'_, '_>,
    list: &mut List,
    later: &mut [List],
    entries: &mut Vec<ListEntry>,
    (mut limit, context): (usize, &Context<'_, '_>),
) -> Result<(), ListFlaw> {
    list.entries = entries.len()..entries.len();
    // Each list that starts inside one of the entries, with that entry.
    let (mut crossed, mut passed) = (Vec::new(), 0);
    let mut next_start = later.first().map_or(usize::MAX, |next| next.start);
    loop {
        let offset = reader.offset();
        if offset >= limit && list.has_locations() {
            limit = context
                .file
                .analysis::<LocationListStarts>()
                .limit(context.unit, list.start);
            if offset >= limit {
                return Err(ListFlaw::OverShared);
            }
        }
        let item = reader.next_item();
        while next_start < reader.offset() {
            later[passed].sharers += 1;
            crossed.extend((next_start > offset).then_some((passed, offset)));
            passed += 1;
            next_start = later.get(passed).map_or(usize::MAX, |next| next.start);
        }
        match item {
            Ok(ListItem::Entry(entry)) => entries.push(entry),
            Ok(ListItem::Setting) => {}
            Ok(ListItem::End) => break,
            Err(DecodeError::Truncated) => {
                return Err(ListFlaw::Unreadable(
                    offset,
                    "it runs past the end of the section".into(),
                ));
            }
            Err(cause) => return Err(ListFlaw::Unreadable(offset, cause.to_string().into())),
        }
    }
    // If one list starts inside an entry, its offset is probably wrong. If several do, this list is
    // probably the faulty one.
    match crossed[..] {
        [] => {}
        [(index, offset)] => later[index].flaw = Some(ListFlaw::Inside(offset)),
        [(_, offset), ..] => {
            return Err(ListFlaw::Unreadable(
                offset,
                "it runs over the starts of other lists".into(),
            ));
        }
    }
    list.entries.end = entries.len();
    (list.flaw, list.stray_views) = (
        (reader.first_without_base.map(ListFlaw::NoBaseAddress))
            .or_else(|| reader.has_opaque_entry.then_some(ListFlaw::Opaque)),
        reader.first_stray_views,
    );
    Ok(())
}

impl UnitAnalysis for Lists {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut lists = Self::default();
        for kind in [ListKind::Ranges, ListKind::Locations] {
            let (starts, first) = (starts(context, kind), lists.lists.len());
            if !starts.is_empty() {
                lists.last_uses.resize(context.tree.len(), 0);
                lists.entries.reserve(5 * starts.len());
                lists.add(kind, kind.section(context.unit.version()), starts);
                lists.read_all(context, kind, first);
            }
        }
        if lists.are_shared_with_too_many_units {
            context.past_limit("more than 64 other units share a long location list");
        } else if lists
            .lists
            .iter()
            .any(|list| matches!(list.flaw, Some(ListFlaw::OverShared)))
        {
            context.past_limit("a range or location list is the tail of more than 64 others");
        }
        lists
    }
}

/// `Loclist` or `Rnglist`, if that is the only class that this attribute can have in this form.
fn list_class(context: &Context<'_, '_>, name: DwAt, form: DwForm) -> Option<Class> {
    let version = context.unit.version();
    // Before DWARF 4, `data4` and `data8` are section offsets if the attribute allows one (DWARF 3
    // §7.5.4). The two attributes below are read as constants.
    let can_point = matches!(
        form,
        DW_FORM_sec_offset | DW_FORM_loclistx | DW_FORM_rnglistx
    ) || (version < 4
        && matches!(form, DW_FORM_data4 | DW_FORM_data8)
        && !matches!(name, DW_AT_data_member_location | DW_AT_start_scope));
    let allowed = can_point.then(|| context.classes(name)).flatten()?;
    let is_possible =
        |&class: &Class| allowed.has(class) && Classes::of_form(form, version).has(class);
    let mut classes = [Class::Loclist, Class::Rnglist, Class::Offset]
        .into_iter()
        .filter(is_possible);
    classes
        .next()
        .filter(|&class| class != Class::Offset && classes.next().is_none())
}

/// The offset of each list of this kind, with the DIE and attribute that refer to it. A list is skipped
/// if another rule reports the unit's table of offsets, or a header before the list.
fn starts(context: &Context<'_, '_>, kind: ListKind) -> Vec<(usize, u32, DwAt)> {
    let (unit, mut starts) = (context.unit, Vec::new());
    let section = kind.section(unit.version());
    // A split unit's DWARF 4 ranges are in its skeleton's file.
    if section == SectionId::DebugRanges && !unit.has_addresses() {
        return starts;
    }
    let class = if kind == ListKind::Ranges {
        Class::Rnglist
    } else {
        Class::Loclist
    };
    let index_count = LazyCell::new(|| entry_count(context, section).unwrap_or(0));
    let damage = LazyCell::new(|| first_damaged_offset(context, section).unwrap_or(usize::MAX));
    let is_list = |name: DwAt, form: DwForm| list_class(context, name, form) == Some(class);
    let mut add = |start: usize, die: u32, attribute: DwAt| {
        if start < *damage || *damage == usize::MAX {
            starts.push((start, die, attribute));
        }
    };
    let values = context.values();
    // Outside a split unit such a value is the list's offset, so it need not be decoded.
    let is_plain = |column: &Column| column.form == DW_FORM_sec_offset && !unit.is_split();
    for column in values.columns(is_list).filter(|column| is_plain(column)) {
        values.each_number(column, |die, start| {
            add(start.try_into().unwrap_or(usize::MAX), die, column.name);
        });
    }
    values.each_suspect(
        is_list,
        |column| !is_plain(column),
        |die, value| {
            let is_indexed = matches!(value.form, DW_FORM_loclistx | DW_FORM_rnglistx);
            if (!is_indexed || (unit.version() >= 5 && value.number < *index_count))
                && let Ok(Some(start)) = unit.list_start(kind, value)
            {
                add(start, die.id, value.name);
            }
        },
    );
    starts
}
