//! Which units can hold a place, found without keeping anything of the others.

use std::collections::HashMap;

use gimli::constants::*;
use gimli::{AttributeValue, DwAt};
use opdwarf_reader::internal::{Die, Unit, Units};
use wildmatch::WildMatch;

use crate::judge::string;

const NAMES: [DwAt; 3] = [DW_AT_name, DW_AT_linkage_name, DW_AT_MIPS_linkage_name];

/// A function's name, its linkage name, or a pattern for either.
pub struct Name<'n> {
    /// With any C++ or Rust scopes.
    whole: &'n str,
    last: &'n str,
    pattern: Option<WildMatch>,
}

impl<'n> Name<'n> {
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
            (NAMES.iter()).any(|&name| string(die, name).is_some_and(|it| self.is(it)))
        };
        let scopes = &self.whole[..self.whole.len() - self.last.len()];
        let is_inside = |name: String| name.contains(scopes);
        die.with_origins(units).any(has_it)
            && (scopes.is_empty() || die.declaration(units).name().is_some_and(is_inside))
    }

    /// Whether a subprogram of the unit has this name, or a copy in it has such an origin elsewhere.
    pub fn is_in<'a>(&self, units: &Units<'a>, unit: &Unit<'a>) -> gimli::Result<bool> {
        let mut dies = unit.raw.entries_raw(None)?;
        let mut foreign = HashMap::new();
        while !dies.is_empty() {
            let offset = dies.next_offset();
            let Some(abbreviation) = dies.read_abbreviation()? else {
                continue;
            };
            let specs = abbreviation.attributes();
            let is_telling = |spec: &gimli::AttributeSpecification| match spec.name() {
                DW_AT_abstract_origin | DW_AT_specification => spec.form() != DW_FORM_ref4,
                name => NAMES.contains(&name),
            };
            let last = match abbreviation.tag() {
                DW_TAG_subprogram | DW_TAG_inlined_subroutine => specs.iter().rposition(is_telling),
                _ => None,
            };
            let (read, skipped) = specs.split_at(last.map_or(0, |last| last + 1));
            for spec in read {
                let attribute = dies.read_attribute(*spec)?;
                let is_match = match attribute.raw_value() {
                    _ if !is_telling(spec) => false,
                    value @ (AttributeValue::DebugInfoRef(at)
                    | AttributeValue::DebugInfoRefSup(at)) => {
                        let origin = || unit.die(offset).follow(units, value);
                        *(foreign.entry((attribute.form(), at)))
                            .or_insert_with(|| origin().is_some_and(|it| self.is_of(units, it)))
                    }
                    value => {
                        (unit.dwarf.attr_string(&unit.raw, value)).is_ok_and(|it| self.is(&it))
                    }
                };
                if is_match {
                    return Ok(true);
                }
            }
            dies.skip_attributes(skipped)?;
        }
        Ok(false)
    }
}

/// Whether a path is the one that was typed: one ends with the other, from after a `/`.
pub fn is_file(path: &str, typed: &str) -> bool {
    let plain = |path: &'_ str| -> Vec<String> {
        let parts = path.split(['/', '\\']);
        let parts = parts.filter(|it| !matches!(*it, "" | "." | ".."));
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
    let Ok(Some(header)) = unit.line_header() else {
        return Vec::new();
    };
    let (owner, last) = (
        unit.skeleton().unwrap_or(unit),
        typed.rsplit(['/', '\\']).next(),
    );
    let may_be = |&number: &u64| {
        let name = header.raw.file(number).map(gimli::FileEntry::path_name);
        let name = name.and_then(|name| owner.dwarf.attr_string(&owner.raw, name).ok());
        name.is_some_and(|name| name.ends_with(last.unwrap_or_default().as_bytes()))
    };
    (0..=header.raw.file_names().len() as u64)
        .filter(may_be)
        .filter(|&number| unit.path(number).is_some_and(|path| is_file(&path, typed)))
        .collect()
}
