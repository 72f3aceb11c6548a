//! The answer to a search for a source line.

use std::collections::BTreeSet;

use opdwarf_dwarf::container::Error;

use crate::chain::Chain;
use crate::source_line::SourceLine;

/// The code of one source line, as [`Symbolizer::find_line`](crate::Symbolizer::find_line) gives it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LineCode<'a> {
    /// Sorted by address, and then by op index or view.
    pub places: Vec<LinePlace<'a>>,
    /// What has code near the line.
    pub nearby: Nearby,
    /// The first damage that may have hidden a place.
    pub damage: Option<Error>,
}

/// One operation or location view of a source line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinePlace<'a> {
    /// The address, the op index or view, and the frames. The first frame has the line.
    pub chain: Chain<'a>,
    /// The bundle's size in bytes. Where the file does not record the bounds of bundles, it is the
    /// distance to the next row or inlined copy. It is 0 for a view before the instruction's.
    pub size: u64,
    /// Whether the line table recommends the place for a breakpoint (DWARF 5 §6.2.2).
    pub is_stmt: bool,
    /// Which inlined copy or out-of-line function has the place, counted from 1 in the order of their
    /// first places.
    pub copy: usize,
    /// The operation's assembly text, if the file has that.
    pub text: Option<String>,
}

/// What has code near a line, for a debugger that moves a breakpoint and for a message.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Nearby {
    /// Whether any line table lists the file.
    pub has_file: bool,
    /// The last line with code before the line.
    pub before: Option<u64>,
    /// The first line with code after it.
    pub after: Option<u64>,
    /// The columns of the line itself that have code.
    pub columns: BTreeSet<u64>,
}

impl Nearby {
    /// Adds what the same search found in another file, such as another member of an archive.
    pub fn join(&mut self, other: Self) {
        self.has_file |= other.has_file;
        self.before = self.before.max(other.before);
        self.after = self.after.into_iter().chain(other.after).min();
        self.columns.extend(other.columns);
    }

    /// Records that this line and column of the wanted file have code.
    pub(crate) fn add(&mut self, wanted: &SourceLine, line: u64, column: u64) {
        if line == wanted.line {
            self.columns.insert(column);
        } else if line > wanted.line {
            self.after = Some(self.after.map_or(line, |after| after.min(line)));
        } else if line > 0 {
            self.before = self.before.max(Some(line));
        }
    }

    /// A sentence for people that says why a search found no place.
    pub fn explain(&self, wanted: &SourceLine) -> String {
        let file = &wanted.file;
        if !self.has_file {
            return format!("no line table has a file `{file}`");
        }
        if wanted.column.is_some() && !self.columns.is_empty() {
            let columns = Vec::from_iter(self.columns.iter().map(u64::to_string)).join(", ");
            return format!("{wanted} has no code; that line's columns with code are: {columns}");
        }
        let nearest = match (self.before, self.after) {
            (Some(before), Some(after)) => {
                format!("the nearest lines with code are {before} and {after}")
            }
            (Some(line), None) | (None, Some(line)) => {
                format!("the nearest line with code is {line}")
            }
            (None, None) => format!("no line of `{file}` has any"),
        };
        format!("{wanted} has no code; {nearest}")
    }
}
