//! Tells which function an outlined part is the middle of (`spec/outlined-parts.md`).

use opdwarf_codes::DW_AT_PART_outlined;

use super::die::{Die, DieKey, Entry};
use super::origins::MAX_LINKS;
use super::scopes::{ScopeId, Scopes};
use super::unit::Unit;
use super::units::Units;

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
    let around = |(part, entry): &(Die<'u, 'a>, Entry<'u, 'a>)| {
        if !entry.is_flagged(DW_AT_PART_outlined) || part.unit.root().key() != unit.root().key() {
            return None;
        }
        let list = &scopes.list;
        let id = list.binary_search_by_key(&part.offset, |scope| scope.offset);
        root(unit.die(list[scopes.function(list[id.ok()?].parent()?)?].offset))
    };
    let functions = std::iter::successors(root(die), around).take(MAX_LINKS);
    functions.last().map(|(die, _)| die.key())
}
