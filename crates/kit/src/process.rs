//! Runs someone else's program with limits on its time and its output.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A program that writes more than this to either stream is stopped.
pub(crate) const MAX_OUTPUT_BYTES: usize = 1 << 20;

const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// How long the pipes are read after the program has gone. Only a process that left its process group
/// can keep them open that long.
const DRAIN_TIME: Duration = Duration::from_secs(2);

pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    Interrupted,
}

pub(crate) struct Ran {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What a thread has read from one pipe so far.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    thread: JoinHandle<()>,
}

fn lock(bytes: &Mutex<Vec<u8>>) -> MutexGuard<'_, Vec<u8>> {
    bytes.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let thread = thread::spawn(move || {
            let Some(pipe) = pipe else { return };
            let (mut pipe, mut buffer) = (pipe.take(MAX_OUTPUT_BYTES as u64 + 1), [0; 8192]);
            loop {
                match pipe.read(&mut buffer) {
                    Ok(count @ 1..) => lock(&shared).extend(&buffer[..count]),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        });
        Self { bytes, thread }
    }

    fn has_overflowed(&self) -> bool {
        lock(&self.bytes).len() > MAX_OUTPUT_BYTES
    }
}

/// Gives the program its whole input, and waits until it ends, passes a limit, or `stop` is set. The
/// processes that it started end with it.
pub(crate) fn run(
    command: &mut Command,
    input: String,
    timeout: Duration,
    stop: &AtomicBool,
) -> io::Result<Ran> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, started) = (command.spawn()?, Instant::now());
    if let Some(mut stdin) = child.stdin.take() {
        // A program that does not read its input is judged by its output.
        thread::spawn(move || _ = stdin.write_all(input.as_bytes()));
    }
    let captures = [
        Capture::start(child.stdout.take()),
        Capture::start(child.stderr.take()),
    ];
    let has_overflowed = || captures.iter().any(Capture::has_overflowed);
    let ending = loop {
        if let Some(status) = child.try_wait().transpose() {
            break status.map(Ending::Exited);
        } else if stop.load(Ordering::Relaxed) {
            break Ok(Ending::Interrupted);
        } else if has_overflowed() {
            break Ok(Ending::TooMuchOutput);
        } else if started.elapsed() > timeout {
            break Ok(Ending::TimedOut);
        }
        thread::sleep(POLL_INTERVAL);
    };
    end_with_descendants(&mut child);
    let ended = Instant::now();
    while ended.elapsed() < DRAIN_TIME
        && !captures.iter().all(|capture| capture.thread.is_finished())
    {
        thread::sleep(POLL_INTERVAL);
    }
    // Closing the full pipe may have ended the program before the loop saw the cause.
    let ending = match ending? {
        Ending::Exited(_) if has_overflowed() => Ending::TooMuchOutput,
        ending => ending,
    };
    let [stdout, stderr] = captures.map(|capture| std::mem::take(&mut *lock(&capture.bytes)));
    Ok(Ran {
        ending,
        stdout,
        stderr,
    })
}

/// Each step fails only if its processes have ended already.
fn end_with_descendants(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    _ = child.kill();
    _ = child.wait();
}
