use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::container::raw::{Effect, Home, Relocation};

use super::checker::FieldChecker;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocated-pair-mismatch",
    severity: Severity::Error,
    summary: "The two ends of a range or of a distance are relocated against different sections, \
        or a distance lacks its first half.",
    why: "The linker places each section by itself, so the range or distance comes out as \
        nonsense.",
    details: "It checks a DIE's `DW_AT_low_pc` and `DW_AT_high_pc`, the entries of lists, and \
        the pairs of relocations that RISC-V, LoongArch and MSP430 have for distances. A \
        range with only one end relocated is left to `relocation-missing`.\n\nA wrong address hides the findings that depend on \
        addresses, as `relocation-missing` explains.",
    reference: "DWARF 5 §7.3.1",
};

/// Checks the relocations of a range's start and end, which lie at `place`.
pub fn check_range(
    checker: &mut FieldChecker<'_, '_>,
    id: SectionId,
    place: Range<usize>,
    name: &'static str,
    ends: [Option<&Relocation>; 2],
) {
    if let [Some(start), Some(end)] = ends
        && let (Home::Loaded(first), Home::Loaded(second)) = (
            checker.relocations.home(start),
            checker.relocations.home(end),
        )
        && first != second
    {
        let message = || {
            let (first, second) = (checker.names.section(first), checker.names.section(second));
            format!("{name} starts in {first} and ends in another section, {second}")
        };
        let fault = checker
            .faults
            .add(&RULE, (id, place), name, checker.unit, &message);
        fault.mark_wrong_address();
    }
}

/// Checks the pairs of relocations that work out a distance, anywhere in a section.
pub fn find(checker: &mut FieldChecker<'_, '_>, id: SectionId) {
    for group in checker
        .relocations_in(id)
        .chunk_by(|a, b| a.offset == b.offset)
    {
        let with = |effects: [Effect; 2]| {
            group.iter().find(|relocation| {
                relocation
                    .effect
                    .is_some_and(|effect| effects.contains(&effect))
            })
        };
        let Some(start) = with([Effect::Subtract, Effect::SubtractFromNext]) else {
            continue;
        };
        let end = with([Effect::Add, Effect::Set]);
        let is_faulty = match (
            checker.relocations.home(start),
            end.map(|end| checker.relocations.home(end)),
        ) {
            (Home::Loaded(first), Some(Home::Loaded(second))) => first != second,
            (Home::Loaded(_), None) => group.len() == 1,
            _ => false,
        };
        let message = || {
            let start = checker.names.target(start.symbol);
            match end.map(|end| checker.names.target(end.symbol)) {
                Some(end) => {
                    format!("a distance starts in {start} and ends in another section, {end}")
                }
                None => format!("a relocation subtracts an address in {start}, and none adds one"),
            }
        };
        if is_faulty {
            checker
                .faults
                .add(
                    &RULE,
                    (id, start.offset..start.offset + 1),
                    id.name(),
                    None,
                    &message,
                )
                .mark_wrong_address();
        }
    }
}
