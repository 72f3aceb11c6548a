//! Reports the input that a run could not check.

use opdwarf::terminal::{Status, complain};
use opdwarf_gate::{Cause, Omissions, Unchecked};
use opdwarf_reader::{Error, Input};

/// How many skipped files of each kind are named. The rest are counted.
const MAX_SKIPPED: usize = 3;
/// How many of the files that make the run incomplete are named.
const MAX_INCOMPLETE: usize = 10;

/// Records a file that did not open, and reports it at once if it fails the run.
pub fn not_opened(unchecked: &mut Unchecked, input: &Input, error: &Error, status: &mut Status) {
    unchecked.not_opened(input, error);
    report_failures(unchecked, status);
}

/// Reports the files that have failed the run since the last call.
pub fn report_failures(unchecked: &mut Unchecked, status: &mut Status) {
    for message in unchecked.take_new_failures() {
        status.fail(message);
    }
}

/// Says what was left out, and keeps an incomplete run from passing. A run that has found an
/// error keeps exit code 1, since that answer holds whatever the rest contains.
pub fn report(omissions: &Omissions, status: &mut Status) {
    for (cause, limit, lead, kind) in [
        (Cause::WithoutDwarf, MAX_SKIPPED, "skipped", "without DWARF"),
        (
            Cause::NotElf,
            MAX_SKIPPED,
            "skipped",
            "in another format than ELF",
        ),
        (Cause::Incomplete, MAX_INCOMPLETE, "incomplete:", "files"),
    ] {
        let mut messages = omissions.messages(cause);
        for message in messages.by_ref().take(limit) {
            complain(format_args!("{lead} {message}"));
        }
        if let more @ 1.. = messages.count() {
            complain(format_args!("{lead} {more} more {kind}"));
        }
    }
    if !omissions.is_accepted() && *status == Status::Success {
        status.fail(
            "this does not pass, since part of the input was left out; \
            --allow-incomplete accepts that",
        );
    }
}
