//! Tells which function an outlined part is the middle of (`spec/outlined-parts.md`).
#![allow(non_upper_case_globals)]

use gimli::{AttributeValue, DwAt};

use crate::die::{Die, DieKey, Entry, MAX_LINKS};
use crate::scopes::{ScopeId, Scopes};
use crate::unit::Unit;
use crate::units::Units;

pub const DW_AT_PART_outlined: DwAt = DwAt(0x3c75);

/// A value of another class is another vendor's.
pub(crate) fn mark(entry: &Entry<'_>) -> Option<bool> {
    match entry.attr_value(DW_AT_PART_outlined)? {
        AttributeValue::Flag(flag) => Some(flag),
        _ => None,
    }
}

/// Whether a scope is a marked copy directly inside its own function, and so no call (rule 4).
pub fn continues_caller<'a>(
    units: &Units<'a>,
    unit: &Unit<'a>,
    scopes: &Scopes<'a>,
    id: ScopeId,
) -> bool {
    let die = |id: ScopeId| unit.die(scopes.list[id].offset);
    let whole = |id: ScopeId| whole(units, scopes, die(id));
    scopes.list[id].caller().is_some_and(|caller| {
        die(id).declaration(units).is_outlined() && whole(id) == whole(caller)
    })
}

/// The DIE that stands for the whole function (rule 2).
fn whole<'u, 'a>(units: &'u Units<'a>, scopes: &Scopes<'a>, die: Die<'u, 'a>) -> Option<DieKey> {
    let unit = die.unit;
    let root = |die: Die<'u, 'a>| die.with_origins(units).last();
    let around = |(part, entry): &(Die<'u, 'a>, Entry<'a>)| {
        if mark(entry) != Some(true) || part.unit.root().key() != unit.root().key() {
            return None;
        }
        let list = &scopes.list;
        let id = list.binary_search_by_key(&part.offset, |scope| scope.offset);
        root(unit.die(list[scopes.function(list[id.ok()?].parent()?)?].offset))
    };
    let functions = std::iter::successors(root(die), around).take(MAX_LINKS);
    functions.last().map(|(die, _)| die.key())
}
