//! Divides the sections of lists among the units, as their `range_lists` and `location_lists`
//! (§7.28, §7.29).
//!
//! Lists are written in their attributes where the producer would then lay them out as the file has
//! them. Otherwise they are written in the section's order, with labels.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::lists::ListEntryKind;
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{Kind, Language};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml};

use crate::dumper::{Dumper, Table};
use crate::expressions::Context;
use crate::indexed_tables::{have_same_layout, put_version};
use crate::input::{ListKind, SectionOffset, Unit};

/// An attribute or a list entry that refers to a list.
#[derive(Clone, Copy)]
pub struct ListReference {
    list: SectionOffset,
    kind: ListKind,
    /// The index of the attribute's unit.
    unit: usize,
    /// The value of a `DW_FORM_rnglistx` or `DW_FORM_loclistx`.
    index: Option<i128>,
    /// The list cannot be written in its attribute, since the index is a padded LEB128 or the reference
    /// is a list entry.
    needs_label: bool,
    /// Its position in the order in which the producer would write the lists.
    order: usize,
    /// The location list of the same DIE, which gives a list of views its length.
    locations: Option<SectionOffset>,
}

/// One unit's contribution to a section of lists.
struct ListContribution<'u> {
    section: usize,
    owner: Option<&'u Unit>,
    encoding: Encoding,
    /// The offset past the header, from which `offsets` count.
    base: usize,
    offsets: Vec<u64>,
    /// Where the lists themselves lie.
    lists: Range<usize>,
}

/// The list that starts at a label.
#[derive(Clone, Copy)]
struct LabelledList {
    kind: ListKind,
    /// Its indexes and references are those of the contribution's owner.
    is_owners: bool,
}

impl ListContribution<'_> {
    /// The offset in the section to which each of `offsets` leads.
    fn list_starts(&self) -> impl Iterator<Item = usize> {
        let offsets = self.offsets.iter();
        offsets.map(|&offset| {
            self.base
                .saturating_add(offset.try_into().unwrap_or(usize::MAX))
        })
    }
}

/// The references to lists that start in this part of a section.
fn references_to<'r>(
    references: &'r [ListReference],
    section: usize,
    place: &Range<usize>,
) -> &'r [ListReference] {
    let before =
        |offset| references.partition_point(|reference| reference.list < (section, offset));
    &references[before(place.start)..before(place.end)]
}

impl Dumper<'_> {
    /// Every attribute that refers to a list, sorted by the list's offset.
    pub fn list_references(&self) -> Vec<ListReference> {
        let mut references = Vec::new();
        for unit in &self.input.units {
            for entry in &self.input.tree(unit).entries {
                let values = self.input.attributes(unit, entry.offset);
                let lists = values
                    .iter()
                    .filter_map(|value| Some((self.list_of(unit, value)?, value)));
                let mut lists: Vec<_> = lists.collect();
                // The producer writes a DIE's views before its locations, as GCC does.
                lists.sort_by_key(|((kind, _), _)| *kind != ListKind::Views);
                let locations = lists
                    .iter()
                    .find(|((kind, _), _)| *kind == ListKind::Locations);
                let locations = locations.map(|((_, list), _)| *list);
                for ((kind, list), value) in lists {
                    let is_indexed = matches!(value.form, DW_FORM_rnglistx | DW_FORM_loclistx);
                    references.push(ListReference {
                        list,
                        kind,
                        unit: unit.index,
                        index: is_indexed.then_some(value.operand.value),
                        needs_label: value.operand.padded_size().is_some(),
                        order: references.len(),
                        locations,
                    });
                }
            }
        }
        self.add_references_of_entries(&mut references);
        references.sort_by_key(|reference| (reference.list, reference.order));
        references
    }

    /// Adds the references that a proposal's entries make, in these lists and in those that they lead to.
    fn add_references_of_entries(&self, references: &mut Vec<ListReference>) {
        let (declared, mut seen) = (self.options.vocabulary.declared(), HashSet::new());
        if !declared.has_opcodes(Language::RangeList)
            && !declared.has_opcodes(Language::LocationList)
        {
            return;
        }
        let mut next = 0;
        while let Some(&from) = references.get(next) {
            next += 1;
            if from.kind == ListKind::Views {
                continue;
            }
            let (unit, (section, start)) = (&self.input.units[from.unit], from.list);
            let entries =
                self.input
                    .list_entries(from.kind, section, start..usize::MAX, unit.encoding);
            let operands = entries
                .take_while(|entry| {
                    entry.kind != ListEntryKind::EndOfList
                        && seen.insert((section, entry.place.start))
                })
                .filter_map(|entry| {
                    self.as_instruction(from.kind, &entry, Context::of(unit, section))
                })
                .flat_map(|entry| entry.operands);
            for operand in operands.filter(|operand| operand.kind == Kind::List) {
                if let Ok(target) = usize::try_from(operand.value) {
                    references.push(ListReference {
                        list: (section, target),
                        index: None,
                        needs_label: true,
                        order: references.len(),
                        locations: None,
                        ..from
                    });
                }
            }
        }
    }

    /// The label of the list to which an entry's operand leads, if the model has one there.
    pub fn label_of_list(&self, section: usize, operand: &Operand) -> Option<String> {
        let list = (section, operand.value.try_into().ok()?);
        let kind = *self.lists.borrow().labelled.get(&list)?;
        Some(self.label(list, kind.label_stem()))
    }

    /// The tables of the section that holds this kind of list for units of this version.
    pub fn list_tables(
        &self,
        kind: ListKind,
        version: u16,
        is_split: bool,
        references: &[ListReference],
    ) -> Vec<Table> {
        let id = kind.section(version);
        let Some(section) = self.input.section(id, is_split) else {
            return Vec::new();
        };
        let contributions = if version < 5 {
            self.contributions_before_dwarf5(section, references)
        } else {
            self.list_contributions(section, id, references)
        };
        self.decoded_up_to((
            section,
            contributions.last().map_or(0, |last| last.lists.end),
        ));
        let key = if kind == ListKind::Ranges {
            "range_lists"
        } else {
            "location_lists"
        };
        let mut tables = Vec::new();
        for contribution in &contributions {
            let references = references_to(references, section, &contribution.lists);
            let mut body = self.list_table(kind, contribution, references);
            put_version(&mut body, contribution.encoding, contribution.owner);
            // The lists in the attributes imply a table that has nothing else to state.
            if !body.0.is_empty() || references.is_empty() {
                tables.push(Table {
                    owner: contribution.owner.map(|unit| unit.index),
                    encoding: contribution.encoding,
                    is_split,
                    key,
                    body,
                });
            }
        }
        tables
    }

    /// These sections have no headers, so each unit's contribution is taken to start at its first list.
    fn contributions_before_dwarf5(
        &self,
        section: usize,
        references: &[ListReference],
    ) -> Vec<ListContribution<'_>> {
        let end = self.input.bytes(section).len();
        let references = references_to(references, section, &(0..end));
        let (mut contributions, mut owners) = (Vec::<ListContribution<'_>>::new(), HashSet::new());
        for same_list in references.chunk_by(|a, b| a.list == b.list) {
            let ListReference { list, unit, .. } = same_list[0];
            if !owners.insert(unit) {
                continue;
            }
            let mut start = 0;
            if let Some(previous) = contributions.last_mut() {
                (previous.lists.end, start) = (list.1, list.1);
            }
            let unit = &self.input.units[unit];
            contributions.push(ListContribution {
                section,
                owner: Some(unit),
                encoding: unit.encoding,
                base: start,
                offsets: Vec::new(),
                lists: start..end,
            });
        }
        contributions
    }

    /// The contributions to a section of DWARF 5, up to the first whose header a model cannot state.
    fn list_contributions(
        &self,
        section: usize,
        id: SectionId,
        references: &[ListReference],
    ) -> Vec<ListContribution<'_>> {
        let units_by_base = self.input.users(id, section);
        let (mut contributions, mut start, mut owners) = (Vec::new(), 0, HashSet::new());
        while let Some(mut contribution) = self.list_contribution(section, id, start) {
            // A unit that has a base attribute adds its lists to that table, and so owns no other.
            let first_user = references_to(references, section, &contribution.lists)
                .first()
                .map(|reference| &self.input.units[reference.unit])
                .filter(|unit| self.input.base(unit, id).is_none());
            let owner = units_by_base
                .get(&contribution.base)
                .copied()
                .or(first_user);
            contribution.owner = owner.filter(|unit| {
                have_same_layout(unit.encoding, contribution.encoding) && owners.insert(unit.index)
            });
            start = contribution.lists.end;
            contributions.push(contribution);
        }
        contributions
    }

    fn list_contribution(
        &self,
        section: usize,
        id: SectionId,
        start: usize,
    ) -> Option<ListContribution<'_>> {
        let bytes = self.input.slice(section);
        let table = IndexedTable::starting_at(IndexedTableKind::in_section(id)?, bytes, start)?;
        if table.segment_selector_size != 0 {
            return None;
        }
        Some(ListContribution {
            section,
            owner: None,
            encoding: Encoding {
                version: table.version,
                format: table.format,
                address_size: table.address_size?,
            },
            base: table.base,
            offsets: table
                .entries(bytes)
                .iter()
                .map(|entry| entry.value)
                .collect(),
            lists: table.entries_end()..table.end,
        })
    }

    /// The keys of one table. `references` are those to its lists.
    fn list_table(
        &self,
        kind: ListKind,
        table: &ListContribution<'_>,
        references: &[ListReference],
    ) -> Mapping {
        let (section, mut body) = (table.section, Mapping::default());
        let base = (section, table.base);
        if let Some(owner) = table.owner
            && self.input.base(owner, kind.section(owner.encoding.version)) == Some(base)
        {
            body.put_if(!owner.is_split(), "label", self.label(base, "lists"));
            let mut first_indexes = HashMap::new();
            for (start, index) in table.list_starts().zip(0..) {
                first_indexes.entry(start).or_insert(index);
            }
            self.lists.borrow_mut().indexes.insert(base, first_indexes);
        }
        if self.has_producers_layout(table, references) {
            let lists = references.iter().map(|reference| reference.list);
            self.lists.borrow_mut().inline.extend(lists);
            return body;
        }

        let mut labels = BTreeMap::new();
        for reference in references {
            labels.entry(reference.list.1).or_insert(LabelledList {
                kind: reference.kind,
                is_owners: table
                    .owner
                    .is_some_and(|owner| owner.index == reference.unit),
            });
        }
        let unreferenced = LabelledList {
            kind,
            is_owners: true,
        };
        let offsets = table
            .list_starts()
            .zip(&table.offsets)
            .map(|(start, &offset)| {
                if !table.lists.contains(&start) {
                    return yaml::number(yaml::hex(offset));
                }
                let list = labels.entry(start).or_insert(unreferenced);
                self.label((section, start), list.kind.label_stem()).into()
            });
        body.put_some("offsets", offsets.collect::<Vec<Yaml>>());

        // An entry may refer to a later list, so all labels are known before any entry is written.
        let labelled = labels
            .iter()
            .map(|(&start, list)| ((section, start), list.kind));
        self.lists.borrow_mut().labelled.extend(labelled);
        let (mut items, mut start, mut list) = (Vec::new(), table.lists.start, unreferenced);
        for (&next_start, &next) in &labels {
            items.extend(self.list_items(table, list, start..next_start));
            let offset = (section, next_start);
            items.push(format!(
                "label {}",
                self.label(offset, next.kind.label_stem())
            ));
            (start, list) = (next_start, next);
        }
        items.extend(self.list_items(table, list, start..table.lists.end));
        body.with("entries", items)
    }

    /// The items for the bytes between two labels.
    fn list_items(
        &self,
        table: &ListContribution<'_>,
        list: LabelledList,
        place: Range<usize>,
    ) -> Vec<String> {
        let context = Context {
            unit: if list.is_owners { table.owner } else { None },
            ..Context::outside_units(table.section, table.encoding)
        };
        let (mut items, mut undecoded) = (Vec::new(), place.clone());
        for entry in self.list_instructions(list.kind, place, context) {
            items.extend(self.instruction(&entry, context));
            undecoded.start = entry.place.end;
        }
        // An undecoded location may hold the offset of a DIE.
        let rest = &self.input.bytes(table.section)[undecoded.clone()];
        if list.kind == ListKind::Locations && rest.iter().any(|&byte| byte != 0) {
            self.assume(Aspect::Dies);
        }
        items.extend(self.data(table.section, undecoded));
        items
    }

    /// Whether the table has its owner's lists and nothing else, each once and in the order of the DIEs.
    fn has_producers_layout(
        &self,
        table: &ListContribution<'_>,
        references: &[ListReference],
    ) -> bool {
        let Some(owner) = table.owner else {
            return false;
        };
        let mut starts = references
            .iter()
            .map(|reference| reference.list.1)
            .chain([table.lists.end]);
        let indexed = references
            .iter()
            .filter_map(|reference| Some((reference.index?, reference.list.1)));
        starts.next() == Some(table.lists.start)
            && references.is_sorted_by_key(|reference| reference.order)
            && indexed.eq((0..).zip(table.list_starts()))
            && references.iter().zip(starts).all(|(reference, end)| {
                reference.unit == owner.index
                    && !reference.needs_label
                    && self.list_ends_at(reference, owner, end)
            })
    }

    /// Whether the list decodes, and ends exactly at `end`.
    fn list_ends_at(&self, reference: &ListReference, unit: &Unit, end: usize) -> bool {
        let (section, start) = reference.list;
        if reference.kind != ListKind::Views {
            let mut entries =
                self.input
                    .list_entries(reference.kind, section, start..end, unit.encoding);
            let terminator = entries.find(|entry| entry.kind == ListEntryKind::EndOfList);
            return terminator.is_some_and(|terminator| terminator.place.end == end);
        }
        let pairs = self.list_instructions(reference.kind, start..end, Context::of(unit, section));
        let count = reference
            .locations
            .and_then(|locations| self.view_pair_count(locations, unit));
        count == Some(pairs.len()) && pairs.last().is_some_and(|last| last.place.end == end)
    }
}
