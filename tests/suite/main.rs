//! End-to-end tests. Those in `peers` need other projects' tools, and are ignored by default.

mod conformance;
mod damage;
mod dies;
mod docs;
mod dump;
mod dwgen;
mod dwlint;
mod inline_chain;
mod lookup;
mod outlined;
mod peers;
mod program;
mod proposals;
mod round_trip;
mod rules;
mod support;
mod views;
