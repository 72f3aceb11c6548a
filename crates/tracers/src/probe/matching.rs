//! Matches a probe's function and file names against a unit, without building the unit's scopes.

use std::collections::HashMap;

use gimli::DwAt;
use gimli::constants::*;
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{Die, Unit, Units};
use opdwarf_dwarf::tables::value::Reference;
use wildmatch::WildMatch;

use crate::attributes::string;

const NAMES: [DwAt; 3] = [DW_AT_name, DW_AT_linkage_name, DW_AT_MIPS_linkage_name];

/// A function's name, its linkage name, or a pattern for either.
pub struct FunctionName<'n> {
    /// The name as it was typed, with any C++ or Rust scopes.
    whole: &'n str,
    last: &'n str,
    pattern: Option<WildMatch>,
}

impl<'n> FunctionName<'n> {
    pub fn new(whole: &'n str) -> Self {
        let last = whole.rsplit("::").next().unwrap_or(whole);
        Self {
            whole,
            last,
            pattern: last.contains(['*', '?']).then(|| WildMatch::new(last)),
        }
    }

    pub fn is_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    fn is(&self, name: &[u8]) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.matches(&String::from_utf8_lossy(name)),
            None => name == self.last.as_bytes(),
        }
    }

    pub fn is_of<'u, 'a>(&self, units: &'u Units<'a>, die: Die<'u, 'a>) -> bool {
        let has_it = |(die, _): (Die<'_, '_>, _)| {
            (NAMES.iter()).any(|&name| string(die, name).is_some_and(|own| self.is(own)))
        };
        let scopes = &self.whole[..self.whole.len() - self.last.len()];
        let is_inside = |name: String| name.contains(scopes);
        die.with_origins(units).any(has_it)
            && (scopes.is_empty() || die.declaration(units).name().is_some_and(is_inside))
    }

    /// Whether a subprogram of the unit has this name, or a copy in it has such an origin elsewhere.
    pub fn is_in<'a>(&self, units: &Units<'a>, unit: &Unit<'a>) -> Result<bool, Damage> {
        let (mut entries, mut foreign) = (unit.entries(), HashMap::new());
        let functions = entries.by_ref().flatten();
        for function in functions
            .filter(|die| matches!(die.tag(), DW_TAG_subprogram | DW_TAG_inlined_subroutine))
        {
            let has_name = NAMES
                .iter()
                .any(|&name| function.string(name).is_some_and(|own| self.is(own)));
            let has_foreign_origin = [DW_AT_abstract_origin, DW_AT_specification]
                .into_iter()
                .any(
                    |name| match function.value(name).and_then(|value| value.reference()) {
                        Some(
                            reference @ (Reference::InSection(_) | Reference::InSupplementary(_)),
                        ) => {
                            let is_match = || {
                                unit.follow(units, reference)
                                    .is_some_and(|origin| self.is_of(units, origin))
                            };
                            *foreign.entry(reference).or_insert_with(is_match)
                        }
                        _ => false,
                    },
                );
            if has_name || has_foreign_origin {
                return Ok(true);
            }
        }
        entries.damage().map_or(Ok(false), Err)
    }
}

/// Whether a path is the one that was typed: one ends with the other, from after a `/`.
pub fn is_file(path: &str, typed: &str) -> bool {
    let plain = |path: &'_ str| -> Vec<String> {
        let parts = path.split(['/', '\\']);
        let parts = parts.filter(|part| !matches!(*part, "" | "." | ".."));
        parts.map(str::to_owned).collect()
    };
    // Most of a kernel's million paths end otherwise.
    if path.rsplit(['/', '\\']).next() != typed.rsplit(['/', '\\']).next() {
        return false;
    }
    let (path, typed) = (plain(path), plain(typed));
    path.ends_with(&typed) || typed.ends_with(&path)
}

/// The numbers that the unit's line table gives that file.
pub fn file_numbers(unit: &Unit<'_>, typed: &str) -> Vec<u64> {
    let last = typed.rsplit(['/', '\\']).next().unwrap_or_default();
    let may_be = |&number: &u64| {
        unit.file_name(number)
            .is_some_and(|name| name.ends_with(last.as_bytes()))
    };
    (unit.file_indexes().unwrap_or_default())
        .filter(may_be)
        .filter(|&number| unit.path(number).is_some_and(|path| is_file(&path, typed)))
        .collect()
}
