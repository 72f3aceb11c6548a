//! Fetches debug and supplementary files by build id from the servers that `DEBUGINFOD_URLS` names.
//!
//! The variables and the cache are those of elfutils' client (debuginfod-client-config(7)), so gdb,
//! `debuginfod-find` and this crate each find what the others have fetched.
//!
//! ```no_run
//! use opdwarf_dwarf::container::{DebugFile, OpenOptions}; // `opdwarf_reader` has both too
//!
//! let mut options = OpenOptions::default();
//! options.fetcher = opdwarf_debuginfod::from_environment();
//! let file = DebugFile::open_with("/usr/bin/ls", &options)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod cache;
mod client;
mod config;
mod download;

use std::sync::Arc;

use opdwarf_dwarf::container::Fetcher;

/// A client for `OpenOptions::fetcher`. None if `DEBUGINFOD_URLS` is unset or empty.
///
/// The variables are read now. No server is asked, and the cache is not touched, until a file is missing.
pub fn from_environment() -> Option<Arc<dyn Fetcher>> {
    let urls = std::env::var_os("DEBUGINFOD_URLS")?;
    let urls = urls.to_string_lossy();
    if urls.trim().is_empty() {
        return None;
    }
    Some(Arc::new(client::Client::new(config::Config::read(&urls))))
}
