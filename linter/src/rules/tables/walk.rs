//! Goes through each table's section from header to header, up to the first that is faulty.

use std::collections::BTreeSet;

use opdwarf_dwarf::Slice;

use super::contribution::Contribution;
use super::kind::Kind;
use crate::file_context::{FileAnalysis, FileContext};

pub struct FaultyHeader {
    pub start: usize,
    /// The start of the contribution before it, whose length led here and may be the real fault.
    pub previous: Option<usize>,
    pub predicate: String,
}

/// By `Kind`.
pub struct FaultyHeaders(pub [Option<FaultyHeader>; 4]);

/// The tables of `.debug_addr`, in order, up to the first that is faulty.
pub struct AddressTables(Vec<Contribution>);

impl FileAnalysis for AddressTables {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let section = file.section(Kind::Addresses.section());
        let tables = tables(Kind::Addresses, section);
        Self(tables.filter_map(|(_, table)| table.ok()).collect())
    }
}

impl AddressTables {
    /// The table that has an entry at `base`, with only the entries from there on. A last unit
    /// with no entries has its base at the section's end.
    pub fn tail(&self, base: usize, section_size: usize) -> Option<Contribution> {
        let table = *self.0[..self.0.partition_point(|it| it.base <= base)].last()?;
        let (left, size) = (
            table.end.checked_sub(base)?,
            usize::from(table.address_size?),
        );
        (left.is_multiple_of(size) && (left > 0 || base == section_size)).then(|| Contribution {
            base,
            count: (left / size) as u64,
            ..table
        })
    }
}

impl FileAnalysis for FaultyHeaders {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let encodings: Option<BTreeSet<(u16, u8)>> = (0..file.units.count())
            .map(|index| file.units.header(index).ok())
            .map(|header| {
                header.map(|header| (header.encoding.version, header.encoding.address_size))
            })
            .collect();
        let may_be_gnu = (encodings.as_ref()).is_none_or(|all| all.iter().any(|it| it.0 < 5));
        let has_version_5 = (encodings.iter().flatten()).any(|it| it.0 >= 5);
        let is_used = |size: u8| {
            (encodings.as_ref())
                .is_none_or(|all| all.is_empty() || all.iter().any(|it| it.1 == size))
        };
        Self(Kind::ALL.map(|kind| {
            // GNU's tables have no headers, and a linker joins them with those that have.
            let has_headers = kind.holds_lists() || !may_be_gnu;
            let section = file.section(kind.section());
            let is_blank = !section.is_empty() && section.iter().all(|&byte| byte == 0);
            if has_headers && has_version_5 && is_blank {
                return Some(FaultyHeader {
                    start: 0,
                    previous: None,
                    predicate: "has the length 0, and the section holds only zeros".to_owned(),
                });
            }
            has_headers.then(|| first_fault(kind, section, is_used))?
        }))
    }
}

fn first_fault(
    kind: Kind,
    section: Slice<'_>,
    is_used: impl Fn(u8) -> bool,
) -> Option<FaultyHeader> {
    let mut previous = None;
    for (start, table) in tables(kind, section) {
        let predicate = match table.map(|it| it.address_size.filter(|&size| !is_used(size))) {
            Ok(None) => {
                previous = Some(start);
                continue;
            }
            Ok(Some(size)) => format!("has the address size {size}, which no unit has"),
            Err(predicate) => predicate,
        };
        return Some(FaultyHeader {
            start,
            previous,
            predicate,
        });
    }
    None
}

/// Each with its start. One that does not parse is the last.
fn tables(
    kind: Kind,
    section: Slice<'_>,
) -> impl Iterator<Item = (usize, Result<Contribution, String>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        // A length of 0 is a linker's padding.
        let start = end + section[end..].iter().position(|&byte| byte != 0)? / 4 * 4;
        let table = Contribution::parse(kind, section, start);
        end = table.as_ref().map_or(section.len(), |it| it.end);
        Some((start, table))
    })
}
