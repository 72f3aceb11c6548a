//! Runs programs, and passes on to them a signal that ends the wrapper.
//!
//! `make` sends SIGTERM only to its own children. A compiler that outlived the wrapper would write an
//! object that looks up to date and is not annotated.

use std::io;
use std::process::{Command, ExitStatus, Output};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
struct State {
    /// The process id of the running program.
    child: Option<u32>,
    signal: Option<i32>,
}

#[derive(Clone, Default)]
pub struct Children(Arc<Mutex<State>>);

impl Children {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The signal that asked the wrapper to end, if one came.
    pub fn signal(&self) -> Option<i32> {
        self.state().signal
    }

    /// Runs a command to its end. A stream that the command does not set is the wrapper's own.
    pub fn run(&self, command: &mut Command) -> io::Result<Output> {
        let mut state = self.state();
        if state.signal.is_some() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let child = command.spawn()?;
        state.child = Some(child.id());
        drop(state);
        let output = child.wait_with_output();
        self.state().child = None;
        output
    }
}

#[cfg(unix)]
impl Children {
    /// From now on, SIGHUP, SIGINT and SIGTERM are recorded and passed on, and do not end the process.
    pub fn catching_signals() -> Self {
        use rustix::process::{Pid, Signal, kill_process};
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

        let children = Self::default();
        // Catching a signal that `nohup` or a shell ignores would end the compiler's immunity too.
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let ignored = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
        let caught = [SIGHUP, SIGINT, SIGTERM].into_iter();
        let caught = caught.filter(|signal| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0);
        if let Ok(mut signals) = signal_hook::iterator::Signals::new(caught) {
            let shared = children.clone();
            std::thread::spawn(move || {
                for signal in signals.forever() {
                    let mut state = shared.state();
                    state.signal = Some(signal);
                    let child = state.child.and_then(|id| Pid::from_raw(id as i32));
                    if let Some((child, signal)) = child.zip(Signal::from_named_raw(signal)) {
                        // This fails only if the child has just ended.
                        _ = kill_process(child, signal);
                    }
                }
            });
        }
        children
    }
}

#[cfg(not(unix))]
impl Children {
    pub fn catching_signals() -> Self {
        Self::default()
    }
}

/// How the compiler ended, or the signal that interrupted the wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// An exit code.
    Code(i32),
    /// A signal's number.
    Signal(i32),
}

impl Ending {
    pub(crate) fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(signal);
        }
        Self::Code(status.code().unwrap_or(1))
    }

    /// Ends this process in the same way, so that `make` or a shell sees what it would have seen.
    pub fn exit(self) -> ! {
        match self {
            Self::Code(code) => std::process::exit(code),
            Self::Signal(signal) => {
                #[cfg(unix)]
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                std::process::exit(128 + signal)
            }
        }
    }
}
