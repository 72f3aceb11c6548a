//! Finds a unit's own contribution to each table, or why it has none (DWARF 5 §3.1.1, §3.1.3).

use gimli::SectionId;
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::Class;

use super::attribute_use::AttributeUse;
use super::headers::TableHeaders;
use crate::context::{Context, UnitAnalysis};
use crate::first_fault::FirstFault;
use crate::rule::Severity;
use crate::tree::Node;

/// A unit's contribution to one of the indexed tables, or why it has none.
#[derive(Clone, Copy)]
pub enum UnitTable {
    /// The unit's indexes can be checked against this table, whose offsets count in `Unit::section`.
    Valid(IndexedTable),
    /// The unit names no table, and no attribute of it needs one.
    Unneeded,
    /// The table cannot be found, for a reason that is no fault or that another rule reports.
    Unknown,
    /// Attributes index the table, but the unit has no base attribute for it.
    BaseMissing(FirstFault<AttributeUse>),
    /// This attribute needs the section, which is missing or empty.
    SectionMissing(AttributeUse),
    /// This base attribute does not point past a header.
    BaseInvalid(AttributeUse),
    /// The table's format or address size is not the unit's.
    Mismatch(IndexedTable),
}

/// A unit's table of each kind.
pub struct UnitTables([UnitTable; 4]);

impl UnitTables {
    pub fn get(&self, kind: IndexedTableKind) -> UnitTable {
        self.0[kind as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (IndexedTableKind, UnitTable)> {
        IndexedTableKind::ALL.into_iter().zip(self.0)
    }
}

impl UnitAnalysis for UnitTables {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut tables = IndexedTableKind::ALL.map(|kind| find(context, kind));
        let unfound_table = |form| {
            IndexedTableKind::indexed_by(form)
                .filter(|&kind| matches!(tables[kind as usize], UnitTable::Unneeded))
        };
        let mut uses = [FirstFault::default(); 4];
        context.values().each_value(
            |_, form| unfound_table(form).is_some(),
            |die, value| {
                if let Some(kind) = IndexedTableKind::indexed_by(value.form) {
                    uses[kind as usize].add(value.offset, AttributeUse::new(die, &value));
                }
            },
        );
        for (kind, uses) in IndexedTableKind::ALL.into_iter().zip(uses) {
            if let Some(&(_, first)) = uses.first() {
                tables[kind as usize] = if context.unit.section(kind.section()).is_empty() {
                    UnitTable::SectionMissing(first)
                } else {
                    UnitTable::BaseMissing(uses)
                };
            }
        }
        Self(tables)
    }
}

fn find(context: &Context<'_, '_>, kind: IndexedTableKind) -> UnitTable {
    let (unit, version) = (context.unit, context.unit.version());
    let Some(root) = context.tree.root() else {
        return UnitTable::Unknown;
    };
    if version < 5 && kind.holds_lists() {
        return UnitTable::Unknown;
    } else if unit.is_split() {
        return of_split_unit(context, kind);
    }
    let mut names = kind.base_attributes().iter();
    let at_base = names.find_map(|&name| Some((root.value(name)?, 0)));
    let Some((value, header_size)) = at_base.or_else(|| {
        let value = root.value(header_attribute(context, kind)?)?;
        Some((value, kind.header_size(unit.encoding().format)))
    }) else {
        return UnitTable::Unneeded;
    };
    let (section, stated) = (
        unit.section(kind.section()),
        AttributeUse::new(root, &value),
    );
    let base = usize::try_from(value.number)
        .map_or(usize::MAX, |offset| offset.saturating_add(header_size));
    if !value.is(Class::Offset, version) {
        UnitTable::Unknown
    } else if version < 5 && section.is_empty() {
        // GCC states the base of a table that has no entries, and so no bytes.
        UnitTable::Unneeded
    } else if version < 5 {
        without_header(context, kind, base).unwrap_or(UnitTable::BaseInvalid(stated))
    } else if section.is_empty() {
        UnitTable::SectionMissing(stated)
    } else {
        let headers = context.file.analysis::<TableHeaders>();
        let headers = headers.get(kind);
        let mut found = IndexedTable::with_base(kind, section, base);
        if found.is_none() && kind == IndexedTableKind::Addresses {
            found = headers.suffix_from(base, section.len());
        }
        let follows_fault = (headers.fault.as_ref())
            .is_some_and(|fault| fault.severity == Severity::Error && fault.start < base);
        match found {
            Some(found) => with_header(context, kind, found, found.start),
            None if follows_fault => UnitTable::Unknown,
            None => UnitTable::BaseInvalid(stated),
        }
    }
}

/// The attribute that may point at the header of the unit's table, unless a proposal gives its code
/// another name.
fn header_attribute(context: &Context<'_, '_>, kind: IndexedTableKind) -> Option<gimli::DwAt> {
    kind.header_attribute()
        .filter(|_| context.unit.version() >= 5 && context.file.vocabulary.has_draft_str_offsets())
}

/// Finds a split unit's table. It uses its skeleton's address table, and its other tables are at the
/// start of their sections.
fn of_split_unit(context: &Context<'_, '_>, kind: IndexedTableKind) -> UnitTable {
    let unit = context.unit;
    let section = unit.section(kind.section());
    let base = match kind {
        IndexedTableKind::Addresses if !unit.has_addresses() => return UnitTable::Unknown,
        IndexedTableKind::Addresses => unit.bases.addr,
        _ => 0,
    };
    if section.is_empty() {
        // If the skeleton states a base, the finding is at the skeleton.
        return if base == 0 {
            UnitTable::Unneeded
        } else {
            UnitTable::Unknown
        };
    } else if unit.version() < 5 {
        return without_header(context, kind, base).unwrap_or(UnitTable::Unknown);
    }
    if kind == IndexedTableKind::Addresses {
        return match IndexedTable::with_base(kind, section, base) {
            Some(table) => UnitTable::Valid(table),
            None if base == 0 => UnitTable::Unneeded,
            None => UnitTable::Unknown,
        };
    }
    IndexedTable::starting_at(kind, section, 0).map_or(UnitTable::Unknown, |found| {
        with_header(context, kind, found, package_offset(context, kind))
    })
}

/// Where `Unit::section` starts in the whole section. It is 0 except in a package.
pub fn package_offset(context: &Context<'_, '_>, kind: IndexedTableKind) -> usize {
    let contribution = context
        .units
        .contribution(context.unit.index, kind.section());
    contribution.map_or(0, |range| range.start)
}

/// Compares a table with its unit. `start` is the table's offset in the whole section.
fn with_header(
    context: &Context<'_, '_>,
    kind: IndexedTableKind,
    table: IndexedTable,
    start: usize,
) -> UnitTable {
    let (unit, headers) = (context.unit, context.file.analysis::<TableHeaders>());
    let format = match kind {
        IndexedTableKind::StringOffsets => unit.string_offsets_format(),
        _ => unit.encoding().format,
    };
    if headers.get(kind).is_suspect(start) {
        UnitTable::Unknown
    } else if table.format != format
        || (table.address_size).is_some_and(|size| size != unit.address_size())
    {
        UnitTable::Mismatch(table)
    } else {
        UnitTable::Valid(table)
    }
}

/// The table at `base` in GNU's format before DWARF 5. It has no header, so it may extend to the end of
/// the section.
fn without_header(
    context: &Context<'_, '_>,
    kind: IndexedTableKind,
    base: usize,
) -> Option<UnitTable> {
    let end = context.unit.section(kind.section()).len();
    IndexedTable::without_header(kind, base, end, context.unit.encoding()).map(UnitTable::Valid)
}

/// The number of entries in the unit's contribution to this section. None where the table or its base
/// has a finding, or cannot be found. 0 where the unit has no table, and no attribute needs one.
pub fn entry_count(context: &Context<'_, '_>, section: SectionId) -> Option<u64> {
    let kind = IndexedTableKind::in_section(section)?;
    match context.analysis::<UnitTables>().get(kind) {
        UnitTable::Valid(table) => Some(table.entry_count),
        UnitTable::Unneeded => Some(0),
        _ => None,
    }
}

/// For each kind of table, the first offset of `Unit::section` that lies in or after a table with a
/// faulty header.
struct FirstDamagedOffsets([Option<usize>; 4]);

impl UnitAnalysis for FirstDamagedOffsets {
    fn new(context: &Context<'_, '_>) -> Self {
        let headers = context.file.analysis::<TableHeaders>();
        Self(IndexedTableKind::ALL.map(|kind| {
            let fault = headers.get(kind).fault.as_ref()?;
            Some(fault.start.saturating_sub(package_offset(context, kind)))
        }))
    }
}

/// The first offset of `Unit::section` that lies in or after a table with a faulty header.
pub fn first_damaged_offset(context: &Context<'_, '_>, section: SectionId) -> Option<usize> {
    context.analysis::<FirstDamagedOffsets>().0[IndexedTableKind::in_section(section)? as usize]
}

impl<'a> Context<'_, 'a> {
    /// The address that one of the unit's values is or indexes. None where its table has a finding.
    #[inline]
    pub fn address_in(&self, die: Node<'_, 'a>, value: Value<'a>) -> Option<u64> {
        let is_sound = value.form == gimli::DW_FORM_addr
            || (value.is(Class::Address, 5)
                && value.number < entry_count(self, gimli::SectionId::DebugAddr)?);
        is_sound.then(|| die.unit.address(value))?
    }
}
