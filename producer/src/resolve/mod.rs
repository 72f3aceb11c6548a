//! Checks a model's meaning, and turns it into a program and the DWARF that it states literally.
//!
//! Values that were already reported as wrong are skipped, so that one run finds every mistake once.
#![allow(non_upper_case_globals)]

mod bundles;
mod calls;
mod cfi;
mod code;
mod functions;
mod machine;
mod placement;
mod proposals;
mod scopes;
mod sizes;
mod target;
mod types;
mod variables;

use opdwarf_vocabulary::Vocabulary;
use opdwarf_yaml::{Decoder, Span};

pub use machine::{NamedMachine, named_machine};
pub use proposals::vocabulary;

use crate::assembly::Object;
use crate::assumptions::Assumption;
use crate::dwarf::{self, Dwarf};
use crate::encode;
use crate::literal::Interpreter;
use crate::model::{self, Model};
use crate::options::{Encoding, Options};
use crate::program::{Program, Target, Unit};

struct Resolver<'r, 't, 'm> {
    literal: Interpreter<'r, 't, 'm>,
    target: Target,
    limits: target::Limits,
    functions: functions::Functions,
    cies: cfi::Cies,
    placed: Vec<placement::Placed>,
    /// The DWARF version of the unit being read.
    version: u16,
}

pub fn resolve(
    model: &Model,
    options: &Options,
    named: &NamedMachine,
    vocabulary: &Vocabulary,
    decoder: &mut Decoder<'_, '_>,
) -> Option<(Program, Dwarf, Object, Vec<Assumption>)> {
    let format = options.format.or(model.format.copied()).unwrap_or_default();
    let (machine, target, limits) =
        target::resolve(model, named, format, options, decoder.mistakes);
    match model.units.spanned() {
        Some((units, span)) if units.is_empty() => {
            _ = decoder.mistakes.add(span, "`units` is empty")
        }
        // A misspelt key is reported already.
        None if model.units.is_absent()
            && model.sections.is_absent()
            && model.frames.is_absent()
            && decoder.mistakes.is_empty() =>
        {
            decoder.mistakes.add(
                model.version.span().unwrap_or_default(),
                "the key `units` is missing here",
            );
        }
        _ => {}
    }
    let mut object = Object::new(machine, format);
    object.description.clone_from(&named.description);
    object.dump_of = model.dump_of.copied();
    for id in encode::SECTIONS {
        object.section(id.name());
    }

    // All names are declared first, since any value may use any of them.
    let mut literal = Interpreter::new(decoder, vocabulary, &mut object);
    let sections = literal.declare_sections(model.sections.items());
    let functions = functions::Functions::declare(model.units.items(), &mut literal);
    let types = types::Types::declare(model.units.items(), &mut literal);
    literal.symbols(model.symbols.items());
    if let Some(header) = model.elf.get() {
        literal.file_header(header);
    }
    literal.assumptions(&model.assumes, None);
    let frames = literal.frames(&model.frames);
    let stated = model.sections.items().iter().zip(sections);
    let raw = stated
        .filter_map(|(stated, index)| Some(literal.section_contents(stated, index?)))
        .collect();

    let cies = cfi::Cies::new(&frames);
    let mut resolver = Resolver {
        literal,
        target,
        limits,
        functions,
        cies,
        placed: Vec::new(),
        version: 5,
    };
    let (mut units, mut programs) = (Vec::new(), Vec::new());
    for (index, stated) in model.units.items().iter().enumerate() {
        resolver.literal.unit = Some(index);
        let unit = resolver.literal.unit(stated, &target);
        resolver.version = unit.encoding.version;
        programs.extend(resolver.program_unit(index, stated, &unit, &types));
        units.push(unit);
    }
    resolver.literal.check_labels();
    let assumed = resolver.literal.assumed;
    let Resolver {
        functions, placed, ..
    } = resolver;
    placement::check(placed, model.sections.items(), format, decoder.mistakes);

    let program = Program {
        target,
        functions: functions.finish(model.units.items(), decoder.mistakes),
        units: programs,
    };
    decoder
        .mistakes
        .is_empty()
        .then_some((program, Dwarf { units, frames, raw }, object, assumed))
}

impl Resolver<'_, '_, '_> {
    fn mistake(
        &mut self,
        span: Span,
        message: impl Into<String>,
    ) -> &mut opdwarf_yaml::PendingMistake {
        self.literal.mistake(span, message)
    }

    /// Checks the program that a unit states. None if the unit has only DIEs or tables.
    fn program_unit(
        &mut self,
        index: usize,
        stated: &model::Unit,
        unit: &dwarf::Unit,
        types: &types::Types,
    ) -> Option<Unit> {
        let keys = [
            ("name", stated.name.span()),
            ("comp_dir", stated.comp_dir.span()),
            ("functions", stated.functions.span()),
            ("types", stated.types.span()),
            ("variables", stated.variables.span()),
            ("die", stated.die.span()),
        ];
        let span = keys.iter().find_map(|(_, span)| *span)?;
        if !stated.dies.is_absent() {
            self.literal.refuse(&keys, "is for a program, and cannot stand beside `dies`; a program takes more DIEs as `die: {children: [...]}`");
        } else if stated.name.is_absent() {
            self.mistake(span, "the key `name` is missing here");
        } else if unit.kind != gimli::DW_UT_compile {
            self.literal.refuse(
                &[("type", stated.r#type.span())],
                "must be compile for a program; write other units with `dies`",
            );
        }
        let max_ops = stated.lines.get().and_then(|lines| lines.max_ops.span());
        self.literal.refuse(
            &[("max_ops", max_ops)],
            "of a program is the target's; `header` can change just the field",
        );
        if unit.lines.max_ops < self.target.max_ops
            && max_ops.is_none()
            && self.target.encoding != Encoding::Legacy
        {
            let span = stated
                .lines
                .get()
                .and_then(|lines| lines.version.span())
                .or(stated.version.span())
                .unwrap_or(span);
            self.mistake(span, "a line table has no op_index before DWARF 4")
                .help("use a later version, or the legacy encoding");
        }

        let functions = self.functions.of_unit(index);
        let mut code: Vec<_> = functions
            .clone()
            .zip(stated.functions.items())
            .filter_map(|(id, function)| self.function(id, function))
            .collect();
        code.sort_by_key(|code| code.parts[0].address);
        Some(Unit {
            index,
            types: self.types(stated.types.items(), index, types),
            variables: stated
                .variables
                .items()
                .iter()
                .filter_map(|variable| self.variable(variable, gimli::DW_TAG_variable, None))
                .collect(),
            overlay: self.literal.overlay(&stated.die),
            name: stated.name.get()?.0.clone(),
            comp_dir: stated
                .comp_dir
                .get()
                .map_or(".".into(), |dir| dir.0.clone()),
            functions,
            code,
        })
    }
}
