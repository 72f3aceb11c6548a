//! Works on several files in parallel, and passes on their results in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::{io, panic, thread};

use opdwarf_gate::Settings;
use opdwarf_linter::Options;
use opdwarf_reader::Input;

use crate::progress::Progress;

/// A file's units keep every core busy, so a few more files are enough to fill the gaps.
const MAX_FILES_IN_WORK: usize = 16;

/// The total size of the files in bytes, for the progress bar.
pub fn size<'i>(inputs: impl IntoIterator<Item = &'i Input>) -> u64 {
    let sizes = inputs.into_iter().map(Input::size);
    sizes.fold(0, u64::saturating_add)
}

/// Runs `work` on each input in a thread, and calls `take` with the results in order. A file is
/// started only when an earlier one has been taken, which bounds the memory.
pub fn each<'i, I: Sync, R: Send>(
    inputs: &'i [I],
    progress: &Progress,
    work: impl Fn(&I) -> R + Sync,
    mut take: impl FnMut(&'i I, R) -> io::Result<()>,
) -> io::Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let window = (2 * cores).min(MAX_FILES_IN_WORK);
    thread::scope(|scope| {
        let mut begun = inputs.iter().map(|input| scope.spawn(|| work(input)));
        let mut in_work = VecDeque::new();
        for (index, input) in inputs.iter().enumerate() {
            in_work.extend(begun.by_ref().take(window - in_work.len()));
            let thread = in_work.pop_front().expect("each input has a thread");
            let checked = thread
                .join()
                .unwrap_or_else(|payload| panic::resume_unwind(payload));
            progress.print(index + 1, || take(input, checked))?;
        }
        Ok(())
    })
}

/// Runs one pass over a file, with options that advance the progress bar.
pub fn pass<R>(
    input: &Input,
    settings: &Settings,
    progress: &Progress,
    work: impl FnOnce(&Options) -> R,
) -> R {
    let (part, mut options) = (progress.part(input.size()), settings.options.clone());
    let moved = Arc::clone(&part);
    options.on_progress(move |bytes, total| moved.advance(bytes, total));
    let result = work(&options);
    part.finish();
    result
}
