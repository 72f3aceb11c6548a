use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use opdwarf_dwarf::meaning::{Row, ScopeId, ScopeKind};

use crate::bundles::sequence_at;
use crate::context::{Context, MASKS_OR_RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-masks-swapped",
    severity: Severity::Warning,
    summary: "Two functions share a bundle, and each owns the operations whose lines are the other's.",
    why: "The operations get one function's name and call sites with another function's lines.",
    details: "A function's source is taken to run from its `DW_AT_decl_line` to that of the unit's next \
        function in the same file. One row outside its owner's source proves nothing, since `#include`, \
        `#line`, lambdas and nested functions all cause that. So each of the two must own a row in the \
        other's source. If one of them has only line 0 in the bundle, it must instead own the same line \
        and column elsewhere, and the other must not.\n\n\
        Lines cannot show a swap between two copies or blocks of one function, between functions that \
        one line defines, between operations that all have line 0, or between functions without \
        `DW_AT_decl_line`, as with Clang's `-g1`.",
    reference: "rule 3 of the op-mask proposal",
};

/// A line of the source, after the number that [`Sources`] gives its file.
type Line = (usize, u64);

/// Where the source text of each of a unit's functions starts. That line also identifies the function,
/// so all copies and instantiations of one text count as one function.
#[derive(Default)]
struct Sources {
    files: HashMap<PathBuf, usize>,
    /// The numbers of the line table's files, by their indexes there.
    row_files: HashMap<u32, Option<usize>>,
    starts: BTreeSet<Line>,
    by_scope: HashMap<ScopeId, Line>,
}

impl Sources {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut sources = Self::default();
        for (id, scope) in context.scopes.list.iter().enumerate() {
            if scope.kind == ScopeKind::Block {
                continue;
            }
            let declaration = context.declaration(id);
            let position = declaration.position();
            if let (Some(unit), Some(file), 1..) =
                (declaration.declaring_unit(), position.file, position.line)
            {
                let start = (sources.file(unit.whole_path(&file)), position.line);
                sources.starts.insert(start);
                sources.by_scope.insert(id, start);
            }
        }
        sources
    }

    fn file(&mut self, path: PathBuf) -> usize {
        let next = self.files.len();
        *self.files.entry(path).or_insert(next)
    }

    /// None for line 0, and for a file that declares no function.
    fn line_of(&mut self, context: &Context<'_, '_>, row: &Row) -> Option<Line> {
        let file = self.row_files.entry(row.file).or_insert_with(|| {
            let path = context.unit.path(row.file.into())?;
            self.files.get(&context.unit.whole_path(&path)).copied()
        });
        (*file).zip((row.line > 0).then_some(row.line.into()))
    }

    /// The function in whose text a line seems to lie: the last that starts at or before it.
    fn around(&self, line: Line) -> Option<Line> {
        let start = self.starts.range(..=line).next_back()?;
        (start.0 == line.0).then_some(*start)
    }
}

/// A row, with the subprogram or inlined copy that the masks give it to.
struct Operation<'c> {
    row: &'c Row,
    owner: ScopeId,
    /// The start of the owner's source.
    function: Line,
    line: Option<Line>,
    /// The start of the source that `line` seems to lie in.
    home: Option<Line>,
}

impl Operation<'_> {
    /// The row's line and column, as a function may own them.
    fn position_in(&self, function: Line) -> (Line, Option<Line>, u32) {
        (function, self.line, self.row.column)
    }

    /// Whether the row may be its owner's own, and only seem to lie in a lambda or nested function.
    fn may_surround(&self, inner: Line) -> bool {
        let starts_earlier = self.function.0 == inner.0 && self.function.1 < inner.1;
        // A macro gives one line and column to all that it expands to.
        starts_earlier && (self.row.column == 0 || self.line == Some(inner))
    }
}

/// The rows whose owners are certain and have a known source, sorted by operation pointer.
fn operations<'c>(context: &'c Context<'_, '_>) -> Vec<Operation<'c>> {
    let mut unowned = BTreeMap::new();
    for row in context.lines.sequences().flat_map(|sequence| sequence.0) {
        if !row.end_sequence && sequence_at(context, row.address).is_some() {
            unowned.insert((row.op_index, row.address), row);
        }
    }
    let (ownership, mut sources) = (context.ownership(), Sources::new(context));
    let clashes = ownership.clashes.iter();
    let clashing: HashSet<_> = clashes
        .flat_map(|clash| [clash.earlier, clash.later])
        .collect();
    let mut operations = Vec::new();
    // A scope comes after its ancestors, so in reverse the first to claim a row is the innermost.
    for (&id, pieces) in ownership.pieces.iter().rev() {
        let owner = context
            .scopes
            .function(id)
            .filter(|_| !clashing.contains(&id));
        let owner = owner.and_then(|owner| Some((owner, *sources.by_scope.get(&owner)?)));
        for piece in pieces {
            for slot in piece.slots.iter() {
                let owned = (slot, piece.range.start)..(slot, piece.range.end);
                while let Some((&key, &row)) = unowned.range(owned.clone()).next() {
                    unowned.remove(&key);
                    let line = sources.line_of(context, row);
                    operations.extend(owner.map(|(owner, function)| Operation {
                        row,
                        owner,
                        function,
                        line,
                        home: line.and_then(|line| sources.around(line)),
                    }));
                }
            }
        }
    }
    operations.sort_unstable_by_key(|operation| operation.row.operation_pointer());
    operations
}

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    let operations = operations(context);
    // The first and last bundle in which each function owns each line and column.
    let mut owned_at = HashMap::new();
    for operation in &operations {
        let (position, address) = (
            operation.position_in(operation.function),
            operation.row.address,
        );
        owned_at.entry(position).or_insert((address, address)).1 = address;
    }
    let mut reported = HashSet::new();
    for bundle in operations.chunk_by(|a, b| a.row.address == b.row.address) {
        for stray in bundle {
            let Some(home) = stray.home.filter(|&home| home != stray.function) else {
                continue;
            };
            let claimants = || bundle.iter().filter(|other| other.function == home);
            let in_exchange = claimants().find(|other| other.home == Some(stray.function));
            let without_line = || {
                let (first, last) = owned_at[&stray.position_in(stray.function)];
                let is_attested = first == last && owned_at.contains_key(&stray.position_in(home));
                let has_no_line = claimants().all(|other| other.row.line == 0);
                claimants().find(|_| is_attested && has_no_line && !stray.may_surround(home))
            };
            if let Some(other) = in_exchange.or_else(without_line)
                && reported.insert((stray.owner.min(other.owner), stray.owner.max(other.owner)))
            {
                report_swap(context, report, stray, other);
            }
        }
    }
}

fn report_swap(
    context: &Context<'_, '_>,
    report: &mut Report<'_, '_>,
    stray: &Operation<'_>,
    other: &Operation<'_>,
) {
    let address = context.address(stray.row.address);
    let message = format!(
        "{} owns slot {} of the bundle at {address}, whose line {} lies in `{}`, which owns slot {}",
        context.describe(stray.owner),
        stray.row.op_index,
        stray.row.line,
        context.name(other.owner),
        other.row.op_index,
    );
    let finding = report.scope(stray.owner, message);
    for operation in [stray, other] {
        let label = format!("owns slot {} at {address}", operation.row.op_index);
        finding.underline(context.die(operation.owner), MASKS_OR_RANGES, label);
    }
    let label = format!("a line of `{}`", context.name(other.owner));
    finding.show_row(stray.row, Some(&label));
}
