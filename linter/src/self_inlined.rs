//! Finds inlined instances that look like calls of a function, but are only a part of its body. GCC
//! makes these when it splits a function (`-fpartial-inlining`) and inlines the part back.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use opdwarf_dwarf::meaning::{DieKey, Scope, ScopeId, ScopeKind};

use crate::context::{Context, UnitAnalysis};
use crate::follow::is_local_reference;

/// Maps each instance that is inlined into its own function to the function instance around it.
pub struct SelfInlined(pub BTreeMap<ScopeId, ScopeId>);

impl UnitAnalysis for SelfInlined {
    fn new(context: &Context<'_, '_>) -> Self {
        Self(find(context))
    }
}

fn find(context: &Context<'_, '_>) -> BTreeMap<ScopeId, ScopeId> {
    let functions = functions_by_scope(context);
    let function = |id: ScopeId| functions[id];
    let with_caller = |(id, scope): (ScopeId, &Scope<'_>)| {
        let caller = scope.caller()?;
        let is_own_copy = scope.kind == ScopeKind::Inlined && function(id) == function(caller);
        is_own_copy.then(|| Some((id, self_caller(context, id, caller)?)))?
    };
    let mut copies: BTreeMap<_, _> = context.live_scopes().filter_map(with_caller).collect();
    if copies.is_empty() {
        return copies;
    }
    // A function that one macro defines has a single source position, so its real recursive calls are
    // at its declaration too. A split part is never inlined into itself, so nested instances show
    // recursion.
    let nested = copies.values().filter(|caller| copies.contains_key(caller));
    let recursive: HashSet<_> = nested.map(|&caller| function(caller)).collect();
    let may_have_parts = may_have_parts(context);
    copies.retain(|&id, _| {
        let is_a_call = context.tree.of_scope(id).has(gimli::DW_AT_call_line)
            && (!may_have_parts || recursive.contains(&function(id)));
        !is_a_call
    });
    copies
}

/// For each scope, the last DIE of its chain of origins, which all copies of one function share.
fn functions_by_scope(context: &Context<'_, '_>) -> Vec<DieKey> {
    let (values, unit) = (context.values(), context.unit);
    let mut functions = Vec::from_iter(
        context
            .scopes
            .list
            .iter()
            .map(|scope| unit.die(scope.offset).key()),
    );
    let columns = values.columns(|name, _| {
        matches!(
            name,
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification
        )
    });
    let is_function = |tag| {
        matches!(
            tag,
            gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine
        )
    };
    // A unit has many copies with one origin.
    let mut by_origin = HashMap::default();
    for column in columns.filter(|column| is_function(column.tag)) {
        let is_local_origin = column.name == gimli::DW_AT_abstract_origin
            && is_local_reference(column.form)
            && values.abbreviation(column).repeated().is_none();
        values.each_number(column, |id, origin| {
            let die = context.tree.node(id);
            let last_origin = || {
                die.die()
                    .with_origins(context.units)
                    .last()
                    .map_or(die.die(), |(last, _)| last)
                    .key()
            };
            if let Some(scope) = die.scope() {
                functions[scope] = match column.name {
                    _ if is_local_origin && values.is_without_origin(origin) => {
                        unit.die(gimli::UnitOffset(origin as usize)).key()
                    }
                    gimli::DW_AT_abstract_origin => *by_origin
                        .entry((column.form, origin))
                        .or_insert_with(last_origin),
                    _ => last_origin(),
                };
            }
        });
    }
    functions
}

/// False where `DW_AT_producer` shows that the compiler splits no function and inlines it back.
fn may_have_parts(context: &Context<'_, '_>) -> bool {
    let root = context.tree.root();
    let producer = root.and_then(|root| root.string(gimli::DW_AT_producer));
    let producer = String::from_utf8_lossy(producer.unwrap_or_default());
    let last_choice = producer
        .split(' ')
        .rfind(|word| matches!(*word, "-fpartial-inlining" | "-fno-partial-inlining"));
    // With link-time optimisation, the options are the link's and not those of each function.
    let is_turned_off =
        last_choice == Some("-fno-partial-inlining") && !producer.starts_with("GNU GIMPLE");
    let is_llvm = producer.contains("clang") && !producer.starts_with("GNU");
    !is_turned_off && !is_llvm
}

/// Returns `caller` if the instance `id` is of the same function, and has either no call position or
/// that of the function's declaration.
fn self_caller(context: &Context<'_, '_>, id: ScopeId, caller: ScopeId) -> Option<ScopeId> {
    let callee = context.declaration(id);
    if callee.is_outlined() || !callee.is_same_function(&context.declaration(caller)) {
        return None;
    }
    // Without `DW_AT_call_line`, nothing marks the instance as a call. Line 0 is different: it marks a
    // call whose position was lost.
    if !context.tree.of_scope(id).has(gimli::DW_AT_call_line) {
        return Some(caller);
    }
    let (call, declared) = (context.die(id).call_position(), callee.position());
    // In a recursive function that is written on one line, only the column tells the call from the
    // declaration.
    let is_same_column = call.column == declared.column || call.column == 0 || declared.column == 0;
    let is_same_file = call.file == declared.file || call.file.is_none() || declared.file.is_none();
    (call.line != 0 && call.line == declared.line && is_same_column && is_same_file)
        .then_some(caller)
}
