//! A scope's view masks, and the scope whose views it takes (`spec/view-masks.md`).

use opdwarf_codes::DW_AT_VIEW_masks;

use super::masks::Masks;
use super::scopes::{ScopeId, ScopeKind, Scopes};
use super::unit::Unit;

/// A scope's view masks. They are read from the DIE when needed, so units without them pay nothing.
pub fn view_masks<'a>(unit: &Unit<'a>, scopes: &Scopes<'a>, id: ScopeId) -> Masks<'a> {
    let scope = &scopes.list[id];
    if !unit.has_view_masks() || scope.kind == ScopeKind::Subprogram {
        return Masks::Absent;
    }
    let masks = unit.die(scope.offset).value(DW_AT_VIEW_masks);
    masks.map_or(Masks::Absent, |masks| {
        Masks::parse(masks, scope.entries().len())
    })
}

/// Each scope's parent in the sense of rule 4: the nearest ancestor that takes part in ownership.
pub fn view_parents(unit: &Unit<'_>, scopes: &Scopes<'_>) -> Vec<Option<ScopeId>> {
    let mut parents: Vec<Option<ScopeId>> = Vec::with_capacity(scopes.list.len());
    for scope in &scopes.list {
        let parent = scope.enclosing().and_then(|id| {
            let outer = &scopes.list[id];
            let takes_views =
                outer.takes_slots || (unit.has_view_masks() && !outer.entries().is_empty());
            if takes_views { Some(id) } else { parents[id] }
        });
        parents.push(parent);
    }
    parents
}
