//! Finds functions by name.

use std::collections::BTreeMap;

use crate::mistake::{Mistakes, Span};
use crate::model;
use crate::program::FunctionId;

/// Each name's functions, in the order of their units.
pub struct Functions<'m>(BTreeMap<&'m str, Vec<FunctionId>>);

impl<'m> Functions<'m> {
    pub fn index(units: &'m [model::Unit], mistakes: &mut Mistakes) -> Self {
        let mut by_name: BTreeMap<&str, Vec<FunctionId>> = BTreeMap::new();
        for (unit, written) in units.iter().enumerate() {
            for (index, function) in written.functions.items().iter().enumerate() {
                let Some((model::Name(name), span)) = function.name.spanned() else {
                    continue;
                };
                let ids = by_name.entry(name).or_default();
                if ids.last().is_some_and(|id| id.unit == unit) {
                    let message = format!("this unit already has a function `{name}`");
                    let help = "one entry serves for a function's code and for its inlined copies";
                    mistakes.add(span, message).help(help);
                } else {
                    ids.push(FunctionId { unit, index });
                }
            }
        }
        Self(by_name)
    }

    pub fn is_unique(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|ids| ids.len() == 1)
    }

    /// The unit's own function, else the only one of that name, as after link-time optimisation.
    pub fn find(
        &self,
        name: &str,
        span: Span,
        unit: usize,
        mistakes: &mut Mistakes,
    ) -> Option<FunctionId> {
        let Some(ids) = self.0.get(name) else {
            let help = || "add it to the unit's `functions`".to_owned();
            mistakes.unknown(span, "function", name, self.0.keys().copied(), help);
            return None;
        };
        match ids.binary_search_by_key(&unit, |id| id.unit) {
            Ok(own) => Some(ids[own]),
            Err(_) if ids.len() == 1 => Some(ids[0]),
            Err(_) => {
                let message = format!("{} other units have a function `{name}`", ids.len());
                mistakes
                    .add(span, message)
                    .help("add it to this unit's `functions`");
                None
            }
        }
    }
}
