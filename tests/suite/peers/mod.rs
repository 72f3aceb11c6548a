//! Checks against tools that we did not write. `.ci/run` installs them and runs these.

mod access;
mod annotate;
mod calls;
mod companions;
mod compilers;
mod containers;
mod debug_trees;
mod debuginfod;
mod demangling;
mod drop_in;
mod dump;
mod fixtures;
mod frames;
mod import;
mod indexes;
mod lines;
mod linkers;
mod oops;
mod probe;
mod profile;
mod readers;
mod relocations;
mod reports;
mod stats;
mod vars;
mod views;
