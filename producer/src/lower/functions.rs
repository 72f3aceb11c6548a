//! The DIEs of functions and variables (§3.3, §4.1).

use gimli::constants::*;
use opdwarf_vocabulary::DW_AT_PART_outlined;

use super::Lowering;
use super::ownership::{self, TooManyRanges};
use crate::assembly::{Label, Number};
use crate::dwarf::{Attribute, Value};
use crate::program::{Code, Function, Variable, declaration};

fn origin(label: Label) -> Attribute {
    Attribute::reference(DW_AT_abstract_origin, label)
}

/// The attributes that are the same in every instance of a variable.
fn described(variable: &Variable) -> Vec<Attribute> {
    if let Some(label) = variable.origin {
        return vec![origin(label)];
    }
    let mut attributes = declaration(Some(&variable.name), variable.decl.as_ref());
    attributes.extend(
        variable
            .r#type
            .map(|r#type| Attribute::reference(DW_AT_type, r#type)),
    );
    attributes
}

impl<'p> Lowering<'p> {
    fn declaration(&self, function: &Function) -> Vec<Attribute> {
        let mut attributes = match function.origin {
            Some(of) => vec![origin(self.program.functions[of].label)],
            None => declaration(Some(&function.name), function.decl.as_ref()),
        };
        let is_own = function.origin.is_none();
        let has_parameters = function
            .variables
            .first()
            .is_some_and(|first| first.tag == DW_TAG_formal_parameter);
        attributes.extend(
            (is_own && function.binding() != object::elf::STB_LOCAL)
                .then(|| Attribute::flag(DW_AT_external)),
        );
        attributes.extend((is_own && has_parameters).then(|| Attribute::flag(DW_AT_prototyped)));
        attributes.extend(
            function
                .returns
                .map(|r#type| Attribute::reference(DW_AT_type, r#type)),
        );
        attributes.extend(
            function
                .is_outlined
                .then(|| Attribute::flag(DW_AT_PART_outlined)),
        );
        attributes
    }

    /// Adds the function's abstract instance (§3.3.8.1), or a declaration if it is only called (§2.13.1).
    pub(super) fn without_code(&mut self, function: &'p Function) {
        if function.has_code && !function.is_origin {
            return;
        }
        let mut attributes = self.declaration(function);
        attributes.push(if function.is_called && !function.is_origin {
            Attribute::flag(DW_AT_declaration)
        } else {
            Attribute::constant(DW_AT_inline, DW_INL_inlined.0)
        });
        let overlay = if function.has_code {
            &function.abstract_overlay
        } else {
            &function.overlay
        };
        self.tree.add(
            1,
            Some(function.label),
            DW_TAG_subprogram,
            attributes,
            overlay.as_deref(),
        );
        for variable in &function.variables {
            if function.has_code {
                self.tree
                    .add(2, variable.label, variable.tag, described(variable), None);
            } else {
                self.variable(2, variable);
            }
        }
    }

    pub(super) fn variable(&mut self, depth: usize, variable: &'p Variable) {
        let mut attributes = described(variable);
        attributes.extend(variable.location_or_value.clone());
        self.tree.add(
            depth,
            variable.label,
            variable.tag,
            attributes,
            variable.overlay.as_deref(),
        );
    }

    pub(super) fn global(&mut self, variable: &'p Variable) {
        let mut attributes = described(variable);
        attributes.push(Attribute::flag(DW_AT_external));
        attributes.extend(variable.location_or_value.clone());
        self.tree.add(
            1,
            None,
            variable.tag,
            attributes,
            variable.overlay.as_deref(),
        );
    }

    /// Adds the DIE of a function's code (§3.3.3). It is an out-of-line instance if the function is also inlined (§3.3.8.3).
    pub(super) fn subprogram(&mut self, code: &'p Code) -> Result<(), TooManyRanges> {
        let function = &self.program.functions[code.function];
        let mut attributes = if function.is_origin {
            vec![origin(function.label)]
        } else {
            self.declaration(function)
        };
        let ranges: Vec<[Number; 2]> = code
            .parts
            .iter()
            .map(|part| [part.label.into(), part.size.into()])
            .collect();
        attributes.extend(self.extent(&ranges));
        attributes.extend(code.entry.map(|entry| {
            Attribute::new(DW_AT_entry_pc, Value::Address(code.address(entry.bundle)))
        }));
        attributes.extend(code.frame_base.clone());
        let all_calls = if self.version < 5 {
            DW_AT_GNU_all_call_sites
        } else {
            DW_AT_call_all_calls
        };
        attributes.extend((!code.calls.is_empty()).then(|| Attribute::flag(all_calls)));
        self.tree.add(
            1,
            (!function.is_origin).then_some(function.label),
            DW_TAG_subprogram,
            attributes,
            function.overlay.as_deref(),
        );

        for variable in &function.variables {
            match variable.label {
                Some(label) if function.is_origin => {
                    let attributes = [origin(label)]
                        .into_iter()
                        .chain(variable.location_or_value.clone())
                        .collect();
                    self.tree.add(
                        2,
                        None,
                        variable.tag,
                        attributes,
                        variable.overlay.as_deref(),
                    );
                }
                _ => self.variable(2, variable),
            }
        }
        for point in &code.entry_points {
            let mut attributes = declaration(Some(&point.name), point.decl.as_ref());
            attributes.push(Attribute::new(
                DW_AT_low_pc,
                Value::Address(code.address(point.place.bundle)),
            ));
            self.tree.add(
                2,
                None,
                DW_TAG_entry_point,
                attributes,
                point.overlay.as_deref(),
            );
        }
        self.call_sites(2, code, None);
        for owned in ownership::scopes(code, self.slots(code), self.ranges_left)? {
            self.scope(code, &owned);
        }
        Ok(())
    }

    /// Adds a scope's call sites. Each is a child of the innermost scope around its call (§3.4.1).
    pub(super) fn call_sites(&mut self, depth: usize, code: &'p Code, scope: Option<usize>) {
        let calls = &code.calls[code.calls.partition_point(|(owner, _)| *owner < scope)..];
        calls
            .iter()
            .take_while(|(owner, _)| *owner == scope)
            .for_each(|(_, call)| self.tree.add_plain(depth, call));
    }
}
