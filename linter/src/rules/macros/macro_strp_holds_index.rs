use gimli::constants::{DW_MACRO_define_strp, DW_MACRO_undef_strp};

use super::audit::{Audit, Walk};
use super::entries::{Entry, Text};
use super::strings::Strings;
use super::table::Table;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-strp-holds-index",
    severity: Severity::Warning,
    summary: "A split file's macro entries have a string's index where their opcode calls for its \
        offset.",
    why: "gdb and LLVM read an offset, and so lose the macros.",
    details: "GCC 12 always does this with `-g3 -gdwarf-4 -gsplit-dwarf`. With `-gdwarf-5` it \
        uses the opcodes that take an index. dwlint takes a split file's version 4 macro units \
        this way if they do not decode with offsets that lead to strings, and all decode with \
        ULEB128 indexes. It then checks them as usual. There is one finding for each split file.",
    reference: "DWARF 5 §6.3.2.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

/// `read` takes whether the `strp` opcodes hold indexes.
pub fn best_reading<'a>(read: impl Fn(bool) -> Table<'a>, strings: &Strings<'a>) -> Table<'a> {
    let standard = read(false);
    let is_stray = |(_, entry): (usize, Entry<'a>)| {
        matches!(entry, Entry::Define(text @ Text::Offset(_)) | Entry::Undef(text @ Text::Offset(_))
            if matches!(strings.get(text, None), Some(Err(_))))
    };
    let mut entries = standard.units.iter().flat_map(|it| standard.entries(it));
    let is_sound = is_whole(&standard) && !entries.any(is_stray);
    drop(entries);
    let other = (!is_sound).then(|| read(true));
    other.filter(is_whole).unwrap_or(standard)
}

/// Padding counts against it, since the high bytes of an offset look like an end and padding.
fn is_whole(table: &Table<'_>) -> bool {
    let end = table.units.iter().try_fold(0, |end, unit| {
        (unit.place.start == end && unit.damage.is_none()).then_some(unit.place.end)
    });
    end == Some(table.bytes.len())
}

pub fn find(walk: &mut Walk<'_, '_>) {
    let table = walk.table;
    let is_strp = |&(offset, _): &(usize, Entry<'_>)| {
        [DW_MACRO_define_strp.0, DW_MACRO_undef_strp.0].contains(&table.bytes[offset])
    };
    let first = table.units.iter().enumerate().find_map(|(place, unit)| {
        unit.header.as_ref().filter(|it| it.strp_holds_index)?;
        Some((place, table.entries(unit).find(is_strp)?.0))
    });
    if let Some((unit, offset)) = first {
        let message = "the macro entries have string indexes in place of offsets, as GCC writes \
            them with -g3 -gdwarf-4 -gsplit-dwarf";
        walk.add_once(unit, Fault::new(&RULE, offset, message));
    }
}
