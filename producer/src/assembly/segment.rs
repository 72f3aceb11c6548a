//! Program headers that a model states, and the places in the file that they give to sections.

use std::ops::Range;

use object::elf;

/// An ELF program header (gABI, "Program Header").
#[derive(Clone, Copy)]
pub struct Segment {
    /// p_type.
    pub p_type: u32,
    /// p_flags.
    pub flags: u32,
    /// p_offset.
    pub offset: u64,
    /// p_vaddr.
    pub address: u64,
    /// p_paddr.
    pub physical_address: u64,
    /// p_filesz.
    pub file_size: u64,
    /// p_memsz.
    pub memory_size: u64,
    /// p_align.
    pub alignment: u64,
}

impl Segment {
    /// Where these addresses start in the file, if the segment loads them all from there.
    fn offset_of(&self, addresses: &Range<u64>) -> Option<u64> {
        let start = addresses.start.checked_sub(self.address)?;
        let is_inside = addresses.end - self.address <= self.file_size;
        (self.p_type == elf::PT_LOAD.0 && is_inside).then(|| self.offset.saturating_add(start))
    }
}

/// The offset in the file of each loaded section, given the addresses that its contents take. The
/// error is the index of a section that no segment loads, or that would overlap something else.
pub fn file_offsets(
    segments: &[Segment],
    sections: &[Range<u64>],
    is_64: bool,
) -> Result<Vec<u64>, usize> {
    let (file_header, program_header) = if is_64 { (64, 56) } else { (52, 32) };
    let mut end = file_header + program_header * segments.len() as u64;
    let offset_of = |addresses| (segments.iter()).find_map(|segment| segment.offset_of(addresses));
    let found: Vec<Option<u64>> = sections.iter().map(offset_of).collect();
    let mut order: Vec<usize> = (0..sections.len()).collect();
    order.sort_by_key(|&index| (found[index], sections[index].end));
    let mut offsets = vec![0; sections.len()];
    for index in order {
        let size = sections[index].end - sections[index].start;
        offsets[index] = match found[index] {
            Some(offset) if offset >= end => offset,
            _ if size == 0 => end,
            _ => return Err(index),
        };
        end = offsets[index].saturating_add(size);
    }
    Ok(offsets)
}
