//! Checks one function's copies and bundles.

use std::collections::BTreeMap;

use super::functions::Functions;
use super::{Limits, Placed};
use crate::mistake::Mistakes;
use crate::model::{self, Field, Name, Number};
use crate::program::{Bundle, Code, FunctionId, Inline, Op};

const IA64_BUNDLE_SIZE: u64 = 16;
const IA64_HELP: &str =
    "without op_index, readers take an IA-64 address's low four bits as the slot";

/// The result is whole only if no mistake is reported.
pub fn resolve<'m>(
    id: FunctionId,
    function: &'m model::Function,
    functions: &Functions<'_>,
    limits: Limits,
    placed: &mut Vec<Placed<'m>>,
    mistakes: &mut Mistakes,
) -> Option<Code> {
    let name = function.name.get().map_or("?", |name| &name.0);
    check_keys(name, function, mistakes);
    let ids = Ids::index(function.inlines.items(), mistakes);
    let inlines = resolve_inlines(id.unit, function.inlines.items(), &ids, functions, mistakes);

    let mut size: u64 = 0;
    let mut bundles = Vec::with_capacity(function.bundles.items().len());
    for bundle in function.bundles.items() {
        let ops = resolve_ops(bundle, &ids, limits, mistakes);
        bundles.push(Bundle { offset: size, ops });
        size += bundle_size(bundle, limits, mistakes);
    }

    let (&Number(address), span) = function.address.spanned()?;
    // The two highest addresses mean discarded code, and a range's end must fit too.
    let bits = 8 * limits.address_size.unwrap_or(8);
    let highest = (u64::MAX >> (64 - bits)) - 2;
    if address.checked_add(size).is_none_or(|end| end > highest) {
        let message =
            format!("`{name}` would end past {highest:#x}, the limit for {bits}-bit addresses");
        mistakes.add(span, message);
        return None;
    }
    if limits.slot_in_address && !address.is_multiple_of(IA64_BUNDLE_SIZE) {
        mistakes
            .add(span, "this address is not a multiple of 16")
            .help(IA64_HELP);
    }
    if size > 0 {
        placed.push(Placed {
            name,
            address,
            size,
            span,
        });
    }
    Some(Code {
        function: id,
        address,
        size,
        inlines,
        bundles,
    })
}

fn check_keys(name: &str, function: &model::Function, mistakes: &mut Mistakes) {
    if let Some((bundles, span)) = function.bundles.spanned() {
        if bundles.is_empty() {
            let help = "leave it out for a function that exists only inlined";
            mistakes.add(span, "`bundles` is empty").help(help);
        } else if function.address.is_absent() {
            let span = function.name.spanned().map_or(span, |(_, span)| span);
            mistakes.add(span, format!("`{name}` has `bundles` but no `address`"));
        }
    } else if function.bundles.is_absent() {
        if let Some((_, span)) = function.address.spanned() {
            mistakes.add(span, format!("`{name}` has an `address` but no `bundles`"));
        } else if let Some((_, span)) = function
            .inlines
            .spanned()
            .filter(|(all, _)| !all.is_empty())
        {
            let help = "list copies under the function that has the code, and nest them with `in`";
            mistakes
                .add(span, format!("`{name}` has `inlines` but no `bundles`"))
                .help(help);
        }
    }
}

/// A function's copies by `id`.
struct Ids<'m>(BTreeMap<&'m str, usize>);

impl<'m> Ids<'m> {
    fn index(inlines: &'m [model::Inline], mistakes: &mut Mistakes) -> Self {
        let mut ids = BTreeMap::new();
        for (index, inline) in inlines.iter().enumerate() {
            if let Some((Name(id), span)) = inline.id.spanned()
                && *ids.entry(&**id).or_insert(index) != index
            {
                mistakes.add(
                    span,
                    format!("this function already has a copy with the id `{id}`"),
                );
            }
        }
        Self(ids)
    }

    fn find(&self, field: &Field<Name>, mistakes: &mut Mistakes) -> Option<usize> {
        let (Name(id), span) = field.spanned()?;
        let found = self.0.get(&**id).copied();
        if found.is_none() {
            let help = || {
                "`in` takes an `id` from `inlines`; leave it out for the function itself".to_owned()
            };
            mistakes.unknown(span, "inlined copy", id, self.0.keys().copied(), help);
        }
        found
    }
}

fn resolve_inlines(
    unit: usize,
    written: &[model::Inline],
    ids: &Ids<'_>,
    functions: &Functions<'_>,
    mistakes: &mut Mistakes,
) -> Vec<Inline> {
    let parents: Vec<_> = written
        .iter()
        .map(|inline| ids.find(&inline.r#in, mistakes))
        .collect();
    let depths = depths(&parents, |index| {
        if let (Some(Name(id)), Some((_, span))) =
            (written[index].id.get(), written[index].r#in.spanned())
        {
            let help = "following `in` must end at a copy that has no `in`";
            mistakes
                .add(span, format!("the copy `{id}` lies inside itself"))
                .help(help);
        }
    });
    let inline = |(index, inline): (usize, &model::Inline)| {
        let (Name(name), span) = inline.function.spanned()?;
        Some(Inline {
            function: functions.find(name, span, unit, mistakes)?,
            call: inline.call.get()?.clone(),
            parent: parents[index],
            depth: depths[index],
        })
    };
    written.iter().enumerate().filter_map(inline).collect()
}

/// Each node's depth in a forest, from 1. Reports one node of each cycle.
fn depths(parents: &[Option<usize>], mut on_cycle: impl FnMut(usize)) -> Vec<usize> {
    const UNSEEN: usize = 0;
    const ON_PATH: usize = usize::MAX;
    let mut depths = vec![UNSEEN; parents.len()];
    let mut path = Vec::new();
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| depths[node] == UNSEEN) {
            depths[node] = ON_PATH;
            path.push(node);
            next = parents[node];
        }
        let mut depth = next.map_or(0, |node| depths[node]);
        if let (ON_PATH, Some(node)) = (depth, next) {
            on_cycle(node);
            depth = 0;
        }
        while let Some(node) = path.pop() {
            depth += 1;
            depths[node] = depth;
        }
    }
    depths
}

fn resolve_ops(
    bundle: &model::Bundle,
    ids: &Ids<'_>,
    limits: Limits,
    mistakes: &mut Mistakes,
) -> Vec<Op> {
    let Some((ops, span)) = bundle.ops.spanned() else {
        return Vec::new();
    };
    if ops.is_empty() {
        let help = "a bundle needs an operation; give line 0 to one that has no source";
        mistakes.add(span, "`ops` is empty").help(help);
    }
    if let Some(max_ops) = limits.max_ops
        && let Some(extra) = ops.get(max_ops as usize)
    {
        let span = extra.at.spanned().map_or(span, |(_, span)| span);
        mistakes.add(
            span,
            format!(
                "this bundle has {} operations, but `max_ops` is {max_ops}",
                ops.len()
            ),
        );
    }
    let op = |op: &model::Op| {
        let owner = ids.find(&op.r#in, mistakes);
        Some(Op {
            at: op.at.get()?.clone(),
            owner,
        })
    };
    ops.iter().filter_map(op).collect()
}

fn bundle_size(bundle: &model::Bundle, limits: Limits, mistakes: &mut Mistakes) -> u64 {
    let unit = limits.min_inst_length.unwrap_or(1);
    let size = bundle.size.get().map_or(unit, |size| size.0);
    let span = bundle.size.spanned().map(|(_, span)| span);
    let span = span
        .or(bundle.ops.spanned().map(|(_, span)| span))
        .unwrap_or_default();
    if !size.is_multiple_of(unit) {
        mistakes.add(
            span,
            format!("the size {size} is not a multiple of `min_inst_length`, which is {unit}"),
        );
    } else if limits.slot_in_address
        && limits.min_inst_length.is_some()
        && !size.is_multiple_of(IA64_BUNDLE_SIZE)
    {
        mistakes
            .add(
                span,
                format!("this bundle's size, {size}, is not a multiple of 16"),
            )
            .help(IA64_HELP);
    }
    size
}
