//! What a build has lost against an earlier one: pairs their files, and lists the regressions.

mod files;
mod report;

pub use files::{FilePairs, pair_files};
pub use report::{Limits, Regression, RegressionKind, Summary, regressions, site_name};
