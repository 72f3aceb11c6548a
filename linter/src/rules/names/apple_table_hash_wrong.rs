use opdwarf_dwarf::tables::apple_names::{AppleTable, hash};

use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "apple-table-hash-wrong",
    severity: Severity::Error,
    summary: "A name of an Apple name table has the wrong hash, or its bucket does not lead to it.",
    why: "A debugger that looks the name up does not find it.",
    details: "A lookup starts at the bucket's first hash, and stops at the first hash of another bucket. \
        The hash of a name with bytes outside ASCII is not checked.",
    reference: "LLVM's \"Source Level Debugging\", \"Name Accelerator Tables\"",
};

/// The offset and the cause of each hash that a lookup cannot reach.
pub fn find_in_buckets(table: &AppleTable<'_>) -> Vec<(usize, String)> {
    let (mut found, mut reached_bucket) = (Vec::new(), None);
    for (index, &(offset, stored)) in table.hashes.iter().enumerate() {
        let bucket = stored as usize % table.buckets.len();
        let is_reached =
            reached_bucket == Some(bucket) || table.buckets[bucket].1 as usize == index;
        reached_bucket = is_reached.then_some(bucket);
        if !is_reached {
            found.push((
                offset,
                format!("bucket {bucket} does not lead to its hash {stored:#x}"),
            ));
        }
    }
    found
}

pub fn find_in_name(name: &[u8], stored: u32) -> Option<String> {
    let (text, right) = (String::from_utf8_lossy(name), hash(name));
    (name.is_ascii() && right != stored)
        .then(|| format!("`{text}` is under the hash {stored:#x}, and its hash is {right:#x}"))
}
