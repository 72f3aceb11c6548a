use opdwarf_dwarf::tables::name_index::NameIndex;

use super::name_table::IndexedName;
use crate::rule::{Rule, Severity};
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
};

pub fn find(index: &NameIndex<'_>, names: &[IndexedName<'_>], found: &mut Vec<Fault>) {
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
            let fault = Fault::new(&RULE, stored.place.start, message).about(text);
            let fault = fault.showing(format!("hash {value:#x} for \"{shown}\""), "not its hash");
            found.push(if is_unfolded {
                fault.graded(Severity::Warning)
            } else {
                fault
            });
        }
    }
    if found.len() == before {
        check_buckets(index, names, found);
    }
}

/// The DJB hash of DWARF 5 §7.33, with only ASCII letters folded.
fn ascii_hash(name: &[u8]) -> u32 {
    let step = |hash: u32, byte: &u8| {
        hash.wrapping_mul(33)
            .wrapping_add(byte.to_ascii_lowercase().into())
    };
    name.iter().fold(5381, step)
}

fn check_buckets(index: &NameIndex<'_>, names: &[IndexedName<'_>], found: &mut Vec<Fault>) {
    let (before, count) = (found.len(), index.hashes.len());
    let bucket_of =
        |position: usize| Some(index.hashes.get(position)?.value as usize % index.buckets.len());
    let mut is_reached = vec![false; count];
    for (bucket, field) in index
        .buckets
        .iter()
        .enumerate()
        .filter(|(_, field)| field.value != 0)
    {
        let first = field.value as usize - 1;
        let what = match bucket_of(first) {
            Some(other) if other == bucket => {
                let run =
                    (first..count).take_while(|&position| bucket_of(position) == Some(bucket));
                run.for_each(|position| is_reached[position] = true);
                continue;
            }
            Some(other) => format!("whose hash belongs in bucket {other}"),
            None => format!("but the name index has {count} names"),
        };
        let message = format!("bucket {bucket} starts at name {}, {what}", field.value);
        let text = format!("bucket {bucket}: {}", field.value);
        found.push(
            Fault::new(&RULE, field.place.start, message).showing(text, "not its first name"),
        );
    }
    if found.len() > before {
        return;
    }
    for (position, (name, hash)) in names.iter().zip(index.hashes.iter()).enumerate() {
        if !is_reached[position]
            && let Some(bucket) = bucket_of(position)
        {
            let shown = name.shown();
            let message = format!(
                "name {}, `{shown}`, cannot be reached from its bucket {bucket}",
                position + 1
            );
            let fault = Fault::new(&RULE, hash.place.start, message).about(name.bytes());
            found.push(fault.showing(
                format!("hash {:#x} for \"{shown}\"", hash.value),
                "unreachable",
            ));
        }
    }
}
