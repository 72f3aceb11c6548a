//! Finds the parts of one unit that the rules could not read.

use gimli::SectionId;
use gimli::constants::*;

use crate::context::Context;
use crate::gaps::{self, at, of_unit};
use crate::lists::{ListFlaw, Lists};

/// Records what the rules could not read of a unit.
pub fn record(context: &Context<'_, '_>) {
    let (units, unit, gaps) = (context.units, context.unit, &context.file.gaps);
    for damage in context
        .scopes
        .damage
        .iter()
        .take(1)
        .chain(&context.lines.damage)
    {
        gaps.add(gaps::of_damage(units, Some(unit.index), damage));
    }
    let unread = [of_lists(context), of_missing_strings(context)];
    unread.into_iter().flatten().for_each(|gap| gaps.add(gap));
    // Most rules need no addresses, but a tracer's rules judge nothing without them.
    if !context.options.tracers.is_empty()
        && let Some(gap) = gaps::of_missing_skeleton(units, unit)
    {
        gaps.add(gap);
    }
}

/// The gap of a unit's first range or location list that does not decode.
pub fn of_lists(context: &Context<'_, '_>) -> Option<String> {
    let lists = context.analysis::<Lists>();
    lists.lists.iter().find_map(|list| {
        let Some(ListFlaw::Unreadable(offset, cause)) = &list.flaw else {
            return None;
        };
        let why = format!("a {} cannot be read: {cause}", list.noun());
        let place = (list.section, *offset);
        Some(at(context.units, Some(context.unit.index), place, &why))
    })
}

/// The gap of a unit whose names are in `.debug_str`, if the file lacks that section.
pub fn of_missing_strings(context: &Context<'_, '_>) -> Option<String> {
    if !context.unit.section(SectionId::DebugStr).is_empty() {
        return None;
    }
    let is_in_section = |form: DwForm| {
        matches!(
            form,
            DW_FORM_strp
                | DW_FORM_strx
                | DW_FORM_strx1
                | DW_FORM_strx2
                | DW_FORM_strx3
                | DW_FORM_strx4
                | DW_FORM_GNU_str_index
        )
    };
    let mut needs_section = false;
    context
        .values()
        .each_value(|_, form| is_in_section(form), |_, _| needs_section = true);
    let why = "its names are in .debug_str, which is missing";
    needs_section.then(|| of_unit(context.units, context.unit, why))
}
