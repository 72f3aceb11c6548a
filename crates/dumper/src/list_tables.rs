//! Splits the sections of lists among the units (§7.28, §7.29).
//!
//! Lists stand in their attributes where the producer would then lay them out as they are. Else
//! they are written in their own order, with labels.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::Kind;

use crate::expressions::Context;
use crate::lists::{ListKind, is_end};
use crate::model::{Dumper, Table};
use crate::names::is_padded;
use crate::parse::{Place, Unit, unsigned};
use crate::yaml::{self, Mapping};

/// An attribute that refers to a list.
#[derive(Clone, Copy)]
pub struct Use {
    place: Place,
    kind: ListKind,
    unit: usize,
    index: Option<i128>,
    /// A list that stands in its attribute cannot say so.
    has_padded_index: bool,
    /// In the order that the producer would write the lists.
    order: usize,
    /// For views, where the DIE's location list starts.
    locations: Option<Place>,
}

/// How the model has the lists that are decoded.
#[derive(Default)]
pub struct Placed {
    pub inline: HashSet<Place>,
    pub labelled: HashMap<Place, ListKind>,
    /// For each table that has an owner, by its base: the first index of each list.
    pub indexes: HashMap<Place, HashMap<usize, i128>>,
}

/// One unit's part of a section.
struct Part<'u> {
    owner: Option<&'u Unit>,
    encoding: Encoding,
    base: usize,
    offsets: Vec<i128>,
    body: Range<usize>,
}

impl Dumper<'_> {
    /// By the list's place.
    pub fn list_uses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for unit in &self.input.units {
            for entry in &self.input.entries(unit).list {
                let values = self.input.values(unit, entry);
                let mut lists: Vec<_> = values
                    .iter()
                    .filter_map(|value| Some((self.list_of(unit, value)?, value)))
                    .collect();
                lists.sort_by_key(|((kind, _), _)| *kind != ListKind::Views);
                let locations = lists
                    .iter()
                    .find(|((kind, _), _)| *kind == ListKind::Locations)
                    .map(|((_, place), _)| *place);
                for ((kind, place), value) in lists {
                    let index = matches!(value.form, DW_FORM_rnglistx | DW_FORM_loclistx)
                        .then_some(value.operand.value);
                    uses.push(Use {
                        place,
                        kind,
                        unit: unit.index,
                        index,
                        has_padded_index: is_padded(&value.operand),
                        order: uses.len(),
                        locations,
                    });
                }
            }
        }
        uses.sort_by_key(|list| (list.place, list.order));
        uses
    }

    pub fn list_tables(
        &self,
        kind: ListKind,
        version: u16,
        is_split: bool,
        uses: &[Use],
    ) -> Vec<Table> {
        let id = kind.section(version);
        let Some(section) = self.input.section(id, is_split) else {
            return Vec::new();
        };
        let within = |place: Range<usize>| {
            let [start, end] = [place.start, place.end]
                .map(|offset| uses.partition_point(|list| list.place < (section, offset)));
            &uses[start..end]
        };
        let parts = match version < 5 {
            true => self.parts_before_5(section, within(0..usize::MAX)),
            false => self.parts(section, id, &within),
        };
        self.decoded_up_to((section, parts.last().map_or(0, |part| part.body.end)));
        let key = if kind == ListKind::Ranges {
            "range_lists"
        } else {
            "location_lists"
        };
        let table = |part: &Part<'_>| Table {
            owner: part.owner.map(|unit| unit.index),
            encoding: part.encoding,
            is_split,
            key,
            body: self.list_table(kind, section, part, within(part.body.clone())),
        };
        // A table with nothing to state is implied by the lists in the attributes.
        let tables = parts
            .iter()
            .map(|part| (table(part), within(part.body.clone())));
        tables
            .filter(|(table, uses)| !table.body.0.is_empty() || uses.is_empty())
            .map(|(table, _)| table)
            .collect()
    }

    /// With no headers, a unit's part starts at its first list. One that has had its part gets no other.
    fn parts_before_5(&self, section: usize, uses: &[Use]) -> Vec<Part<'_>> {
        let (mut parts, mut owners): (Vec<Part<'_>>, _) = (Vec::new(), HashSet::new());
        let end = self.input.bytes(section).len();
        for list in uses
            .chunk_by(|a, b| a.place == b.place)
            .map(|same| same[0])
            .filter(|list| owners.insert(list.unit))
        {
            let start = parts.last_mut().map_or(0, |last| {
                last.body.end = list.place.1;
                list.place.1
            });
            let unit = &self.input.units[list.unit];
            parts.push(Part {
                owner: Some(unit),
                encoding: unit.encoding,
                base: start,
                offsets: Vec::new(),
                body: start..end,
            });
        }
        parts
    }

    fn parts<'u>(
        &self,
        section: usize,
        id: SectionId,
        within: &dyn Fn(Range<usize>) -> &'u [Use],
    ) -> Vec<Part<'_>> {
        let by_base = self.input.users(id, section);
        let (mut start, mut owners) = (0, HashSet::new());
        std::iter::from_fn(|| {
            let mut table =
                self.input
                    .contribution(section, start, self.input.file.address_size)?;
            let [version, address_size, selector_size, count] =
                [2, 1, 1, 4].map(|size| unsigned(&mut table.cursor, size));
            let address_size = address_size.filter(|size| {
                (1..=8).contains(size) && version == Some(5) && selector_size == Some(0)
            })? as u8;
            let (encoding, base) = (
                Encoding {
                    version: 5,
                    format: table.format,
                    address_size,
                },
                table.cursor.offset(),
            );
            let offsets = (0..count?)
                .map(|_| Some(table.cursor.operand(Kind::Offset)?.value))
                .collect::<Option<_>>()?;
            let body = table.cursor.offset()..table.end;
            // A unit with a base attribute adds its lists to that table.
            let user = within(body.clone())
                .first()
                .map(|list| &self.input.units[list.unit])
                .filter(|unit| self.input.base(unit, id).is_none());
            let owner = by_base
                .get(&base)
                .copied()
                .or(user)
                .filter(|unit| unit.encoding == encoding && owners.insert(unit.index));
            start = table.end;
            Some(Part {
                owner,
                encoding,
                base,
                offsets,
                body,
            })
        })
        .collect()
    }

    fn list_table(&self, kind: ListKind, section: usize, part: &Part<'_>, uses: &[Use]) -> Mapping {
        let mut body = Mapping::default();
        let base = (section, part.base);
        let starts: Vec<usize> = part
            .offsets
            .iter()
            .map(|offset| usize::try_from(part.base as i128 + offset).unwrap_or(usize::MAX))
            .collect();
        if let Some(owner) = part.owner.filter(|owner| {
            self.input.base(owner, kind.section(owner.encoding.version)) == Some(base)
        }) {
            body.put_if(!owner.is_split(), "label", self.label(base, "lists"));
            self.lists.borrow_mut().indexes.insert(
                base,
                starts
                    .iter()
                    .copied()
                    .enumerate()
                    .rev()
                    .map(|(index, start)| (start, index as i128))
                    .collect(),
            );
        }
        if self.is_natural(section, part, uses) {
            self.lists
                .borrow_mut()
                .inline
                .extend(uses.iter().map(|list| list.place));
            return body;
        }

        // Each label, with the kind of what follows it and whether that is the owner's.
        let mut labels: BTreeMap<usize, (ListKind, bool)> = BTreeMap::new();
        for list in uses {
            labels.entry(list.place.1).or_insert((
                list.kind,
                part.owner.is_some_and(|owner| owner.index == list.unit),
            ));
        }
        let offsets = starts.iter().zip(&part.offsets).map(|(&start, &offset)| {
            match part.body.contains(&start) {
                true => self
                    .label(
                        (section, start),
                        labels.entry(start).or_insert((kind, true)).0.stem(),
                    )
                    .into(),
                false => yaml::number(yaml::hex(offset)),
            }
        });
        body.put_some("offsets", offsets.collect::<Vec<_>>());
        self.lists.borrow_mut().labelled.extend(
            labels
                .iter()
                .map(|(&start, &(kind, _))| ((section, start), kind)),
        );

        let first =
            (!labels.contains_key(&part.body.start)).then_some((part.body.start, (kind, true)));
        let segments: Vec<_> = first
            .into_iter()
            .chain(labels.iter().map(|(&start, &rest)| (start, rest)))
            .collect();
        let mut items = Vec::new();
        for (index, &(start, (kind, is_owners))) in segments.iter().enumerate() {
            let end = segments.get(index + 1).map_or(part.body.end, |next| next.0);
            items.extend(
                labels
                    .contains_key(&start)
                    .then(|| format!("label {}", self.label((section, start), kind.stem()))),
            );
            let context = Context {
                unit: part.owner.filter(|_| is_owners),
                ..Context::outside_units(section, part.encoding)
            };
            let mut done = start;
            for entry in self.list_entries(kind, start..end, context) {
                items.extend(self.instruction(&entry, context));
                done = entry.place.end;
            }
            let rest = self.input.bytes(section).get(done..end).unwrap_or_default();
            if kind == ListKind::Locations && rest.iter().any(|&byte| byte != 0) {
                self.assume(Aspect::Dies);
            }
            items.extend(self.data(section, done..end));
        }
        body.with("entries", items)
    }

    /// Whether the part is the owner's lists and nothing else, each once and in the order of the DIEs.
    fn is_natural(&self, section: usize, part: &Part<'_>, uses: &[Use]) -> bool {
        let Some(owner) = part.owner else {
            return false;
        };
        let indexes = uses
            .iter()
            .filter_map(|list| Some((list.index?, list.place.1 as i128 - part.base as i128)));
        let ends = uses
            .iter()
            .skip(1)
            .map(|next| next.place.1)
            .chain([part.body.end]);
        let is_tiled = |(list, end): (&Use, usize)| {
            let entries: Vec<_> = self
                .list_entries(list.kind, list.place.1..end, Context::of(owner, section))
                .collect();
            let has_right_count = match (list.kind, list.locations) {
                (ListKind::Views, Some(locations)) => {
                    let locations = self
                        .whole_list(ListKind::Locations, locations, owner)
                        .unwrap_or_default();
                    locations
                        .iter()
                        .filter(|entry| entry.operands.len() == 3)
                        .count()
                        == entries.len()
                }
                (ListKind::Views, None) => false,
                _ => entries.iter().position(is_end).map(|end| end + 1) == Some(entries.len()),
            };
            list.unit == owner.index
                && !list.has_padded_index
                && has_right_count
                && entries.last().is_some_and(|last| last.place.end == end)
        };
        uses.first().map_or(part.body.end, |first| first.place.1) == part.body.start
            && uses.is_sorted_by_key(|list| list.order)
            && indexes.eq((0..).zip(part.offsets.iter().copied()))
            && uses.iter().zip(ends).all(is_tiled)
    }
}
