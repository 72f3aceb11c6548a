//! The places where a companion file was looked for, and what was at each.

use std::fmt;
use std::path::PathBuf;

/// Why one candidate for a companion file was not used.
#[derive(Clone, Debug)]
pub(super) enum Rejection {
    Absent,
    Unreadable(String),
    /// The file belongs to another build.
    Mismatch(String),
    /// Why the fetcher has no such file. This candidate has no path.
    NotFetched(String),
}

/// Why a companion file was not read. It displays as the paths that were tried, with what was at each.
#[derive(Clone, Debug)]
pub struct Unread(pub(super) Vec<(PathBuf, Rejection)>);

impl Unread {
    /// Whether a file was found, but is not the one asked for.
    pub fn is_mismatch(&self) -> bool {
        (self.0.iter()).any(|(_, rejection)| matches!(rejection, Rejection::Mismatch(_)))
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.0
            .iter()
            .all(|(_, rejection)| matches!(rejection, Rejection::Absent | Rejection::NotFetched(_)))
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut clauses, mut absent, mut not_fetched) = (Vec::new(), Vec::new(), None);
        for (path, rejection) in &self.0 {
            let path = path.display();
            match rejection {
                Rejection::Absent => absent.push(path.to_string()),
                Rejection::Unreadable(cause) => clauses.push(format!("{path}: {cause}")),
                Rejection::Mismatch(how) => clauses.push(format!("{path} {how}")),
                Rejection::NotFetched(why) => not_fetched = Some(why.clone()),
            }
        }
        if !absent.is_empty() {
            clauses.push(format!("there is no {}", absent.join(" or ")));
        } else if clauses.is_empty() {
            clauses.push("there is no directory to look in".to_owned());
        }
        clauses.extend(not_fetched);
        f.write_str(&clauses.join("; "))
    }
}
