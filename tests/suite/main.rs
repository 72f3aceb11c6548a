//! End-to-end tests. Those in `peers` need other projects' tools, and are ignored by default.

mod companions;
mod configuration;
mod conformance;
mod damage;
mod dies;
mod docs;
mod dump;
mod dwgen;
mod dwlint;
mod inline_chain;
mod inputs;
mod lookup;
mod outlined;
mod peers;
mod program;
mod proposals;
mod relocations;
mod reports;
mod round_trip;
mod rule_fixtures;
mod rules;
mod support;
mod views;
