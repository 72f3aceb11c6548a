//! Goes through each table's section from header to header, up to the first that is faulty.

use std::collections::BTreeSet;

use opdwarf_reader::internal::Slice;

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

impl FileAnalysis for FaultyHeaders {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let encodings: Option<BTreeSet<(u16, u8)>> = (0..file.units.count())
            .map(|index| file.units.header(index).ok())
            .map(|header| header.map(|it| (it.version(), it.address_size())))
            .collect();
        let may_be_gnu = (encodings.as_ref()).is_none_or(|all| all.iter().any(|it| it.0 < 5));
        let is_used = |size: u8| {
            (encodings.as_ref())
                .is_none_or(|all| all.is_empty() || all.iter().any(|it| it.1 == size))
        };
        Self(Kind::ALL.map(|kind| {
            // GNU's tables have no headers, and a linker joins them with those that have.
            let has_headers = kind.holds_lists() || !may_be_gnu;
            has_headers.then(|| first_fault(kind, file.section(kind.section()), is_used))?
        }))
    }
}

fn first_fault(
    kind: Kind,
    section: Slice<'_>,
    is_used: impl Fn(u8) -> bool,
) -> Option<FaultyHeader> {
    let (mut start, mut previous) = (0, None);
    loop {
        // A length of 0 is a linker's padding.
        start += section[start..].iter().position(|&byte| byte != 0)? / 4 * 4;
        let predicate = match Contribution::parse(kind, section, start) {
            Ok(found) => match found.address_size.filter(|&size| !is_used(size)) {
                Some(size) => format!("has the address size {size}, which no unit has"),
                None => {
                    (start, previous) = (found.end, Some(start));
                    continue;
                }
            },
            Err(predicate) => predicate,
        };
        return Some(FaultyHeader {
            start,
            previous,
            predicate,
        });
    }
}
