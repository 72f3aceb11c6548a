//! Reads a log, and tells when its writer pauses, as `dmesg --follow` does.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use same_file::Handle;

/// How long frames wait, in all, for the lines that follow them.
const PATIENCE: Duration = Duration::from_secs(2);

pub enum Arrival {
    Lines(String),
    /// More may come, but not soon.
    Pause,
    End(io::Result<()>),
}

pub struct Input {
    arrivals: Receiver<Arrival>,
    /// A regular file never pauses, so its result does not depend on the speed of its disk.
    can_pause: bool,
    waited: Duration,
}

impl Input {
    pub fn start(path: &Path) -> Self {
        let metadata = if path == Path::new("-") {
            Handle::stdin().and_then(|stdin| stdin.as_file().metadata())
        } else {
            path.metadata()
        };
        let (sender, arrivals) = mpsc::sync_channel(16);
        let path = path.to_owned();
        std::thread::spawn(move || {
            let send = |lines: &str| {
                let sent = sender.send(Arrival::Lines(lines.to_owned()));
                sent.map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))
            };
            let result =
                opdwarf::input::open(&path).and_then(|input| opdwarf_text::each_batch(input, send));
            // This fails only if the command has already stopped.
            _ = sender.send(Arrival::End(result));
        });
        Self {
            arrivals,
            can_pause: !metadata.is_ok_and(|metadata| metadata.is_file()),
            waited: Duration::ZERO,
        }
    }

    /// `is_holding` says that some frames are waiting to be printed.
    pub fn next(&mut self, is_holding: bool) -> Arrival {
        let stopped = || Arrival::End(Err(io::Error::other("the reading stopped early")));
        if !(is_holding && self.can_pause) {
            self.waited = Duration::ZERO;
            return self.arrivals.recv().unwrap_or_else(|_| stopped());
        }
        let start = Instant::now();
        let arrival = self
            .arrivals
            .recv_timeout(PATIENCE.saturating_sub(self.waited));
        self.waited += start.elapsed();
        match arrival {
            Ok(arrival) => arrival,
            Err(RecvTimeoutError::Timeout) => Arrival::Pause,
            Err(RecvTimeoutError::Disconnected) => stopped(),
        }
    }
}
