use std::cell::LazyCell;

use foldhash::HashMap;
use gimli::SectionId;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::container::{Layout, Program};
use opdwarf_dwarf::tables::frames::{FrameError, FrameSection, SearchEntry, SearchTable};

use super::fde_outside_code::is_outside;
use super::tables::{Frames, LiveFde};
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "eh-frame-hdr-mismatch",
    severity: Severity::Warning,
    summary: "The search table in `.eh_frame_hdr` does not lead to a function's FDE.",
    why: "The run-time unwinder uses only this table, so an exception that passes through the function ends the program.",
    details: "The program header `PT_GNU_EH_FRAME` must point to the section, and a dynamic file must have one. \
        The header must point to `.eh_frame`, and the table must be sorted. Each entry must have its FDE's \
        address, and a search for the start of each FDE that is not empty must find one that covers it. The FDE of an \
        empty function can take the place of the next function's. There is one finding for a file, with a count.",
    reference: "the Linux Standard Base, \"The .eh_frame_hdr section\"",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    const NAME: &str = ".eh_frame_hdr";
    let (units, frames) = (file.units, file.analysis::<Frames>());
    let code_file = units.file.stripped().unwrap_or(units.file);
    let header = units
        .layout()
        .sections()
        .iter()
        .find(|section| section.name == NAME);
    let mut sections = units
        .frame_sections()
        .into_iter()
        .map(|(section, _)| section);
    let eh_frame = sections.find(|section| section.is_eh_frame() && !section.bytes.is_empty());
    let (Some(header), Some(bytes @ [_, ..]), Some(eh_frame)) =
        (header, code_file.named_section(NAME), eh_frame)
    else {
        return;
    };
    if frames.is_incomplete || code_file.is_object() {
        return;
    }
    let mut faults = FirstFault::default();
    let program = Program::new(units.file);
    match program.search_table_address() {
        Some(address) if address != header.address => {
            let cause = format!(
                "PT_GNU_EH_FRAME puts .eh_frame_hdr at {address:#x}, and it is at {:#x}",
                header.address
            );
            faults.add(0, cause);
        }
        // A static program may register its frames when it starts, and a kernel finds its own.
        None if program.is_dynamic() && header.address >> 63 == 0 => {
            faults.add(0, "no PT_GNU_EH_FRAME leads to .eh_frame_hdr".to_owned());
        }
        _ => {}
    }
    match SearchTable::read(
        Slice::new(bytes, units.endian()),
        header.address,
        eh_frame.address_size,
    ) {
        Err(FrameError::RunTimePointer(_)) => {}
        Err(error) => faults.add(0, format!("the table cannot be read: {error}")),
        Ok(table) => {
            if let Some(pointer) = table
                .eh_frame_ptr
                .filter(|pointer| pointer.value != eh_frame.address)
            {
                let cause = format!(
                    "the header puts .eh_frame at {:#x}, and it is at {:#x}",
                    pointer.value, eh_frame.address
                );
                faults.add(pointer.place.start, cause);
            }
            if let Some(entries) = &table.entries {
                let fdes = frames
                    .fdes
                    .iter()
                    .filter(|fde| fde.section == SectionId::EhFrame);
                check_entries(file, &eh_frame, entries, &Vec::from_iter(fdes), &mut faults);
            }
        }
    }
    if let Some((offset, cause)) = faults.first() {
        report.at(
            SectionId::EhFrameHdr,
            *offset,
            format!("{cause}{}", faults.in_all("faults")),
        );
    }
}

fn check_entries(
    file: &FileContext<'_, '_>,
    eh_frame: &FrameSection<'_>,
    entries: &[SearchEntry],
    fdes: &[&LiveFde],
    faults: &mut FirstFault<String>,
) {
    let layout: &Layout = file.units.layout();
    let start = |entry: &SearchEntry| layout.without_mode_bit(entry.initial_location.value);
    let place = |entry: &SearchEntry| entry.initial_location.place.start;
    if let Some(pair) = entries
        .windows(2)
        .find(|pair| start(&pair[1]) < start(&pair[0]))
    {
        let cause = format!(
            "the entry for {:#x} comes after that for {:#x}",
            start(&pair[1]),
            start(&pair[0])
        );
        return faults.add(place(&pair[1]), cause);
    }
    let by_address: HashMap<u64, &LiveFde> = (fdes.iter())
        .map(|&fde| (eh_frame.address.wrapping_add(fde.offset as u64), fde))
        .collect();
    let by_target = LazyCell::new(|| {
        let targets = entries.iter().map(|entry| (entry.fde_address.value, entry));
        targets.collect::<HashMap<_, _>>()
    });
    for fde in fdes.iter().filter(|fde| !is_outside(layout, fde)) {
        let found =
            entries[..entries.partition_point(|entry| start(entry) <= fde.code.start)].last();
        let target = found.and_then(|entry| by_address.get(&entry.fde_address.value));
        let cause = match (found.filter(|entry| start(entry) == fde.code.start), target) {
            (Some(_), Some(target)) if target.code.start == fde.code.start => continue,
            (Some(_), Some(_)) => "leads to the FDE of other code",
            (Some(_), None) => "leads to an empty FDE, or to none",
            (None, _) => {
                let address = eh_frame.address.wrapping_add(fde.offset as u64);
                if let Some(own) = by_target.get(&address) {
                    let message = format!(
                        "the entry for {} has the address {:#x}, and the FDE starts at {:#x}",
                        fde.subject().describe(file),
                        start(own),
                        fde.code.start
                    );
                    faults.add(place(own), message);
                    continue;
                }
                "is missing"
            }
        };
        let message = format!("the entry for {} {cause}", fde.subject().describe(file));
        faults.add(found.map_or(0, place), message);
    }
}
