//! Looks in the cache, and then asks each server until one gives the right file.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use opdwarf_dwarf::container::Fetcher;
use ureq::Agent;

use crate::cache::{Entry, HexId, State};
use crate::config::{Config, Server};
use crate::download::{self, Failure, Request, tell};

/// How long an unreachable server is left alone. Otherwise each file of a directory would wait for it.
const REST: Duration = Duration::from_secs(600);

type Fault<'f> = &'f dyn Fn(&Path) -> Option<String>;

pub struct Client {
    /// A wrong variable is reported only when a file is needed.
    config: Result<Config, String>,
    /// Made for the first request, since that reads the system's certificates.
    agent: Mutex<Option<Agent>>,
    /// When and how each unreachable server failed, by its index.
    unreachable: Mutex<HashMap<usize, (Instant, Failure)>>,
    /// Chosen by a build id's first byte, so that threads which need one file download it once.
    turns: [Mutex<()>; 256],
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The configuration may hold passwords.
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

impl Fetcher for Client {
    fn fetch(&self, id: &[u8], fault: Fault<'_>) -> Result<PathBuf, String> {
        let not_asked = |cause: &String| format!("debuginfod is not asked: {cause}");
        let config = self.config.as_ref().map_err(not_asked)?;
        let hex = HexId::new(id).map_err(|cause| not_asked(&cause))?;
        let _turn = lock(&self.turns[usize::from(id[0])]);
        let entry = Entry::new(&config.cache, &hex);
        let path = entry.path.display();
        match entry.state() {
            State::RecentMiss => {
                return Err(format!(
                    "no debuginfod server had it a short while ago, as {path} records"
                ));
            }
            State::File => match fault(&entry.path) {
                None => {
                    log(config, &hex, format_args!("found at {path}"));
                    return Ok(entry.path);
                }
                // Other clients store whatever a server sends.
                Some(fault) => log(config, &hex, format_args!("{path} {fault}")),
            },
            State::Unknown => {}
        }
        let agent = lock(&self.agent)
            .get_or_insert_with(|| download::agent(config))
            .clone();
        let request = Request {
            agent,
            config,
            id: &hex,
            entry: &entry,
        };
        let Err(failures) = self.ask_all(&request, fault) else {
            log(config, &hex, format_args!("saved as {path}"));
            return Ok(entry.path);
        };
        if failures.is_empty() {
            return Err("DEBUGINFOD_URLS names no server".to_owned());
        }
        if failures
            .iter()
            .all(|failure| matches!(failure, Failure::Miss))
        {
            // Without the record, the servers are only asked again sooner.
            _ = entry.record_miss();
        }
        let clauses = config
            .servers
            .iter()
            .zip(&failures)
            .map(|(server, failure)| {
                format!(
                    "the debuginfod server {} {}",
                    server.name(),
                    failure.clause()
                )
            });
        Err(Vec::from_iter(clauses).join("; "))
    }
}

impl Client {
    pub fn new(config: Result<Config, String>) -> Self {
        Self {
            config,
            agent: Mutex::default(),
            unreachable: Mutex::default(),
            turns: [const { Mutex::new(()) }; 256],
        }
    }

    /// Asks every server before it asks any again. The error has each server's last failure.
    fn ask_all(&self, request: &Request<'_>, fault: Fault<'_>) -> Result<(), Vec<Failure>> {
        let Config {
            servers,
            retry_limit,
            ..
        } = request.config;
        let mut failures = vec![Failure::Miss; servers.len()];
        lock(&self.unreachable).retain(|_, (since, _)| since.elapsed() < REST);
        let mut waiting = Vec::from_iter(0..servers.len());
        for _ in 0..=*retry_limit {
            for index in std::mem::take(&mut waiting) {
                if let Some((_, failure)) = lock(&self.unreachable).get(&index) {
                    failures[index] = failure.clone();
                    continue;
                }
                let Err(failure) = ask(request, &servers[index], fault) else {
                    // A server that is down must not delay each file that a later one has.
                    failures[index] = Failure::Miss;
                    self.rest_unreachable(&failures);
                    return Ok(());
                };
                let name = servers[index].name();
                log(
                    request.config,
                    request.id,
                    format_args!("{name} {}", failure.clause()),
                );
                if matches!(failure, Failure::Unreachable(_) | Failure::Broken(_)) {
                    waiting.push(index);
                }
                failures[index] = failure;
            }
            if waiting.is_empty() {
                break;
            }
        }
        self.rest_unreachable(&failures);
        Err(failures)
    }

    /// Starts the rest of each server that was unreachable, unless it is resting already.
    fn rest_unreachable(&self, failures: &[Failure]) {
        let mut resting = lock(&self.unreachable);
        for (index, failure) in failures.iter().enumerate() {
            if let Failure::Unreachable(_) = failure {
                resting
                    .entry(index)
                    .or_insert_with(|| (Instant::now(), failure.clone()));
            }
        }
    }
}

/// Downloads the file from one server, and puts it in the cache if it has no fault.
fn ask(request: &Request<'_>, server: &Server, fault: Fault<'_>) -> Result<(), Failure> {
    if server.needs_signatures {
        let clause = "is not asked, since opdwarf cannot check the signatures of `ima:enforcing`";
        return Err(Failure::Final(clause.to_owned()));
    }
    log(
        request.config,
        request.id,
        format_args!("asking {}", server.name()),
    );
    let draft = request.send(server)?;
    if let Some(fault) = fault(draft.path()) {
        return Err(Failure::Final(format!("sent a file that {fault}")));
    }
    (request.entry.keep(draft)).map_err(|error| Failure::unsaved(request.entry, &error))
}

fn log(config: &Config, id: &HexId, message: fmt::Arguments<'_>) {
    if config.is_verbose {
        tell(format_args!("{}: {message}", id.as_str()));
    }
}

/// No panic can leave one of the client's values half changed, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
