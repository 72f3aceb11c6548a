//! Finds where a unit uses the tags, attributes and operations that proposals declare.

use std::collections::HashSet;
use std::ops::Range;

use gimli::{DwAt, DwForm, SectionId};
use opdwarf_vocabulary::{Class, Classes, Language};

use super::expressions::OperandChecker;
use super::uses::{AttributeUse, FaultyOperation, TagUse, Uses, UsingDie};
use crate::context::Context;
use crate::lists::Lists;
use crate::tree::Node;

impl UsingDie {
    fn new(die: Node<'_, '_>) -> Self {
        Self {
            offset: die.offset,
            tag: die.tag(),
            scope: die.scope(),
        }
    }
}

impl<'p> Uses<'p> {
    pub fn new(context: &Context<'p, '_>) -> Self {
        let (vocabulary, tree) = (context.file.vocabulary, &context.tree);
        let declared = vocabulary.declared();
        let tags = tree
            .with_abbreviation(|abbreviation| declared.tags.contains_key(&abbreviation.tag.0))
            .map(|die| TagUse {
                site: UsingDie::new(die),
                declaration: &declared.tags[&die.tag().0],
                parent: die.parent().map(|parent| parent.tag()),
            });
        let (mut attributes, mut seen) = (Vec::new(), HashSet::new());
        let is_declared = |name: DwAt| {
            declared.attributes.contains_key(&name.0) && context.names.is_in_force(name)
        };
        context.values().each_value(
            |name, _| is_declared(name),
            |die, value| {
                let (name, form) = (value.name, value.stored_form());
                if seen.insert((die.id, name, form)) {
                    attributes.push(AttributeUse {
                        site: UsingDie::new(die),
                        declaration: &declared.attributes[&name.0],
                        name,
                        form,
                    });
                }
            },
        );
        let faulty_operations = if declared.has_opcodes(Language::Expression) {
            faulty_operations(context)
        } else {
            Vec::new()
        };
        Self {
            vocabulary,
            tags: tags.collect(),
            attributes,
            faulty_operations,
        }
    }
}

/// The first fault in each attribute's expression or list.
fn faulty_operations<'p>(context: &Context<'p, '_>) -> Vec<FaultyOperation<'p>> {
    let (unit, mut found) = (context.unit, Vec::new());
    let mut check =
        |die: Node<'_, '_>, attribute: DwAt, section: SectionId, place: Range<usize>| {
            let bytes = if section == unit.home {
                context.units.section(section)
            } else {
                unit.section(section)
            };
            let fault = OperandChecker::in_unit(context, bytes).first_fault(place)?;
            found.push(FaultyOperation {
                site: UsingDie::new(die),
                attribute,
                section,
                fault,
            });
            Some(())
        };
    // Any attribute may hold an expression, though a block is one only if it can be nothing else.
    let holds_expression = |name: DwAt, form: DwForm| {
        let is_only_expression =
            |allowed: Classes| allowed.has(Class::Exprloc) && !allowed.has(Class::Block);
        Classes::of_form(form, unit.version()).has(Class::Exprloc)
            && context.names.is_in_force(name)
            && (form == gimli::DW_FORM_exprloc
                || context.classes(name).is_some_and(is_only_expression))
    };
    context.values().each_value(holds_expression, |die, value| {
        check(
            die,
            value.name,
            unit.home,
            value.offset..value.offset + value.bytes.len(),
        );
    });
    let lists = context.analysis::<Lists>();
    for list in lists.lists.iter().filter(|list| list.has_locations()) {
        let die = context.tree.node(list.die);
        lists
            .entries(list)
            .iter()
            .find_map(|entry| check(die, list.attribute, list.section, entry.expression.clone()));
    }
    found
}
