//! Checks against tools that we did not write. `.ci/run` installs them and runs these.

mod compilers;
mod dump;
mod fixtures;
mod linkers;
mod readers;
mod views;
