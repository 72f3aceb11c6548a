//! Finds a unit's own contribution to each table, or why it has none (DWARF 5 §3.1.1, §3.1.3).

use opdwarf_vocabulary::Class;

use super::contribution::Contribution;
use super::kind::Kind;
use super::uses::Use;
use super::walk::{AddressTables, FaultyHeader, FaultyHeaders};
use crate::context::{Context, UnitAnalysis};
use crate::tally::Tally;

#[derive(Clone, Copy)]
pub enum Own {
    Entries {
        base: usize,
        count: u64,
    },
    /// The unit names no table, and no attribute of it needs one.
    Unneeded,
    /// It cannot be known, or what hides it is reported elsewhere.
    Unknown,
    BaseMissing(Tally<Use>),
    /// With the attribute that needs the section.
    SectionMissing(Use),
    BaseInvalid(Use),
    /// Its format or address size is not the unit's.
    Mismatch(Contribution),
}

pub struct OwnTables([Own; 4]);

impl OwnTables {
    pub fn get(&self, kind: Kind) -> Own {
        self.0[kind as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (Kind, Own)> {
        Kind::ALL.into_iter().zip(self.0)
    }
}

impl UnitAnalysis for OwnTables {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut tables = Kind::ALL.map(|kind| find(context, kind));
        let lacked = |form| {
            Kind::indexed_by(form).filter(|&kind| matches!(tables[kind as usize], Own::Unneeded))
        };
        let mut uses = [Tally::default(); 4];
        context.tree.each_value(
            |_, _, form| lacked(form).is_some(),
            |die, value| {
                if let Some(kind) = Kind::indexed_by(value.form) {
                    uses[kind as usize].add(value.offset, Use::new(die, &value));
                }
            },
        );
        for (kind, uses) in Kind::ALL.into_iter().zip(uses) {
            if let Some(&(_, first)) = uses.first() {
                tables[kind as usize] = match context.unit.section(kind.section()).is_empty() {
                    true => Own::SectionMissing(first),
                    false => Own::BaseMissing(uses),
                };
            }
        }
        Self(tables)
    }
}

fn find(context: &Context<'_, '_>, kind: Kind) -> Own {
    let (unit, version) = (context.unit, context.unit.version());
    let Some(root) = context.tree.root() else {
        return Own::Unknown;
    };
    if version < 5 && kind.holds_lists() {
        return Own::Unknown;
    } else if unit.is_split() {
        return of_split_unit(context, kind);
    }
    let Some(value) = kind.bases().iter().find_map(|&name| root.value(name)) else {
        return Own::Unneeded;
    };
    let (section, stated) = (unit.section(kind.section()), Use::new(root, &value));
    let base = usize::try_from(value.number).unwrap_or(usize::MAX);
    if !value.is(Class::Offset, version) {
        Own::Unknown
    } else if version < 5 && section.is_empty() {
        // GCC states the base of a table that has no entries, and so no bytes.
        Own::Unneeded
    } else if version < 5 {
        without_header(context, kind, base).unwrap_or(Own::BaseInvalid(stated))
    } else if section.is_empty() {
        Own::SectionMissing(stated)
    } else {
        let found = Contribution::before(kind, section, base).or_else(|| {
            let tables =
                (kind == Kind::Addresses).then(|| context.file.analysis::<AddressTables>());
            tables?.tail(base, section.len())
        });
        let headers = context.file.analysis::<FaultyHeaders>();
        let is_hidden = headers.0[kind as usize]
            .as_ref()
            .is_some_and(|fault| found.is_none() && fault.start < base);
        match found {
            Some(found) => with_header(context, kind, found, found.start),
            None if is_hidden => Own::Unknown,
            None => Own::BaseInvalid(stated),
        }
    }
}

/// Its addresses are its skeleton's, and its other tables start their sections.
fn of_split_unit(context: &Context<'_, '_>, kind: Kind) -> Own {
    let unit = context.unit;
    let section = unit.section(kind.section());
    let base = match kind {
        Kind::Addresses if !unit.has_addresses() => return Own::Unknown,
        Kind::Addresses => unit.bases.addr,
        _ => 0,
    };
    if section.is_empty() {
        // A skeleton that states a base has the finding.
        return if base == 0 {
            Own::Unneeded
        } else {
            Own::Unknown
        };
    } else if unit.version() < 5 {
        return without_header(context, kind, base).unwrap_or(Own::Unknown);
    }
    if kind == Kind::Addresses {
        return match Contribution::before(kind, section, base) {
            Some(Contribution { base, count, .. }) => Own::Entries { base, count },
            None if base == 0 => Own::Unneeded,
            None => Own::Unknown,
        };
    }
    Contribution::parse(kind, section, 0).map_or(Own::Unknown, |found| {
        with_header(context, kind, found, part_start(context, kind))
    })
}

/// In a package, the unit has a part of the section, which starts here.
fn part_start(context: &Context<'_, '_>, kind: Kind) -> usize {
    let (part, whole) = (
        context.unit.section(kind.section()),
        context.file.section(kind.section()),
    );
    (part.as_ptr() as usize).wrapping_sub(whole.as_ptr() as usize)
}

/// By `Kind`, the first of the unit's offsets that lies in or after a table with a faulty header.
pub struct DamagedFrom(pub [Option<usize>; 4]);

impl UnitAnalysis for DamagedFrom {
    fn new(context: &Context<'_, '_>) -> Self {
        let headers = context.file.analysis::<FaultyHeaders>();
        Self(Kind::ALL.map(|kind| {
            let fault = headers.0[kind as usize].as_ref()?;
            let start = part_start(context, kind);
            (start < context.file.section(kind.section()).len())
                .then(|| fault.start.saturating_sub(start))
        }))
    }
}

/// `start` is where it lies in the whole section.
fn with_header(context: &Context<'_, '_>, kind: Kind, found: Contribution, start: usize) -> Own {
    let (unit, headers) = (context.unit, context.file.analysis::<FaultyHeaders>());
    let is_doubted = |fault: &FaultyHeader| fault.start == start || fault.previous == Some(start);
    let Contribution { base, count, .. } = found;
    if headers.0[kind as usize].as_ref().is_some_and(is_doubted) {
        Own::Unknown
    } else if found.format != unit.encoding().format
        || (found.address_size).is_some_and(|size| size != unit.address_size())
    {
        Own::Mismatch(found)
    } else {
        Own::Entries { base, count }
    }
}

/// GNU's tables do not say where they end, so each may reach to the end of the section.
fn without_header(context: &Context<'_, '_>, kind: Kind, base: usize) -> Option<Own> {
    let unit = context.unit;
    let size = match kind {
        Kind::Addresses => unit.address_size(),
        _ => unit.encoding().format.word_size(),
    };
    let bytes = unit.section(kind.section()).len().checked_sub(base)?;
    let count = (bytes / usize::from(size)) as u64;
    Some(Own::Entries { base, count })
}
