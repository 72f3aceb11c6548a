//! Which functions a file defines, so that a name which is misspelt can be told from a function
//! that has no finding.

use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_dwarf::meaning::Units;
use rayon::prelude::*;

use crate::parts;
use crate::tree::Tree;

/// Whether a function that is defined or inlined in the file or its split files has a wanted name.
pub fn any(program: &Units<'_>, is_wanted: &(impl Fn(&str) -> bool + Sync)) -> bool {
    let parts = (0..parts::count(program)).into_par_iter();
    parts
        .filter_map(|part| parts::get(program, part))
        .any(|units| {
            let indexes = (0..units.count()).into_par_iter();
            indexes.any(|index| any_in_unit(units, index, is_wanted))
        })
}

fn any_in_unit(units: &Units<'_>, index: usize, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Ok(unit) = units.open(index) else {
        return false;
    };
    let tree = Tree::parse(&unit);
    let subprograms = tree.with_tag(DW_TAG_subprogram);
    let definitions = subprograms.filter(|die| !die.is_flagged(DW_AT_declaration));
    // An abstract instance may be in a supplementary file, so names are found through the inlined
    // instances. One instance for each origin is enough.
    let mut origins = HashSet::new();
    let copies = tree.with_tag(DW_TAG_inlined_subroutine).filter(|die| {
        let origin = die.value(DW_AT_abstract_origin);
        origin.is_none_or(|origin| origins.insert((origin.form, origin.number)))
    });
    let mut names = definitions
        .chain(copies)
        .filter_map(|die| die.die().declaration(units).name());
    names.any(|name| is_wanted(&name))
}
