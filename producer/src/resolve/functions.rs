//! Declares the functions of all units, and then checks each.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use opdwarf_yaml::{Field, Mistakes, Name};

use super::Resolver;
use crate::assembly::Label;
use crate::literal::{Interpreter, is_on};
use crate::model;
use crate::program::{Alias, Code, Function};

pub struct Functions {
    pub all: Vec<Function>,
    /// Each function's parameters and variables by name.
    pub declared: Vec<BTreeMap<Rc<str>, Label>>,
    /// The name and label of each function's parts.
    pub parts: Vec<Vec<(Rc<str>, Label)>>,
    by_label: HashMap<Label, usize>,
    by_unit: Vec<Range<usize>>,
}

impl Functions {
    pub fn declare(units: &[model::Unit], literal: &mut Interpreter<'_, '_, '_>) -> Self {
        let mut functions = Self {
            all: Vec::new(),
            declared: Vec::new(),
            parts: Vec::new(),
            by_label: HashMap::new(),
            by_unit: Vec::new(),
        };
        for (unit, stated) in units.iter().enumerate() {
            let start = functions.all.len();
            stated
                .functions
                .items()
                .iter()
                .for_each(|function| functions.add(unit, function, literal));
            functions.by_unit.push(start..functions.all.len());
        }
        for function in &mut functions.all {
            if literal.names.functions.count(&function.name) > 1 {
                function.binding.get_or_insert(object::elf::STB_LOCAL);
            }
        }
        functions
    }

    fn add(
        &mut self,
        unit: usize,
        stated: &model::Function,
        literal: &mut Interpreter<'_, '_, '_>,
    ) {
        let name = stated.name.get().map_or("?".into(), |name| name.0.clone());
        let label = literal.object.named_label(name.clone());
        if let Some(span) = stated.name.span()
            && !literal.names.functions.insert(&name, unit, label)
        {
            let help = "one entry serves for a function's code and for its inlined copies";
            literal
                .mistake(span, format!("this unit already has a function `{name}`"))
                .help(help);
        }

        let mut declared = BTreeMap::new();
        let variables = stated
            .parameters
            .items()
            .iter()
            .chain(stated.variables.items());
        for (Name(variable), span) in variables.filter_map(|variable| variable.name.spanned()) {
            if declared
                .insert(variable.clone(), literal.object.label("variable"))
                .is_some()
            {
                literal
                    .mistake(
                        span,
                        format!("`{name}` already has a parameter or variable `{variable}`"),
                    )
                    .help("a block can have another");
            }
        }
        let others = stated.parts.items().iter().zip(0..).map(|(part, index)| {
            match (part.name.get(), index) {
                (Some(name), _) => name.0.clone(),
                (None, 0) => format!("{name}.cold").into(),
                (None, _) => format!("{name}.cold.{index}").into(),
            }
        });
        let parts = [name.clone()].into_iter().chain(others).map(|name| {
            let label = literal.object.named_label(name.clone());
            literal.names.code.insert(&name, unit, label);
            (name, label)
        });
        self.parts.push(if stated.bundles.is_absent() {
            Vec::new()
        } else {
            parts.collect()
        });
        if is_on(&stated.lacks_relocations) && literal.object.format != crate::options::Format::Exec
        {
            let message = format!(
                "the code of `{name}` refers to other code or data, and the model has no relocations for it, so an object would link to a wrong program"
            );
            literal
                .mistake(stated.lacks_relocations.span().unwrap_or_default(), message)
                .help("build it with the format `exec`, as a debug file to keep beside the compiler's object");
        }
        self.declared.push(declared);
        self.by_label.insert(label, self.all.len());
        self.all.push(Function {
            name,
            label,
            decl: stated.decl.get().cloned(),
            returns: None,
            variables: Vec::new(),
            origin: None,
            has_code: !stated.bundles.is_absent(),
            is_origin: false,
            is_called: false,
            binding: stated.binding.get().map(|binding| binding.0),
            visibility: stated.visibility.get().map_or(0, |visibility| visibility.0),
            aliases: stated.aliases.items().iter().filter_map(alias).collect(),
            is_outlined: is_on(&stated.outlined),
            overlay: None,
            abstract_overlay: None,
        });
    }

    pub fn of_unit(&self, unit: usize) -> Range<usize> {
        self.by_unit[unit].clone()
    }

    pub fn finish(self, units: &[model::Unit], mistakes: &mut Mistakes) -> Vec<Function> {
        let stated: Vec<_> = units
            .iter()
            .flat_map(|unit| unit.functions.items())
            .collect();
        let origins: Vec<_> = self.all.iter().map(|function| function.origin).collect();
        super::scopes::depths(&origins, |index| {
            mistakes.add(
                stated[index].origin.span().unwrap_or_default(),
                format!(
                    "following `origin` from `{}` leads back to it",
                    self.all[index].name
                ),
            );
        });
        self.all
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn find_function(&mut self, field: &Field<Name>) -> Option<usize> {
        let ((name, span), literal) = (field.spanned()?, &mut self.literal);
        let label = literal.names.functions.find(
            (&name.0, span),
            literal.unit,
            "function",
            literal.decoder.mistakes,
        )?;
        self.functions.by_label.get(&label).copied()
    }

    /// Fills in the function, and returns its code.
    pub(super) fn function(&mut self, id: usize, stated: &model::Function) -> Option<Code> {
        self.check_keys(id, stated);
        let origin = self.find_function(&stated.origin);
        if let Some(origin) = origin {
            self.functions.all[origin].is_origin = true;
        }
        let (code, points) = self.code(id, origin.unwrap_or(id), stated);
        let mut variables = self.variables(
            &stated.parameters,
            &stated.variables,
            origin,
            code.as_ref().map(|code| (code, &points)),
        );
        for variable in &mut variables {
            variable.label = self.functions.declared[id].get(&variable.name).copied();
        }
        let returns = self.find_type(&stated.returns);
        let overlays = [&stated.die, &stated.abstract_die].map(|field| self.literal.overlay(field));
        let function = &mut self.functions.all[id];
        (function.origin, function.variables, function.returns) = (origin, variables, returns);
        [function.overlay, function.abstract_overlay] = overlays;
        function.is_origin |= function.abstract_overlay.is_some();
        code
    }

    fn check_keys(&mut self, id: usize, function: &model::Function) {
        let name = self.functions.all[id].name.clone();
        if let Some((bundles, span)) = function.bundles.spanned() {
            if bundles.is_empty() {
                self.mistake(span, "`bundles` is empty")
                    .help("leave it out for a function that exists only inlined");
            } else if function.address.is_absent() {
                self.mistake(
                    function.name.span().unwrap_or(span),
                    format!("`{name}` has `bundles` but no `address`"),
                );
            }
        } else if function.bundles.is_absent() {
            if let Some(span) = function.address.span() {
                self.mistake(span, format!("`{name}` has an `address` but no `bundles`"));
            } else if let Some((inlines, span)) = function.inlines.spanned()
                && !inlines.is_empty()
            {
                let help =
                    "list copies under the function that has the code, and nest them with `in`";
                self.mistake(span, format!("`{name}` has `inlines` but no `bundles`"))
                    .help(help);
            }
            let variables = function
                .parameters
                .items()
                .iter()
                .chain(function.variables.items());
            let mut keys: Vec<_> = variables
                .map(|variable| ("location", variable.location.span()))
                .collect();
            keys.extend([
                ("parts", function.parts.span()),
                ("blocks", function.blocks.span()),
                ("frame_base", function.frame_base.span()),
                ("entry", function.entry.span()),
                ("aliases", function.aliases.span()),
                ("entry_points", function.entry_points.span()),
                ("cfi", function.cfi.span()),
                ("cie", function.cie.span()),
                ("abstract_die", function.abstract_die.span()),
            ]);
            self.literal.refuse(&keys, "is for a function with `bundles`; an inlined copy has its own parameters and blocks");
        }
    }
}

fn alias(stated: &model::Alias) -> Option<Alias> {
    Some(Alias {
        name: stated.name.get()?.0.clone(),
        binding: (stated.binding.get()).map_or(object::elf::STB_GLOBAL, |binding| binding.0),
        visibility: stated.visibility.get().map_or(0, |visibility| visibility.0),
    })
}
