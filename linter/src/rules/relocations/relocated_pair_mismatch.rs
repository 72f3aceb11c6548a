use gimli::SectionId;
use opdwarf_dwarf::container::raw::{Effect, Home};

use super::audit::Audit;
use super::faults;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocated-pair-mismatch",
    severity: Severity::Error,
    summary: "The two ends of a range or of a distance are relocated against different sections, \
        or a distance lacks its first half.",
    why: "The linker places each section by itself, so the range or distance comes out as \
        nonsense.",
    details: "Judged are a DIE's `DW_AT_low_pc` and `DW_AT_high_pc`, the entries of lists, and \
        the pairs of relocations that RISC-V, LoongArch and MSP430 have for distances. A \
        range with only one end relocated is left to `relocation-missing`.\n\nA wrong address hides the findings that rest on \
        addresses, as `relocation-missing` explains.",
    reference: "DWARF 5 §7.3.1",
    checks: &[Check::File(|file, report| {
        faults::report(&RULE, file, report)
    })],
};

/// Judges the distances in a section. `Audit::pair` judges ranges.
pub fn find(audit: &mut Audit<'_, '_>, id: SectionId) {
    for group in audit.list(id).chunk_by(|a, b| a.offset == b.offset) {
        let with = |effects: [Effect; 2]| {
            group
                .iter()
                .find(|it| it.effect.is_some_and(|it| effects.contains(&it)))
        };
        let Some(start) = with([Effect::Subtract, Effect::SubtractFromNext]) else {
            continue;
        };
        let end = with([Effect::Add, Effect::Set]);
        let is_faulty = match (
            audit.relocations.home(start),
            end.map(|end| audit.relocations.home(end)),
        ) {
            (Home::Loaded(first), Some(Home::Loaded(second))) => first != second,
            (Home::Loaded(_), None) => group.len() == 1,
            _ => false,
        };
        let message = || {
            let start = audit.names.target(start.symbol);
            match end.map(|end| audit.names.target(end.symbol)) {
                Some(end) => {
                    format!("a distance starts in {start} and ends in another section, {end}")
                }
                None => format!("a relocation subtracts an address in {start}, and none adds one"),
            }
        };
        if is_faulty {
            audit
                .faults
                .add(
                    &RULE,
                    (id, start.offset..start.offset + 1),
                    id.name(),
                    None,
                    &message,
                )
                .spoils_addresses();
        }
    }
}
