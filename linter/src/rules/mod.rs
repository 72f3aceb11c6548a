//! A directory for each group, and a file for each rule, named for the fault.

use crate::check::RuleGroup;

pub mod abbreviations;
pub mod aranges;
pub mod code;
pub mod companions;
pub mod dies;
pub mod frames;
pub mod lines;
pub mod locations;
pub mod macros;
pub mod names;
pub mod proposals;
pub mod ranges;
pub mod references;
pub mod relocations;
pub mod strings;
pub mod symbols;
pub mod tables;
pub mod tracers;
pub mod types;
pub mod units;
pub mod views;
pub mod vliw;

pub static GROUPS: &[&RuleGroup] = &[
    &units::GROUP,
    &abbreviations::GROUP,
    &dies::GROUP,
    &references::GROUP,
    &types::GROUP,
    &ranges::GROUP,
    &symbols::GROUP,
    &lines::GROUP,
    &locations::GROUP,
    &strings::GROUP,
    &tables::GROUP,
    &aranges::GROUP,
    &names::GROUP,
    &frames::GROUP,
    &code::GROUP,
    &macros::GROUP,
    &companions::GROUP,
    &relocations::GROUP,
    &tracers::GROUP,
    &views::GROUP,
    &proposals::GROUP,
    &vliw::GROUP,
];
