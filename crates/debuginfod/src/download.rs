//! One request to one server, within the limits on time and size.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use opdwarf_text::Escaped;
use tempfile::NamedTempFile;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, Timeout};

use crate::cache::{Entry, HexId};
use crate::config::{Config, Server};

/// A server must send this many bytes, or the whole file, within `DEBUGINFOD_TIMEOUT`.
const FIRST_BYTES: u64 = 100 << 10;

/// Why a server gave no file. The text is a clause that follows the server's name.
#[derive(Clone)]
pub enum Failure {
    /// The server says that it has no such file.
    Miss,
    /// Asking again would end in the same way.
    Final(String),
    /// The reply was an error or broke off, and the next may not.
    Broken(String),
    /// No reply came, which would be so for any other file too.
    Unreachable(String),
}

impl Failure {
    pub fn clause(&self) -> &str {
        match self {
            Self::Miss => "does not have it",
            Self::Final(clause) | Self::Broken(clause) | Self::Unreachable(clause) => clause,
        }
    }

    pub fn unsaved(entry: &Entry<'_>, error: &io::Error) -> Self {
        Self::Final(format!(
            "has it, but {} cannot be written: {error}",
            entry.path.display()
        ))
    }

    fn too_large() -> Self {
        Self::Final("has a file larger than DEBUGINFOD_MAXSIZE".to_owned())
    }

    fn too_slow() -> Self {
        Self::Broken("was too slow for DEBUGINFOD_TIMEOUT".to_owned())
    }

    fn of_request(error: ureq::Error) -> Self {
        match error {
            ureq::Error::StatusCode(404) => Self::Miss,
            // This is the server's answer to `X-DEBUGINFOD-MAXSIZE`.
            ureq::Error::StatusCode(406) => Self::too_large(),
            ureq::Error::StatusCode(code) => Self::Broken(format!("gave HTTP status {code}")),
            ureq::Error::Timeout(Timeout::Global) => Self::of_body(error),
            ureq::Error::Timeout(_) => {
                Self::Unreachable("did not reply within DEBUGINFOD_TIMEOUT".to_owned())
            }
            error => Self::Unreachable(format!("cannot be reached: {error}")),
        }
    }

    fn of_body(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(Timeout::Global) => {
                Self::Final("did not finish within DEBUGINFOD_MAXTIME".to_owned())
            }
            ureq::Error::Timeout(_) => Self::too_slow(),
            error => Self::Broken(format!("broke off its reply: {error}")),
        }
    }
}

/// Writes a line to standard error. A failure to do so must not stop a download.
pub fn tell(message: impl Display) {
    _ = writeln!(io::stderr(), "debuginfod: {}", Escaped(message));
}

/// An HTTP client that trusts the system's certificates, and takes its proxy from the environment.
pub fn agent(config: &Config) -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots
        .iter()
        .map(|der| Certificate::from_der(der).to_owned());
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("opdwarf/", env!("CARGO_PKG_VERSION")))
        .timeout_global(config.max_time)
        .timeout_resolve(config.timeout)
        .timeout_connect(config.timeout)
        .timeout_recv_response(config.timeout)
        .timeout_per_read(config.timeout)
        .timeout_per_write(config.timeout)
        .build()
        .new_agent()
}

/// A request for one build id's file, which can be put to any server.
pub struct Request<'r> {
    pub agent: Agent,
    pub config: &'r Config,
    pub id: &'r HexId,
    pub entry: &'r Entry<'r>,
}

impl Request<'_> {
    /// Downloads the file into a draft of the cache's entry. Its contents are not checked.
    pub fn send(&self, server: &Server) -> Result<NamedTempFile, Failure> {
        let url = format!("{}/buildid/{}/debuginfo", server.url, self.id.as_str());
        let mut request = self.agent.get(url);
        for (name, value) in &self.config.headers {
            request = request.header(name, value);
        }
        if let Some(size) = self.config.max_size {
            request = request.header("X-DEBUGINFOD-MAXSIZE", size);
        }
        let start = Instant::now();
        let response = request.call().map_err(Failure::of_request)?;
        let stated = response.headers().get("X-DEBUGINFOD-SIZE");
        let stated = stated.and_then(|size| size.to_str().ok()?.parse().ok());
        let size = response.body().content_length().or(stated);
        self.check_size(size.unwrap_or(0))?;
        self.save(server, response.into_body(), size, start)
    }

    fn check_size(&self, size: u64) -> Result<(), Failure> {
        match self.config.max_size {
            Some(limit) if size > limit => Err(Failure::too_large()),
            _ => Ok(()),
        }
    }

    fn save(
        &self,
        server: &Server,
        body: Body,
        size: Option<u64>,
        start: Instant,
    ) -> Result<NamedTempFile, Failure> {
        let unsaved = |error| Failure::unsaved(self.entry, &error);
        let mut draft = self.entry.draft().map_err(unsaved)?;
        let (mut body, mut buffer) = (body.into_reader(), vec![0; 64 << 10]);
        let (mut received, mut last_shown) = (0, Instant::now());
        loop {
            let count = match body.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map_err(|error| Failure::of_body(error.into()))?,
            };
            received += count as u64;
            self.check_size(received)?;
            draft.write_all(&buffer[..count]).map_err(unsaved)?;
            let is_due = count == 0 || last_shown.elapsed() >= Duration::from_secs(1);
            if self.config.shows_progress && is_due {
                let total = size.map_or(String::new(), |size| format!(" of {size}"));
                let (id, server) = (self.id.as_str(), server.name());
                tell(format_args!("{id}: {received}{total} bytes from {server}"));
                last_shown = Instant::now();
            }
            if count == 0 {
                break;
            }
            let is_late = self
                .config
                .timeout
                .is_some_and(|limit| start.elapsed() > limit);
            if is_late && received < FIRST_BYTES.min(size.unwrap_or(u64::MAX)) {
                return Err(Failure::too_slow());
            }
        }
        match size {
            Some(size) if received < size => Err(Failure::Broken(format!(
                "broke off its reply after {received} of {size} bytes"
            ))),
            _ => Ok(draft),
        }
    }
}
