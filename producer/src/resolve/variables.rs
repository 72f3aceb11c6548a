//! Checks parameters and variables, and makes their location lists.

use gimli::constants::*;
use opdwarf_vocabulary::Language;
use opdwarf_yaml::Field;

use super::Resolver;
use crate::assembly::Label;
use crate::dwarf::{Attribute, Instruction, Operand, Value};
use crate::model;
use crate::program::{Code, CodePoints, Variable};

type InCode<'c> = Option<(&'c Code, &'c CodePoints)>;

impl Resolver<'_, '_, '_> {
    /// Checks parameters and variables. One without a `type` is an instance of the one that the function `origin` declares.
    pub(super) fn variables(
        &mut self,
        parameters: &Field<Vec<model::Variable>>,
        variables: &Field<Vec<model::Variable>>,
        origin: Option<usize>,
        code: InCode<'_>,
    ) -> Vec<Variable> {
        let parameters = parameters
            .items()
            .iter()
            .map(|stated| (stated, DW_TAG_formal_parameter));
        let all = parameters.chain(
            variables
                .items()
                .iter()
                .map(|stated| (stated, DW_TAG_variable)),
        );
        let resolve = |(stated, tag): (&model::Variable, DwTag)| {
            let origin = match origin {
                Some(function) if stated.r#type.is_absent() => self.declared_in(function, stated),
                _ => None,
            };
            Some(Variable {
                origin,
                ..self.variable(stated, tag, code)?
            })
        };
        all.filter_map(resolve).collect()
    }

    fn declared_in(&mut self, function: usize, stated: &model::Variable) -> Option<Label> {
        let ((name, span), declared) = (stated.name.spanned()?, &self.functions.declared[function]);
        let (found, function) = (
            declared.get(&name.0).copied(),
            &mut self.functions.all[function],
        );
        function.is_origin |= found.is_some();
        if found.is_none() {
            let help = || {
                format!(
                    "declare it in `{}`, or give it a `type` of its own",
                    function.name
                )
            };
            self.literal.decoder.mistakes.unknown(
                span,
                "variable",
                &name.0,
                declared.keys().map(|name| &**name),
                help,
            );
        }
        found
    }

    pub(super) fn variable(
        &mut self,
        stated: &model::Variable,
        tag: DwTag,
        code: InCode<'_>,
    ) -> Option<Variable> {
        let given = [
            ("location", stated.location.span()),
            ("locations", stated.locations.span()),
            ("value", stated.value.span()),
        ];
        let first = given
            .iter()
            .position(|(_, span)| span.is_some())
            .unwrap_or(0);
        self.literal.refuse(
            &given[first + 1..],
            &format!("cannot stand beside `{}`", given[first].0),
        );
        let location_or_value = match (
            stated.location.get(),
            stated.locations.spanned(),
            stated.value.get(),
            code,
        ) {
            (Some(node), ..) => self.literal.attribute(DW_AT_location, "location", node),
            (_, Some((locations, _)), _, Some((code, points))) => {
                Some(self.location_list(locations, code, points))
            }
            (_, Some((_, span)), ..) => self
                .mistake(
                    span,
                    "`locations` is for a variable of a function with `bundles`",
                )
                .none(),
            (_, _, node, _) => {
                node.and_then(|node| self.literal.attribute(DW_AT_const_value, "value", node))
            }
        };
        Some(Variable {
            tag,
            label: None,
            origin: None,
            r#type: self.find_type(&stated.r#type),
            decl: stated.decl.get().cloned(),
            location_or_value,
            overlay: self.literal.overlay(&stated.die),
            name: stated.name.get()?.0.clone(),
        })
    }

    /// Makes a location list (§2.6.2). An entry that runs from one part into the next is written once for each.
    fn location_list(
        &mut self,
        locations: &[model::Location],
        code: &Code,
        points: &CodePoints,
    ) -> Attribute {
        let vocabulary = self.literal.vocabulary;
        let mut entries = Vec::new();
        for location in locations {
            let [from, to] =
                [&location.from, &location.to].map(|field| self.find_code_point(field, points));
            let (start, end) = (
                from.map_or(0, |from| from.bundle),
                to.map_or(code.bundles.len(), |to| to.bundle),
            );
            if let Some(to) = to
                && end <= start
            {
                self.mistake(to.span, "`to` must name a later bundle than `from`");
            }
            let Some((first, last)) = code
                .bundles
                .get(start..end)
                .and_then(|bundles| bundles.first().zip(bundles.last()))
            else {
                continue;
            };
            for part in &code.parts[first.part..=last.part] {
                let bundles = start.max(part.bundles.start)..end.min(part.bundles.end);
                // The expression is parsed again for each part, since each copy needs labels of its own.
                let expression = location.location.get().map(|node| {
                    self.literal
                        .instructions(node, "location", Language::Expression)
                });
                let operands = [
                    Operand::Number(code.address(bundles.start)),
                    Operand::Number(code.size(&bundles).into()),
                    Operand::Expression(expression.unwrap_or_default()),
                ];
                entries.push(Instruction::derived(
                    vocabulary,
                    Language::LocationList,
                    "start_length",
                    operands,
                ));
            }
        }
        entries.push(Instruction::derived(
            vocabulary,
            Language::LocationList,
            "end_of_list",
            [],
        ));
        Attribute::new(DW_AT_location, Value::List(Language::LocationList, entries))
    }
}
