//! A unit's range lists and location lists, each read once however many DIEs share it.

use std::ops::Range;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::DecodeError;
pub use opdwarf_dwarf::meaning::ListEntry;
use opdwarf_dwarf::meaning::{ListItem, ListReader};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_vocabulary::{Class, Classes};

use crate::context::{Context, UnitAnalysis};
use crate::report::Report;
use crate::rules::tables::entry_count;
use crate::tree::Node;
use opdwarf_dwarf::tables::value::Value;

/// Each sharer reads a tail anew. GCC shares one among the scopes that nest at an address.
const MAX_SHARERS: u32 = 64;

pub struct List {
    pub section: SectionId,
    pub start: usize,
    /// The first DIE that has it, and in which attribute.
    pub die: u32,
    pub attribute: DwAt,
    entries: Range<usize>,
    pub flaw: Option<Flaw>,
    /// The first view pair that no bounded entry follows.
    pub stray_views: Option<usize>,
}

pub enum Flaw {
    /// The offset of the entry, and why.
    Unreadable(usize, String),
    /// It starts inside the entry at this offset, which belongs to another list. It is not read.
    Inside(usize),
    /// This offset pair has no base address.
    Baseless(usize),
    /// No fault, but it is the tail of so many lists that it is not read again.
    OverShared,
}

#[derive(Default)]
pub struct Lists {
    /// By section and start.
    pub lists: Vec<List>,
    entries: Vec<ListEntry>,
    /// Each DIE, attribute and the index of its list. Sorted.
    uses: Vec<(u32, DwAt, usize)>,
}

impl List {
    pub fn has_locations(&self) -> bool {
        matches!(self.section, SectionId::DebugLoc | SectionId::DebugLocLists)
    }

    pub fn noun(&self) -> &'static str {
        if self.has_locations() {
            "location list"
        } else {
            "range list"
        }
    }

    /// A finding at one of its entries, shown with the DIE that has it.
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
    pub fn entries(&self, list: &List) -> &[ListEntry] {
        &self.entries[list.entries.clone()]
    }

    /// Whether reading each DIE's location list anew would take far longer than reading each list once.
    pub fn are_over_shared(&self) -> bool {
        let used = self.uses.iter().map(|&(_, _, list)| &self.lists[list]);
        let read: usize = used
            .filter(|it| it.has_locations())
            .map(|it| it.entries.len())
            .sum();
        read > MAX_SHARERS as usize * (self.entries.len() + self.uses.len())
            || self
                .lists
                .iter()
                .any(|it| it.has_locations() && matches!(it.flaw, Some(Flaw::OverShared)))
    }

    pub fn index_of(&self, die: Node<'_, '_>, attribute: DwAt) -> Option<usize> {
        let found = self
            .uses
            .binary_search_by_key(&(die.id, attribute), |&(die, name, _)| (die, name));
        Some(self.uses[found.ok()?].2)
    }

    /// `later` has the starts of the section's lists after this one, and gets any entry that one lies in.
    fn read(&mut self, mut decoder: ListReader<'_, '_>, list: &mut List, later: &mut [Wanted]) {
        // Each list that starts inside one of the entries, with that entry.
        let (mut crossed, mut passed) = (Vec::new(), 0);
        let read = loop {
            let offset = decoder.offset();
            let step = decoder.next_item();
            while let Some(inner) = later
                .get_mut(passed)
                .filter(|it| it.section == list.section && it.start < decoder.offset())
            {
                inner.sharers += u32::from(inner.start > list.start);
                crossed.extend((inner.start > offset).then_some((passed, offset)));
                passed += 1;
            }
            match step {
                Ok(ListItem::Entry(entry)) => self.entries.push(entry),
                Ok(ListItem::Setting) => {}
                Ok(ListItem::End) => break Ok(()),
                Err(DecodeError::Truncated) => {
                    break Err(Flaw::Unreadable(
                        offset,
                        "it runs past the end of the section".to_owned(),
                    ));
                }
                Err(cause) => break Err(Flaw::Unreadable(offset, cause.to_string())),
            }
        };
        // One such start is that list's fault. Several are this one's.
        let read = read.and_then(|()| match crossed[..] {
            [(first, offset), .., (last, _)] if later[first].start != later[last].start => Err(
                Flaw::Unreadable(offset, "it runs over the starts of other lists".to_owned()),
            ),
            _ => Ok(()),
        });
        if let Err(flaw) = read {
            // What came before the damage is probably not what the producer meant either.
            self.entries.truncate(list.entries.start);
            list.flaw = Some(flaw);
            return;
        }
        crossed
            .into_iter()
            .for_each(|(index, offset)| later[index].inside = Some(offset));
        list.entries.end = self.entries.len();
        (list.flaw, list.stray_views) = (
            decoder.first_without_base.map(Flaw::Baseless),
            decoder.first_stray_views,
        );
    }
}

struct Wanted {
    section: SectionId,
    start: usize,
    die: u32,
    attribute: DwAt,
    inside: Option<usize>,
    /// How many earlier lists run into it.
    sharers: u32,
}

impl UnitAnalysis for Lists {
    fn new(context: &Context<'_, '_>) -> Self {
        let (unit, mut wanted) = (context.unit, Vec::new());
        let class = |name: DwAt, form: DwForm| list_class(context, name, form);
        context.tree.each_value(
            |_, name, form| class(name, form).is_some(),
            |die, value| {
                let place = class(value.name, value.form)
                    .and_then(|class| start(context, die, value, class));
                wanted.extend(place.map(|(section, start)| Wanted {
                    section,
                    start,
                    die: die.id,
                    attribute: value.name,
                    inside: None,
                    sharers: 0,
                }));
            },
        );
        // Each abbreviation gave a sorted run, and the stable sort merges those.
        wanted.sort_by_key(|it| (it.section, it.start, it.die));

        let has_base = unit.is_split()
            || context
                .tree
                .root()
                .is_some_and(|root| root.has(DW_AT_low_pc));
        let address_count = entry_count(context, SectionId::DebugAddr);
        let mut lists = Self {
            lists: Vec::with_capacity(wanted.len()),
            entries: Vec::with_capacity(3 * wanted.len()),
            uses: Vec::with_capacity(wanted.len()),
        };
        let mut rest = &mut wanted[..];
        while let Some((
            &mut Wanted {
                section,
                start,
                die,
                attribute,
                inside,
                sharers,
            },
            later,
        )) = rest.split_first_mut()
        {
            if lists
                .lists
                .last()
                .is_none_or(|last| (last.section, last.start) != (section, start))
            {
                let entries = lists.entries.len()..lists.entries.len();
                let mut list = List {
                    section,
                    start,
                    die,
                    attribute,
                    entries,
                    flaw: inside
                        .map(Flaw::Inside)
                        .or((sharers >= MAX_SHARERS).then_some(Flaw::OverShared)),
                    stray_views: None,
                };
                let size = unit.section(section).len();
                if start >= size {
                    let cause = format!(
                        "it starts at {start:#x}, and {} has {size:#x} bytes",
                        section.name()
                    );
                    list.flaw = Some(Flaw::Unreadable(start, cause));
                } else if list.flaw.is_none() {
                    let kind = if list.has_locations() {
                        ListKind::Locations
                    } else {
                        ListKind::Ranges
                    };
                    let reader =
                        ListReader::new(unit, kind, start).with_address_count(address_count);
                    lists.read(
                        if has_base {
                            reader
                        } else {
                            reader.without_base()
                        },
                        &mut list,
                        later,
                    );
                }
                lists.lists.push(list);
            }
            lists.uses.push((die, attribute, lists.lists.len() - 1));
            rest = later;
        }
        lists.uses.sort();
        let is_over_shared = |list: &List| matches!(list.flaw, Some(Flaw::OverShared));
        if lists.lists.iter().any(is_over_shared) {
            context.past_limit("a range or location list is the tail of more than 64 others");
        }
        lists
    }
}

/// `Loclist` or `Rnglist`, if that is all that this attribute can be in this form.
fn list_class(context: &Context<'_, '_>, name: DwAt, form: DwForm) -> Option<Class> {
    let version = context.unit.version();
    // Before DWARF 4, `data4` and `data8` are offsets if they can be (DWARF 3 §7.5.4). A member's is not.
    let can_point = matches!(
        form,
        DW_FORM_sec_offset | DW_FORM_loclistx | DW_FORM_rnglistx
    ) || (version < 4
        && matches!(form, DW_FORM_data4 | DW_FORM_data8)
        && !matches!(name, DW_AT_data_member_location | DW_AT_start_scope));
    let allowed = can_point.then(|| context.classes(name)).flatten()?;
    let fits = |&class: &Class| allowed.has(class) && Classes::of_form(form, version).has(class);
    let mut classes = [Class::Loclist, Class::Rnglist, Class::Offset]
        .into_iter()
        .filter(fits);
    classes
        .next()
        .filter(|&class| class != Class::Offset && classes.next().is_none())
}

/// None where the unit's table of offsets, or a header before the list, has its own finding.
fn start(
    context: &Context<'_, '_>,
    die: Node<'_, '_>,
    value: Value<'_>,
    class: Class,
) -> Option<(SectionId, usize)> {
    let (unit, version) = (context.unit, context.unit.version());
    let kind = if class == Class::Loclist {
        ListKind::Locations
    } else {
        ListKind::Ranges
    };
    let section = kind.section(version);
    let is_indexed = matches!(value.form, DW_FORM_loclistx | DW_FORM_rnglistx);
    // A split unit's DWARF 4 ranges are in its skeleton's file.
    if (is_indexed && (version < 5 || value.number >= entry_count(context, section)?))
        || (section == SectionId::DebugRanges && !die.unit.has_addresses())
    {
        return None;
    }
    let start = unit.list_start(kind, value).ok()??;
    (!crate::rules::tables::is_damaged(context, section, start)).then_some((section, start))
}
