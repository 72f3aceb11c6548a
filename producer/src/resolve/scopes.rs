//! Checks a function's inlined copies and lexical blocks.

use std::collections::BTreeMap;

use opdwarf_yaml::{Field, Mistakes, Name};

use super::Resolver;
use crate::literal::is_on;
use crate::model;
use crate::program::{Code, CodePoints, Inline, Scope};

/// A function's copies by `id`, and after them its blocks.
pub struct Ids<'m>(BTreeMap<&'m str, usize>);

/// The `id` and `in` keys of each inlined copy, and then of each lexical block.
fn links(function: &model::Function) -> impl Iterator<Item = (&Field<Name>, &Field<Name>)> {
    let inlines = function
        .inlines
        .items()
        .iter()
        .map(|inline| (&inline.id, &inline.r#in));
    inlines.chain(
        function
            .blocks
            .items()
            .iter()
            .map(|block| (&block.id, &block.r#in)),
    )
}

impl<'m> Ids<'m> {
    pub fn index(function: &'m model::Function, mistakes: &mut Mistakes) -> Self {
        let mut ids = BTreeMap::new();
        for (index, (id, _)) in links(function).enumerate() {
            let Some((Name(id), span)) = id.spanned() else {
                continue;
            };
            let first = *ids.entry(&**id).or_insert(index);
            if first != index {
                let what = if first < function.inlines.items().len() {
                    "copy"
                } else {
                    "block"
                };
                mistakes.add(
                    span,
                    format!("this function already has a {what} with the id `{id}`"),
                );
            }
        }
        Self(ids)
    }

    pub fn find(&self, field: &Field<Name>, mistakes: &mut Mistakes) -> Option<usize> {
        let (Name(id), span) = field.spanned()?;
        let found = self.0.get(&**id).copied();
        if found.is_none() {
            let help = || {
                "`in` takes an `id` from `inlines` or `blocks`; leave it out for the function itself".to_owned()
            };
            mistakes.unknown(span, "inlined copy", id, self.0.keys().copied(), help);
        }
        found
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn scopes(
        &mut self,
        stated: &model::Function,
        ids: &Ids<'_>,
        declarer: usize,
        code: &Code,
        points: &CodePoints,
    ) -> Vec<Scope> {
        let (inlines, links) = (stated.inlines.items(), links(stated).collect::<Vec<_>>());
        let mistakes = &mut *self.literal.decoder.mistakes;
        let parents: Vec<_> = links
            .iter()
            .map(|(_, parent)| ids.find(parent, mistakes))
            .collect();
        let depths = depths(&parents, |index| {
            if let (Some(Name(id)), Some(span)) = (links[index].0.get(), links[index].1.span()) {
                let what = if index < inlines.len() {
                    "copy"
                } else {
                    "block"
                };
                mistakes
                    .add(span, format!("the {what} `{id}` lies inside itself"))
                    .help("following `in` must end at one that has no `in`");
            }
        });

        // A block's variables are those of the innermost function around it.
        let mut functions: Vec<Option<usize>> = inlines
            .iter()
            .map(|inline| self.find_function(&inline.function))
            .collect();
        functions
            .iter()
            .flatten()
            .for_each(|&function| self.functions.all[function].is_origin = true);
        functions.resize(links.len(), None);
        let mut blocks: Vec<usize> = (inlines.len()..links.len()).collect();
        blocks.sort_by_key(|&block| depths[block]);
        for block in blocks {
            functions[block] = parents[block].map_or(Some(declarer), |parent| functions[parent]);
        }

        let code = Some((code, points));
        let mut scopes = Vec::with_capacity(links.len());
        let stated_blocks = stated
            .blocks
            .items()
            .iter()
            .map(|block| (None, &block.parameters, &block.variables, &block.die));
        let all = inlines
            .iter()
            .map(|inline| {
                (
                    Some(inline),
                    &inline.parameters,
                    &inline.variables,
                    &inline.die,
                )
            })
            .chain(stated_blocks);
        for (index, (inline, parameters, variables, die)) in all.enumerate() {
            let inline = inline.and_then(|inline| {
                let entry = self.find_code_point(&inline.entry, points);
                Some(Inline {
                    function: functions[index]?,
                    call: inline.call.get()?.clone(),
                    entry,
                    is_outlined: is_on(&inline.outlined),
                })
            });
            scopes.push(Scope {
                inline,
                parent: parents[index],
                depth: depths[index],
                variables: self.variables(parameters, variables, functions[index], code),
                overlay: self.literal.overlay(die),
            });
        }
        scopes
    }
}

/// Each node's depth in a forest, from 1. Reports one node of each cycle.
pub fn depths(parents: &[Option<usize>], mut on_cycle: impl FnMut(usize)) -> Vec<usize> {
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
