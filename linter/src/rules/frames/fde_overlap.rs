use super::faults::section_bytes;
use super::fde_outside_code::is_outside;
use super::tables::{Frames, LiveFde};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "fde-overlap",
    severity: Severity::Warning,
    summary: "Two FDEs of one section cover the same address.",
    why: "gdb and libdw search for one FDE by address, so they may unwind with the other's \
        rules.",
    details: "FDEs with the same addresses and instructions are skipped, since folded \
        functions leave them. So are those at address 0, where linkers put code that they \
        dropped, those in overlays, where code sections share their addresses, and those that \
        `fde-outside-code` reports. An FDE that overlaps several is reported once.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (frames, layout) = (file.analysis::<Frames>(), file.units.layout());
    for fdes in frames.fdes.chunk_by(|a, b| a.section == b.section) {
        let bytes = section_bytes(file, fdes[0].section);
        // Padding with `DW_CFA_nop` may differ between two copies of a function.
        let instructions = |fde: &LiveFde| {
            let padded = &bytes[fde.instructions.clone()];
            let last = padded.iter().rposition(|&byte| byte != 0);
            &padded[..last.map_or(0, |last| last + 1)]
        };
        let mut fdes = fdes
            .iter()
            .filter(|fde| !layout.is_overlaid(fde.code.start) && !is_outside(layout, fde));
        let Some(first) = fdes.next() else { continue };
        // The FDE that reaches furthest so far, and the previous FDE.
        let (mut furthest, mut last, mut is_reported) = (first, first, false);
        for fde in fdes {
            let is_folded = fde.code == last.code && instructions(fde) == instructions(last);
            if fde.code.start < furthest.code.end
                && furthest.code.start != 0
                && !is_folded
                && !is_reported
            {
                let (first, second) = (furthest.subject(), fde.subject());
                let predicate = format!(
                    "overlaps {} by {:#x} bytes",
                    second.describe(file),
                    furthest.code.end.min(fde.code.end) - fde.code.start
                );
                first
                    .report(file, report, &predicate)
                    .show(first.offset, first.text(file), None)
                    .show(
                        second.offset,
                        second.text(file),
                        Some("starts inside the one above"),
                    );
                is_reported = true;
            }
            if fde.code.end > furthest.code.end || furthest.code.start == 0 {
                (furthest, is_reported) = (fde, false);
            }
            last = fde;
        }
    }
}
