//! Chooses the functions that `--stats` lists, and their order.

use std::cmp::Ordering;

use opdwarf_gate::function_names;
use opdwarf_linter::statistics::Function;

/// A function that is listed, with its file and its coverage.
pub struct ListedFunction<'i> {
    pub file: &'i str,
    pub function: Function,
    pub coverage: Option<f64>,
}

/// Orders the least covered function first, and among equals the one with the most code.
pub fn by_rank(a: &ListedFunction<'_>, b: &ListedFunction<'_>) -> Ordering {
    let coverage = |row: &ListedFunction<'_>| row.coverage.unwrap_or(f64::INFINITY);
    (coverage(a).total_cmp(&coverage(b))).then(b.function.bytes.cmp(&a.function.bytes))
}

/// The worst functions that match `wanted` or, without it, the worst that are not fully covered.
pub fn select<'i>(
    file: &'i str,
    functions: Vec<Function>,
    wanted: Option<&str>,
    limit: usize,
) -> Vec<ListedFunction<'i>> {
    let list = |function: Function| ListedFunction {
        file,
        coverage: function.coverage(),
        function,
    };
    let is_listed = |row: &ListedFunction<'_>| match wanted {
        Some(name) => function_names::matches(row.function.name(), name),
        None => row.coverage.is_some_and(|share| share < 1.0),
    };
    let mut listed: Vec<_> = functions.into_iter().map(list).filter(is_listed).collect();
    listed.sort_by(by_rank);
    listed.truncate(limit);
    listed
}
