//! Finds the copies that are the middle of a function, and pose as calls of it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use opdwarf_dwarf::meaning::{Scope, ScopeId, ScopeKind};

use crate::context::Context;

/// Each such copy, with the scope around it.
pub fn find(context: &Context<'_, '_>) -> BTreeMap<ScopeId, ScopeId> {
    // Copies with one origin are copies of one function, and a unit has many of each.
    let mut by_origin = HashMap::default();
    let mut function = |id: ScopeId| {
        let read = || context.declaration(id).function();
        let origin = context
            .tree
            .of_scope(id)
            .value(gimli::DW_AT_abstract_origin);
        match origin {
            Some(origin) => *by_origin
                .entry((origin.form, origin.number))
                .or_insert_with(read),
            None => read(),
        }
    };
    let with_caller = |(id, scope): (ScopeId, &Scope<'_>)| {
        let caller = scope
            .caller()
            .filter(|_| scope.kind == ScopeKind::Inlined)?;
        (function(id) == function(caller)).then(|| Some((id, self_caller(context, id, caller)?)))?
    };
    let mut copies: BTreeMap<_, _> = context.live_scopes().filter_map(with_caller).collect();
    // All of a function that one macro defines has one position, so its recursive calls are at its
    // declaration too. But a part is never inlined into itself, so nested copies show recursion.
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

fn self_caller(context: &Context<'_, '_>, id: ScopeId, caller: ScopeId) -> Option<ScopeId> {
    let callee = context.declaration(id);
    if callee.is_outlined() || !callee.is_same_function(&context.declaration(caller)) {
        return None;
    }
    // Nothing then marks it as a call. A line of 0 is a call whose place was lost.
    if !context.tree.of_scope(id).has(gimli::DW_AT_call_line) {
        return Some(caller);
    }
    let (call, declared) = (context.die(id).call_position(), callee.position());
    // Only the column tells a recursive function that is written on one line.
    let is_same_column = call.column == declared.column || call.column == 0 || declared.column == 0;
    let is_same_file = call.file == declared.file || call.file.is_none() || declared.file.is_none();
    (call.line != 0 && call.line == declared.line && is_same_column && is_same_file)
        .then_some(caller)
}
