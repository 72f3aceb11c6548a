use gimli::SectionId;
use opdwarf_dwarf::{Damage, DecodeError};

use crate::context::Context;
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::lists::{ListFlaw, Lists};
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};
use crate::rules::lines::starts;
use crate::rules::vliw::op_index_out_of_range::is_no_slots;

pub static RULE: Rule = Rule {
    name: "unreadable-dwarf",
    severity: Severity::Error,
    summary: "A unit, abbreviation, DIE, range list or line table does not decode.",
    why: "Consumers lose everything from that place to the end of the unit or table.",
    details: "The message names the field: a length, version, unit type or address size that is \
        invalid, an abbreviation code that is missing or defined twice, a form that is not known, or \
        a section that is absent or too short. A unit type in the vendors' range is legal, so \
        such a unit is skipped with a warning.\n\n\
        dwlint goes on with the next unit. A wrong length also spoils the header after it, which \
        is then not reported. The DIEs before the damage may have been read out of step, so of \
        the errors in their values only the first is reported.",
    reference: "DWARF 5 §7.2.2, §7.5, §7.22 and §7.25",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    // A type unit or partial unit runs no line program, so only the table's header can fail for it.
    let is_misplaced = || {
        starts::stmt_list(context)
            .and_then(|offset| starts::misplaced(context, offset))
            .is_some()
    };
    let borrowed_header_damage = || {
        let damage = context.unit.line_header().err()?;
        (!context.unit.is_split() && !is_misplaced()).then_some(damage)
    };
    let in_lines = context.lines.damage.clone().or_else(borrowed_header_damage);
    let in_lines = in_lines.iter().filter(|damage| !is_no_slots(damage));
    for damage in context.tree.damage.iter().chain(in_lines) {
        let unit = context.unit;
        match abbreviation_fault_key(damage) {
            _ if unit.section(damage.section).is_empty() => {
                report.at(damage.section, 0, absent(damage.section))
            }
            Some(code) => {
                report
                    .damage(damage)
                    .caused_by_abbreviations(context.units, unit.index, code)
            }
            _ => report.damage(damage),
        };
    }
    let (lists, mut unreadable) = (context.analysis::<Lists>(), FirstFault::default());
    for list in lists.lists.iter().filter(|list| !list.has_locations()) {
        if let Some(ListFlaw::Unreadable(offset, cause)) = &list.flaw {
            unreadable.add(list.start, (list, offset, cause));
        }
    }
    if let Some(((list, offset, cause), rest)) = unreadable.into_first() {
        let is_absent = context.unit.section(list.section).is_empty();
        let message = if is_absent {
            absent(list.section)
        } else {
            format!("the DIE's address ranges cannot be read: {cause}{rest}")
        };
        let label = format!("at {}+{offset:#x}", list.section.name());
        let finding = report.attribute(context.tree.node(list.die), list.attribute, message, label);
        if is_absent {
            finding.caused_by(list.section, 0, 0);
        }
    }
}

/// A key for damage that an abbreviation table causes, so that the many type units that share the
/// table give one finding. None for damage with another cause.
fn abbreviation_fault_key(damage: &Damage) -> Option<u64> {
    if !matches!(damage.section, SectionId::DebugInfo | SectionId::DebugTypes) {
        return None;
    }
    match damage.cause? {
        DecodeError::UnknownAbbreviation(code) => Some(code),
        DecodeError::UnknownForm(form) => Some(!u64::from(form.0)),
        _ => None,
    }
}

/// The message for a section that a unit needs and the file lacks.
pub fn absent(section: SectionId) -> String {
    format!(
        "{} is missing or empty, though a unit refers to it",
        section.name()
    )
}

/// Reports the units whose header, abbreviations or first DIE do not decode.
pub(super) fn check_unopened(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (units, summaries) = (file.units, file.summaries());
    let size = file.section(SectionId::DebugInfo).len();
    if summaries.is_empty() && size > 0 && units.package_damage().is_none() {
        report.at(
            SectionId::DebugInfo,
            0,
            format!("the section's {size} bytes are all zero, so it holds no unit"),
        );
    }
    for index in (0..summaries.len()).filter(|&index| summaries[index].is_none()) {
        let follows_damage = index > 0
            && units.start(index - 1).0 == units.start(index).0
            && summaries[index - 1]
                .as_ref()
                .is_some_and(|before| !before.is_sound);
        let Err(damage) = units.open(index) else {
            continue;
        };
        let has_header = units.header(index).is_ok();
        if has_header && file.section(SectionId::DebugAbbrev).is_empty() {
            report.at(SectionId::DebugAbbrev, 0, absent(SectionId::DebugAbbrev));
        } else if has_header || !follows_damage {
            let finding = report.damage(&damage);
            if matches!(damage.cause, Some(DecodeError::UnknownUnitType(code)) if code >= gimli::DW_UT_lo_user)
            {
                finding.graded(Severity::Warning);
            }
            if has_header && let Some(code) = abbreviation_fault_key(&damage) {
                finding.caused_by_abbreviations(units, index, code);
            }
        }
    }
}
