//! Checks against tools that we did not write. `.ci/run` installs them and runs these.

mod companions;
mod compilers;
mod dump;
mod fixtures;
mod indexes;
mod linkers;
mod readers;
mod relocations;
mod reports;
mod views;
