//! Checks files side by side, and hands over their findings in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::{io, panic, thread};

use opdwarf_linter::{DebugFile, Finding};
use opdwarf_reader::{Error, Input};

use crate::progress::{Part, Progress};
use crate::settings::Settings;

/// A file's units keep every core busy, so a few more files are enough to fill the gaps.
const MAX_FILES_IN_WORK: usize = 16;

pub struct Checked {
    /// Still open, for excerpts.
    pub file: DebugFile,
    pub findings: Vec<Finding>,
    pub suppressed: usize,
}

/// A file is begun only when an earlier one has been taken, which bounds the memory.
pub fn each(
    inputs: &[Input],
    settings: &Settings,
    progress: &Progress,
    mut take: impl FnMut(&Input, Result<Checked, Error>) -> io::Result<()>,
) -> io::Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let window = (2 * cores).min(MAX_FILES_IN_WORK);
    thread::scope(|scope| {
        let mut begun = inputs.iter().map(|input| {
            scope.spawn(move || {
                let part = progress.part(input.size());
                let checked = check(input, settings, Arc::clone(&part));
                part.finish();
                checked
            })
        });
        let mut in_work = VecDeque::new();
        for (index, input) in inputs.iter().enumerate() {
            in_work.extend(begun.by_ref().take(window - in_work.len()));
            let thread = in_work.pop_front().expect("each input has a thread");
            let checked = thread.join().unwrap_or_else(|it| panic::resume_unwind(it));
            progress.print(index + 1, || take(input, checked))?;
        }
        Ok(())
    })
}

fn check(input: &Input, settings: &Settings, part: Arc<Part>) -> Result<Checked, Error> {
    let file = input.open(&settings.open)?;
    let mut options = settings.options.clone();
    options.on_progress(move |bytes, total| part.advance(bytes, total));
    let mut findings = settings.linter(&file).check(&options);

    let suppressions = settings.config.suppress.iter().map(|it| it.get_ref());
    let suppressions: Vec<_> = suppressions.filter(|it| it.is_for(input.name())).collect();
    let found = findings.len();
    findings.retain(|finding| !suppressions.iter().any(|it| it.matches(finding)));
    Ok(Checked {
        file,
        suppressed: found - findings.len(),
        findings,
    })
}
