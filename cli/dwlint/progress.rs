//! A progress bar on standard error, which appears only if the run takes a while.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// Counts the bytes of all files. The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    files: usize,
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// `streams` says that results are written while the bar is up.
    pub fn start(files: usize, bytes: u64, streams: bool) -> Self {
        let style = ProgressStyle::with_template("Checking [{wide_bar}] {percent:>3}%{msg}");
        let bar = ProgressBar::with_draw_target(Some(bytes), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid").progress_chars("=> "));
        // Whatever reads a pipe may write to the terminal at any moment, over the bar.
        let is_piped = !io::stdout().is_terminal()
            && !std::fs::metadata("/dev/stdout").is_ok_and(|metadata| metadata.is_file());
        let ticker = (io::stderr().is_terminal() && !(streams && is_piped)).then(|| {
            let (bar, (stop, stopped)) = (bar.clone(), mpsc::channel());
            let lasts = move |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let tick = move || {
                if lasts(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.tick();
                }
                while lasts(TICK) {
                    bar.tick();
                }
            };
            (stop, thread::spawn(tick))
        });
        Self { bar, files, ticker }
    }

    /// The part of the bar for a file of this size.
    pub fn part(&self, size: u64) -> Arc<FileProgress> {
        let (bar, left) = (self.bar.clone(), AtomicU64::new(size));
        Arc::new(FileProgress { bar, size, left })
    }

    /// Hides the bar while the results of the file with this number are printed.
    pub fn print<T>(&self, number: usize, print: impl FnOnce() -> T) -> T {
        if self.files > 1 {
            (self.bar).set_message(format!(", {number} of {} files", self.files));
        }
        self.bar.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, ticker)) = self.ticker.take() {
            drop(stop);
            _ = ticker.join();
        }
        self.bar.finish_and_clear();
    }
}

/// The part of the bar that belongs to one file.
pub struct FileProgress {
    bar: ProgressBar,
    size: u64,
    left: AtomicU64,
}

impl FileProgress {
    /// Advances by `bytes` out of `total`. Each split DWARF file reports against a total of its
    /// own, so the sum is limited to this file's part of the bar.
    pub fn advance(&self, bytes: usize, total: usize) {
        let step = (self.size as f64 * bytes as f64 / total as f64) as u64;
        let less = |left: u64| Some(left.saturating_sub(step));
        let (Ok(left) | Err(left)) =
            (self.left).fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
        self.bar.inc(step.min(left));
    }

    pub fn finish(&self) {
        self.bar.inc(self.left.swap(0, Ordering::Relaxed));
    }
}
