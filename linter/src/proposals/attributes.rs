//! Visits the values of the attributes that proposals declare.

use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::DeclaredAttribute;

use crate::context::Context;
use crate::tree::Node;

/// Calls `visit` with each value of a declared attribute that is in force in the unit, and that is wanted.
pub fn each_value<'c, 'a>(
    context: &'c Context<'_, 'a>,
    is_wanted: impl Fn(&DeclaredAttribute) -> bool,
    mut visit: impl FnMut(Node<'c, 'a>, Value<'a>, &'c DeclaredAttribute),
) {
    let declared = &context.file.vocabulary.declared().attributes;
    if !declared.values().any(&is_wanted) {
        return;
    }
    context.values().each_value(
        |name, _| declared.get(&name.0).is_some_and(&is_wanted) && context.names.is_in_force(name),
        |die, value| visit(die, value, &declared[&value.name.0]),
    );
}

/// A declared attribute as the subject of a sentence.
pub fn describe(
    context: &Context<'_, '_>,
    name: gimli::DwAt,
    declared: &DeclaredAttribute,
) -> String {
    format!(
        "{} of the proposal `{}`",
        context.names.attribute(name),
        declared.proposal
    )
}
