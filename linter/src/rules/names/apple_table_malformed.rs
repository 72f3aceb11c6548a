use opdwarf_dwarf::tables::apple_names::{AppleName, AppleTable, EMPTY_BUCKET};

use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "apple-table-malformed",
    severity: Severity::Error,
    summary: "An Apple name table does not decode.",
    why: "lldb finds names through these tables alone, so it loses every name that it cannot reach.",
    details: "The tables are `__apple_names`, `__apple_types`, `__apple_namespac` and `__apple_objc`. The \
        header must have a known version, hash function and forms, and an atom for the DIE. Each bucket \
        must be empty or name a hash, each chain must lie after the arrays and inside the section, and \
        each name must be a string of `.debug_str`.",
    reference: "LLVM's \"Source Level Debugging\", \"Name Accelerator Tables\"",
};

/// The offset and the cause of the first bucket that names no hash.
pub fn find_in_buckets(table: &AppleTable<'_>) -> Option<(usize, String)> {
    let count = table.hashes.len();
    if table.buckets.is_empty() && count > 0 {
        return Some((0, "it has hashes, and no bucket".to_owned()));
    }
    let is_wrong = |&&(_, first): &&(usize, u32)| first != EMPTY_BUCKET && first as usize >= count;
    let &(offset, first) = table.buckets.iter().find(is_wrong)?;
    Some((
        offset,
        format!("a bucket starts at hash {first}, but the table has {count}"),
    ))
}

/// The names of each hash, or the offset and the cause of the first chain that does not decode.
pub fn read_chains(
    table: &AppleTable<'_>,
    size: usize,
) -> Result<Vec<Vec<AppleName>>, (usize, String)> {
    let mut total = 0;
    let read = |&(offset, chain): &(usize, u32)| {
        let start = chain as usize;
        let fault = |cause: &dyn std::fmt::Display| {
            (
                offset,
                format!("the chain at {chain:#x} cannot be read: {cause}"),
            )
        };
        if !(table.data_start..size).contains(&start) {
            return Err(fault(&"it lies outside the table's data"));
        }
        let (names, end) = table.chain(start).map_err(|cause| fault(&cause))?;
        total += end - start;
        if total > size {
            return Err(fault(&"the chains overlap"));
        }
        Ok(names)
    };
    table.chains.iter().map(read).collect()
}
