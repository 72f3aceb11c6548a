//! Call sites (DWARF 5 §3.4), and GNU's forerunner of them for earlier versions.

use gimli::constants::*;

use super::Resolver;
use crate::assembly::Number;
use crate::dwarf::{Attribute, Value};
use crate::literal::is_on;
use crate::model;
use crate::program::PlainDie;

impl Resolver<'_, '_, '_> {
    pub(super) fn call_site(&mut self, call: &model::Call, return_address: Number) -> PlainDie {
        let ([site, parameter], [return_pc, origin, target, tail_call, value]) = match self.version
        {
            5.. => (
                [DW_TAG_call_site, DW_TAG_call_site_parameter],
                [
                    DW_AT_call_return_pc,
                    DW_AT_call_origin,
                    DW_AT_call_target,
                    DW_AT_call_tail_call,
                    DW_AT_call_value,
                ],
            ),
            _ => (
                [DW_TAG_GNU_call_site, DW_TAG_GNU_call_site_parameter],
                [
                    DW_AT_low_pc,
                    DW_AT_abstract_origin,
                    DW_AT_GNU_call_site_target,
                    DW_AT_GNU_tail_call,
                    DW_AT_GNU_call_site_value,
                ],
            ),
        };
        let mut attributes = vec![Attribute::new(return_pc, Value::Address(return_address))];
        if let Some(callee) = self.find_function(&call.function) {
            self.functions.all[callee].is_called = true;
            attributes.push(Attribute::reference(
                origin,
                self.functions.all[callee].label,
            ));
        }
        attributes.extend(
            call.target
                .get()
                .and_then(|node| self.literal.attribute(target, "target", node)),
        );
        attributes.extend(is_on(&call.tail).then(|| Attribute::flag(tail_call)));
        let argument = |argument: &model::Argument| {
            let stated = [
                (DW_AT_location, "location", &argument.location),
                (value, "value", &argument.value),
            ];
            let attributes = stated
                .into_iter()
                .filter_map(|(name, key, field)| self.literal.attribute(name, key, field.get()?));
            PlainDie {
                label: None,
                tag: parameter,
                attributes: attributes.collect(),
                children: Vec::new(),
                overlay: None,
            }
        };
        let children = call.parameters.items().iter().map(argument).collect();
        PlainDie {
            label: None,
            tag: site,
            attributes,
            children,
            overlay: self.literal.overlay(&call.die),
        }
    }
}
