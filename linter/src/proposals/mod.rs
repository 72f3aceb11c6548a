//! What the `proposal-` rules know about a whole file. Without a proposal, none of this runs.

mod dies;
pub mod expressions;
pub mod in_force;
mod location_lists;
pub mod uses;

use opdwarf_reader::internal::Units;
use opdwarf_vocabulary::Vocabulary;

use crate::die_starts::DieStarts;
use location_lists::LocationLists;

pub struct Proposals<'p, 'a> {
    pub vocabulary: &'p Vocabulary,
    die_starts: DieStarts<'p, 'a>,
    lists: LocationLists,
}

impl<'p, 'a> Proposals<'p, 'a> {
    pub fn new(units: &'p Units<'a>, vocabulary: &'p Vocabulary) -> Self {
        Self {
            vocabulary,
            die_starts: DieStarts::new(units),
            lists: LocationLists::new(units, vocabulary),
        }
    }
}
