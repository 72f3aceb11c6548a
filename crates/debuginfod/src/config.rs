//! The environment variables of debuginfod-client-config(7).

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ureq::http::{HeaderName, HeaderValue};

/// One entry of `DEBUGINFOD_URLS`.
pub struct Server {
    /// The prefix of each request's URL, with no `/` at its end.
    pub url: String,
    /// Whether `ima:enforcing` comes before the entry, so that only signed files may be taken from it.
    pub needs_signatures: bool,
}

impl Server {
    fn list(urls: &str) -> Vec<Self> {
        let (mut servers, mut needs_signatures) = (Vec::<Self>::new(), false);
        for word in urls.split_whitespace() {
            if let Some(policy) = word.strip_prefix("ima:") {
                needs_signatures = policy == "enforcing";
                continue;
            }
            // libcurl, which elfutils uses, assumes HTTP too.
            let scheme = if word.contains("://") { "" } else { "http://" };
            let url = format!("{scheme}{}", word.trim_end_matches('/'));
            if servers.iter().all(|server| server.url != url) {
                servers.push(Self {
                    url,
                    needs_signatures,
                });
            }
        }
        servers
    }

    /// The URL for a message, without any user name and password.
    pub fn name(&self) -> String {
        match (self.url.split_once("://"), self.url.rsplit_once('@')) {
            (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}"),
            _ => self.url.clone(),
        }
    }
}

/// The values of the variables. A limit is None where there is none.
pub struct Config {
    pub servers: Vec<Server>,
    pub cache: PathBuf,
    pub timeout: Option<Duration>,
    pub max_time: Option<Duration>,
    pub max_size: Option<u64>,
    pub retry_limit: u64,
    pub headers: Vec<(HeaderName, HeaderValue)>,
    pub shows_progress: bool,
    pub is_verbose: bool,
}

impl Config {
    /// Reads every variable but `DEBUGINFOD_URLS`, whose value is given. The error names the one that is wrong.
    pub fn read(urls: &str) -> Result<Self, String> {
        // A longer time could overflow the clock when it is added to the present.
        let seconds = |count: u64| Duration::from_secs(count.min(u32::MAX.into()));
        let headers = path("DEBUGINFOD_HEADERS_FILE").map(|file| {
            headers(&file)
                .map_err(|cause| format!("DEBUGINFOD_HEADERS_FILE {}: {cause}", file.display()))
        });
        Ok(Self {
            servers: Server::list(urls),
            cache: cache().ok_or("there is no home directory; set DEBUGINFOD_CACHE_PATH")?,
            timeout: positive("DEBUGINFOD_TIMEOUT", 90)?.map(seconds),
            max_time: positive("DEBUGINFOD_MAXTIME", 0)?.map(seconds),
            max_size: positive("DEBUGINFOD_MAXSIZE", 0)?,
            retry_limit: positive("DEBUGINFOD_RETRY_LIMIT", 2)?.unwrap_or(0),
            headers: headers.transpose()?.unwrap_or_default(),
            shows_progress: env::var_os("DEBUGINFOD_PROGRESS").is_some(),
            is_verbose: env::var_os("DEBUGINFOD_VERBOSE").is_some(),
        })
    }
}

/// A variable's number, or None if that is zero or negative.
fn positive(name: &str, default: i64) -> Result<Option<u64>, String> {
    let text = env::var_os(name).unwrap_or_default();
    let number = match text.to_string_lossy().trim() {
        "" => default,
        text => (text.parse()).map_err(|_| format!("{name} is `{text}`, not a whole number"))?,
    };
    Ok(u64::try_from(number).ok().filter(|&number| number > 0))
}

fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(Into::into)
}

/// The cache's directory, chosen in the order that elfutils uses.
fn cache() -> Option<PathBuf> {
    let home = env::home_dir();
    let deprecated = home
        .as_ref()
        .map(|home| home.join(".debuginfod_client_cache"));
    let caches = path("XDG_CACHE_HOME").or(home.map(|home| home.join(".cache")));
    path("DEBUGINFOD_CACHE_PATH")
        .or(deprecated.filter(|directory| directory.exists()))
        .or(caches.map(|caches| caches.join("debuginfod_client")))
}

/// The file's lines as headers. An error does not quote its line, which may hold a secret.
fn headers(file: &Path) -> Result<Vec<(HeaderName, HeaderValue)>, String> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let parse = |line: &str| {
        let (name, value) = line.split_once(':')?;
        Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
    };
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    (lines.filter(|(line, _)| !line.trim().is_empty()))
        .map(|(line, number)| parse(line).ok_or(format!("line {number} is not `Name: value`")))
        .collect()
}
