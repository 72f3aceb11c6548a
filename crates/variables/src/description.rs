//! A location as the file states it: a constant, an expression or a list (DWARF 5 §2.6).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use gimli::{DwAt, Reader};
use opdwarf_dwarf::meaning::{Die, ListReader, ReducedScope, Unit, Units};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_dwarf::{Damage, Slice};

use crate::context::EvaluationContext;
use crate::expression::Expression;
use crate::location::{Location, Term};

/// What a DIE's `DW_AT_location`, `DW_AT_frame_base` or `DW_AT_const_value` holds.
#[derive(Clone)]
pub enum LocationDescription<'u, 'a> {
    /// The DIE has no such attribute.
    Absent,
    /// The value of a `DW_AT_const_value`.
    Constant(Location),
    /// One description for the whole scope (§2.6.1).
    Single(Expression<'u, 'a>),
    /// A location list in its stored order (§2.6.2). Empty ranges are kept, and entries for code that
    /// the linker dropped are not.
    List(Vec<LocationListEntry<'u, 'a>>),
}

/// One entry of a location list.
#[derive(Clone)]
pub struct LocationListEntry<'u, 'a> {
    /// The addresses at which the entry applies. None for the default location.
    pub range: Option<Range<u64>>,
    /// The location at those addresses.
    pub expression: Expression<'u, 'a>,
}

impl<'u, 'a> LocationDescription<'u, 'a> {
    /// Reads one attribute of this DIE, without following its origins.
    pub fn of(units: &'u Units<'a>, die: Die<'u, 'a>, attribute: DwAt) -> Result<Self, Damage> {
        let (unit, offset) = (die.unit, die.section_offset());
        let unreadable = |what| move |error| Damage::new(unit.home, offset, what, error);
        let entry = die.entry().ok_or_else(|| {
            let message = "the DIE cannot be read: no known abbreviation code stands there";
            Damage::with_message(unit.home, offset, message.to_owned())
        })?;
        let Some(found) = entry.value(attribute) else {
            return Ok(Self::Absent);
        };
        let wrong_form = || {
            let message = format!("{attribute} cannot be read as a {}", found.form);
            Damage::with_message(unit.home, offset, message)
        };
        if attribute == gimli::DW_AT_const_value {
            let constant = constant(die, found);
            return constant.map(Self::Constant).ok_or_else(wrong_form);
        }
        if let Some(bytes) = found.expression() {
            let bytes = Slice::new(bytes, unit.bytes.endian());
            return Ok(Self::Single(Expression { units, unit, bytes }));
        }
        let start = unit.list_start(ListKind::Locations, found);
        let start = start.map_err(unreadable("the location list's offset"))?;
        list(units, unit, start.ok_or_else(wrong_form)?).map(Self::List)
    }

    /// The single expression, or that of the first list entry that covers `pc`, or else the list's
    /// default (§2.6.2).
    pub fn expression_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        self.choose(pc, false, |wanted| self.scan(wanted))
    }

    /// The location at the context's address. It scans a list, so use [`LocationIndex`] for many
    /// addresses.
    pub fn at(&self, context: &EvaluationContext) -> Location {
        self.interpret(context, |wanted| self.scan(wanted))
    }

    /// The entries of a location list. Any other description has none.
    pub fn entries(&self) -> &[LocationListEntry<'u, 'a>] {
        match self {
            Self::List(entries) => entries,
            _ => &[],
        }
    }

    fn scan(&self, wanted: EntryQuery) -> Option<usize> {
        self.entries()
            .iter()
            .position(|entry| match (wanted, &entry.range) {
                (EntryQuery::Covering(pc), Some(range)) => range.contains(&pc),
                (EntryQuery::EmptyAt(pc), Some(range)) => *range == (pc..pc),
                (EntryQuery::Default, None) => true,
                _ => false,
            })
    }

    /// The expression that applies at `pc`. `find` gives the index of the first list entry that answers
    /// a query.
    fn choose(
        &self,
        pc: u64,
        is_entry: bool,
        find: impl Fn(EntryQuery) -> Option<usize>,
    ) -> Option<Expression<'u, 'a>> {
        if let Self::Single(expression) = self {
            return Some(*expression);
        }
        let mut index = find(EntryQuery::Covering(pc)).or_else(|| find(EntryQuery::Default));
        if index.is_none() && is_entry {
            // GCC gives an empty range to what holds only until the function's first instruction.
            index = find(EntryQuery::EmptyAt(pc));
        }
        Some(self.entries()[index?].expression)
    }

    fn interpret(
        &self,
        context: &EvaluationContext,
        find: impl Fn(EntryQuery) -> Option<usize>,
    ) -> Location {
        if let Self::Constant(location) = self {
            return location.clone();
        }
        match self.choose(context.pc, context.is_entry, find) {
            Some(expression) => expression.interpret(context),
            None => Location::OptimizedOut,
        }
    }
}

/// A kind of entry to look for in a location list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EntryQuery {
    Covering(u64),
    EmptyAt(u64),
    Default,
}

/// A [`LocationDescription`] that answers in a time which does not grow with the length of its list.
pub struct LocationIndex<'u, 'a> {
    /// The description that is indexed.
    pub description: LocationDescription<'u, 'a>,
    /// The first entry that covers each address, from the given address up to the next one. Sorted.
    by_address: Vec<(u64, Option<usize>)>,
    /// The first entry of each kind that covers no address: an empty range at some address, or the
    /// default.
    others: HashMap<EntryQuery, usize>,
    /// The only addresses at which the description holds, if `DW_AT_start_scope` limits them.
    scope: Option<ReducedScope>,
}

impl<'u, 'a> LocationIndex<'u, 'a> {
    /// Indexes a description.
    pub fn new(description: LocationDescription<'u, 'a>) -> Self {
        let (mut ranges, mut others) = (Vec::new(), HashMap::new());
        for (index, entry) in description.entries().iter().enumerate() {
            match &entry.range {
                Some(range) if range.start == range.end => {
                    others
                        .entry(EntryQuery::EmptyAt(range.start))
                        .or_insert(index);
                }
                Some(range) => ranges.push((range.clone(), index)),
                None => _ = others.entry(EntryQuery::Default).or_insert(index),
            }
        }
        Self {
            description,
            by_address: first_covering(ranges),
            others,
            scope: None,
        }
    }

    /// The same description, giving no location outside a variable's reduced scope (§3.9).
    pub(crate) fn limited_to(self, scope: Option<ReducedScope>) -> Self {
        Self { scope, ..self }
    }

    /// False where `DW_AT_start_scope` says that the description does not hold.
    pub fn holds_at(&self, pc: u64) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope.contains(pc))
    }

    /// See [`LocationDescription::expression_at`].
    pub fn expression_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        self.description
            .choose(pc, false, |wanted| self.find(wanted))
            .filter(|_| self.holds_at(pc))
    }

    /// The location at the context's address.
    pub fn at(&self, context: &EvaluationContext) -> Location {
        if !self.holds_at(context.pc) {
            return Location::OptimizedOut;
        }
        self.description
            .interpret(context, |wanted| self.find(wanted))
    }

    fn find(&self, wanted: EntryQuery) -> Option<usize> {
        match wanted {
            EntryQuery::Covering(pc) => {
                let after = self.by_address.partition_point(|&(start, _)| start <= pc);
                self.by_address[..after].last()?.1
            }
            _ => self.others.get(&wanted).copied(),
        }
    }
}

/// Splits ranges that may overlap at every boundary, and gives each part the lowest index that covers it.
fn first_covering(mut ranges: Vec<(Range<u64>, usize)>) -> Vec<(u64, Option<usize>)> {
    let mut boundaries = Vec::from_iter(
        ranges
            .iter()
            .flat_map(|(range, _)| [range.start, range.end]),
    );
    boundaries.sort_unstable();
    boundaries.dedup();
    ranges.sort_unstable_by_key(|(range, _)| Reverse(range.start));
    let mut started = BinaryHeap::new();
    let first_at = |address: u64| {
        while let Some((range, index)) = ranges.pop_if(|(range, _)| range.start <= address) {
            started.push((Reverse(index), range.end));
        }
        while started.peek().is_some_and(|&(_, end)| end <= address) {
            started.pop();
        }
        (address, started.peek().map(|&(Reverse(index), _)| index))
    };
    boundaries.into_iter().map(first_at).collect()
}

/// The value of a `DW_AT_const_value` (§4.1, item 10).
fn constant<'a>(die: Die<'_, 'a>, value: Value<'a>) -> Option<Location> {
    let number = match value.form {
        gimli::DW_FORM_data16 => Slice::new(value.bytes, die.unit.bytes.endian())
            .read_u128()
            .ok()
            .map(|number| number as i128),
        _ => value.integer(),
    };
    match (value.block(), number) {
        (Some(bytes), _) => Some(Location::Bytes(bytes.to_vec())),
        (_, Some(number)) => Some(Location::Value(Term::Constant(number))),
        _ => Some(Location::Text(
            String::from_utf8_lossy(die.unit.string(value)?).into_owned(),
        )),
    }
}

fn list<'u, 'a>(
    units: &'u Units<'a>,
    unit: &'u Unit<'a>,
    start: usize,
) -> Result<Vec<LocationListEntry<'u, 'a>>, Damage> {
    let id = ListKind::Locations.section(unit.version());
    let unreadable = |why: &str| {
        Damage::with_message(
            id,
            start,
            format!("the location list cannot be read: {why}"),
        )
    };
    let section = unit.section(id);
    if start >= section.len() {
        return Err(unreadable("it starts past the end of the section"));
    }
    let (mut reader, mut entries) = (
        ListReader::new(unit, ListKind::Locations, start),
        Vec::new(),
    );
    while let Some(entry) = reader
        .next_entry()
        .map_err(|cause| unreadable(&cause.to_string()))?
    {
        if entry.is_default() || entry.addresses().is_some() {
            entries.push(LocationListEntry {
                range: entry.addresses().map(|(begin, end)| begin..end),
                expression: Expression {
                    units,
                    unit,
                    bytes: section.range(entry.expression),
                },
            });
        }
    }
    Ok(entries)
}
