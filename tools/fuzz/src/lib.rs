//! What the fuzz targets share. `docs/limits.md` says how to run them.

use std::ops::Range;

use libfuzzer_sys::fuzzer_mutate;
use object::{Object, ObjectSection};

/// Mostly changes one section in place, since a byte put in or taken out would move all that follow,
/// and the file would be refused at its headers.
pub fn mutate_elf(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let sections = sections(&data[..size]);
    let total: usize = sections.iter().map(weight).sum();
    if total == 0 || seed.is_multiple_of(8) {
        return fuzzer_mutate(data, size, max_size);
    }
    let mut place = seed as usize / 8 % total;
    for section in sections {
        match place.checked_sub(weight(&section)) {
            Some(rest) => place = rest,
            None => {
                fuzzer_mutate(&mut data[section.clone()], section.len(), section.len());
                break;
            }
        }
    }
    size.min(max_size)
}

/// How often a section is chosen. The square root keeps a large section from taking nearly every mutation.
fn weight(section: &Range<usize>) -> usize {
    section.len().isqrt()
}

fn sections(data: &[u8]) -> Vec<Range<usize>> {
    let Ok(elf) = object::File::parse(data) else {
        return Vec::new();
    };
    let range = |section: object::Section<'_, '_>| {
        let (start, size) = section.file_range()?;
        let range = start as usize..start.checked_add(size)? as usize;
        let is_names = section.name().is_ok_and(|name| name.ends_with("strtab"));
        (!is_names && range.end <= data.len()).then_some(range)
    };
    elf.sections().filter_map(range).collect()
}
