//! What the source declares: a variable's name, and the variables of an abstract instance (§3.3.8).

use gimli::constants::*;
use opdwarf_dwarf::meaning::{DieKey, Entry, ScopeId};

use super::function::VariableKind;
use crate::context::Context;
use crate::parameters::holds_parameters;
use crate::tree::Node;

#[derive(Clone, Copy)]
pub struct DeclaredVariable<'c, 'a> {
    pub kind: VariableKind,
    /// None if the variable has no name, and for a local that the compiler made up.
    pub name: Option<&'a [u8]>,
    /// The last DIE of its chain of origins, which all its copies share.
    pub root: DieKey,
    /// The first DIE of that chain that has a location or a constant.
    pub described: Option<Entry<'c, 'a>>,
    /// A parameter that is no result, as Go marks them (§4.1).
    pub is_input: bool,
}

fn kind(tag: DwTag) -> Option<VariableKind> {
    match tag {
        DW_TAG_formal_parameter => Some(VariableKind::Parameter),
        DW_TAG_variable => Some(VariableKind::Local),
        _ => None,
    }
}

impl<'c, 'a> DeclaredVariable<'c, 'a> {
    /// The name of a parameter that is not a result.
    pub fn input_name(&self) -> Option<&'a [u8]> {
        if self.is_input { self.name } else { None }
    }

    /// None for another tag, and for a variable that is defined elsewhere.
    pub fn read(context: &'c Context<'_, 'a>, die: Entry<'c, 'a>) -> Option<Self> {
        let kind = kind(die.tag())?;
        let (mut root, mut name, mut described) = (die, None, None);
        let (mut is_artificial, mut is_result) = (false, false);
        for entry in context.with_origins(die) {
            root = entry;
            name = name.or_else(|| entry.string(DW_AT_name));
            let has_value = entry.has(DW_AT_location) || entry.has(DW_AT_const_value);
            described = described.or(has_value.then_some(entry));
            is_artificial |= entry.is_flagged(DW_AT_artificial);
            is_result |= entry.is_flagged(DW_AT_variable_parameter);
        }
        let is_elsewhere = die.is_flagged(DW_AT_declaration)
            || (root.is_flagged(DW_AT_declaration) && described.is_none());
        (!is_elsewhere).then(|| Self {
            kind,
            name: if kind == VariableKind::Local && is_artificial {
                None
            } else {
                name
            },
            root: root.die().key(),
            described,
            is_input: kind == VariableKind::Parameter && !is_result,
        })
    }
}

/// The function and the DIE index of each parameter and local of the unit. Sorted.
pub fn by_function(context: &Context<'_, '_>) -> Vec<(ScopeId, u32)> {
    let with_function = |die: Node<'_, '_>| {
        let function = context.scopes.function(die.scope()?)?;
        (die.tag() == DW_TAG_variable || holds_parameters(die.parent()?.tag()))
            .then_some((function, die.id))
    };
    let dies = (context.tree).with_abbreviation(|abbreviation| kind(abbreviation.tag).is_some());
    let mut found: Vec<_> = dies.filter_map(with_function).collect();
    found.sort_unstable();
    found
}

/// The variables of a function in any unit, each with whether a lexical block holds it.
pub fn variables<'c, 'a>(
    context: &'c Context<'_, 'a>,
    function: Entry<'c, 'a>,
) -> Vec<(DeclaredVariable<'c, 'a>, bool)> {
    let mut found = Vec::new();
    // For each open DIE whose variables are the function's: whether it is or lies in a block.
    let mut open: Vec<Option<bool>> = Vec::new();
    for die in function.die().entries_from() {
        if let Some(die) = die {
            if let Some(&Some(is_in_block)) = open.last() {
                found.extend(
                    DeclaredVariable::read(context, die).map(|variable| (variable, is_in_block)),
                );
            }
            let is_block = match (open.last(), die.tag()) {
                (None, _) => Some(false),
                (Some(outer), DW_TAG_lexical_block) => outer.and(Some(true)),
                (Some(&outer), DW_TAG_GNU_formal_parameter_pack) => outer,
                _ => None,
            };
            open.extend(die.abbreviation.has_children.then_some(is_block));
        } else {
            open.pop();
        }
        if open.is_empty() {
            break;
        }
    }
    found
}
