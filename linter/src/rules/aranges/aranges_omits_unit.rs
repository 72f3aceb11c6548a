use super::sets::{RangeSets, is_code, stated_code};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-omits-unit",
    severity: Severity::Warning,
    summary: "`.debug_aranges` has no set for a unit that has code.",
    why: "libdw 0.188 trusts the table to be complete, so `eu-addr2line` finds no line in that \
        unit.",
    details: "A link of objects from GCC and from clang does this, unless clang is given \
        `-gdwarf-aranges`. gdb, LLVM and libdw 0.194 fall back on the unit's own ranges. A file \
        has one finding at most, and none if it has no `.debug_aranges` at all.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sets, layout) = (file.analysis::<RangeSets>(), file.units.layout());
    if sets.list.is_empty() || !sets.is_sound() {
        return;
    }
    let has_code = |unit: usize| {
        stated_code(file, unit)
            .is_some_and(|code| code.iter().any(|span| is_code(layout, span.start)))
    };
    let mut omitted =
        (0..file.units.count()).filter(|&unit| sets.by_unit[unit].is_empty() && has_code(unit));
    let Some(index) = omitted.next() else {
        return;
    };
    let message = match omitted.count() {
        0 => "the unit has code, but no set in .debug_aranges".to_owned(),
        more => {
            format!("the unit has code, but no set in .debug_aranges (and {more} more like it)")
        }
    };
    let (section, offset) = file.units.start(index);
    let finding = report.of_unit(Some(index), section, offset, message);
    if let Ok(unit) = file.units.get(index) {
        finding.mention(unit.root());
    }
}
