use super::audit::Audit;
use super::index::Index;
use super::pool::Name;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-hash-wrong",
    severity: Severity::Error,
    summary: "The hash table of a name index does not lead to one of its names.",
    why: "A lookup of that name finds nothing.",
    details: "Each stored hash must be that of the name with its case folded, and each bucket \
        must point at the first of an unbroken run of the names that belong in it. A hash that \
        folds only ASCII letters, as gdb 13 writes it, is a warning: gdb finds the name, and LLVM \
        does not.",
    reference: "DWARF 5 §6.1.1.4.5 and §7.33",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(index: &Index<'_>, names: &[Name<'_>], found: &mut Vec<Fault>) {
    let before = found.len();
    for (name, stored) in names.iter().zip(index.hashes.iter()) {
        let Some(text) = name.text else {
            continue;
        };
        // Bytes that are not UTF-8 have no other folding.
        let expected =
            str::from_utf8(text).map_or_else(|_| ascii_hash(text), gimli::case_folding_djb_hash);
        if stored.value != u64::from(expected) {
            let (shown, value) = (name.shown(), stored.value);
            let is_unfolded = value == u64::from(ascii_hash(text));
            let cause = if is_unfolded {
                ": only its ASCII letters were folded"
            } else {
                ""
            };
            let message = format!(
                "the hash of `{shown}` is {expected:#x}, but the name index has {value:#x}{cause}"
            );
            let fault = Fault::new(&RULE, stored.offset, message).about(text);
            let fault = fault.showing(format!("hash {value:#x} for \"{shown}\""), "not its hash");
            found.push(if is_unfolded {
                fault.graded(Severity::Warning)
            } else {
                fault
            });
        }
    }
    if found.len() == before {
        find_in_buckets(index, names, found);
    }
}

fn ascii_hash(name: &[u8]) -> u32 {
    let step = |hash: u32, byte: &u8| {
        hash.wrapping_mul(33)
            .wrapping_add(byte.to_ascii_lowercase().into())
    };
    name.iter().fold(5381, step)
}

fn find_in_buckets(index: &Index<'_>, names: &[Name<'_>], found: &mut Vec<Fault>) {
    let (before, count) = (found.len(), index.hashes.count());
    let bucket_of =
        |place: usize| Some(index.hashes.get(place)?.value as usize % index.buckets.count());
    let mut is_reached = vec![false; count];
    for (bucket, item) in index
        .buckets
        .iter()
        .enumerate()
        .filter(|(_, item)| item.value != 0)
    {
        let first = item.value as usize - 1;
        let what = match bucket_of(first) {
            Some(other) if other == bucket => {
                let run = (first..count).take_while(|&place| bucket_of(place) == Some(bucket));
                run.for_each(|place| is_reached[place] = true);
                continue;
            }
            Some(other) => format!("whose hash belongs in bucket {other}"),
            None => format!("but the name index has {count} names"),
        };
        let message = format!("bucket {bucket} starts at name {}, {what}", item.value);
        let text = format!("bucket {bucket}: {}", item.value);
        found.push(Fault::new(&RULE, item.offset, message).showing(text, "not its first name"));
    }
    if found.len() > before {
        return;
    }
    for (place, (name, hash)) in names.iter().zip(index.hashes.iter()).enumerate() {
        if let Some(bucket) = bucket_of(place).filter(|_| !is_reached[place]) {
            let shown = name.shown();
            let message = format!(
                "name {}, `{shown}`, cannot be reached from its bucket {bucket}",
                place + 1
            );
            let fault = Fault::new(&RULE, hash.offset, message).about(name.bytes());
            found.push(fault.showing(
                format!("hash {:#x} for \"{shown}\"", hash.value),
                "unreachable",
            ));
        }
    }
}
