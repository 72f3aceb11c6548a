//! Checks a model's meaning, and turns it into a program.
//!
//! What was already reported is passed over, so that one run finds every mistake once.

mod code;
mod functions;

use object::elf::EM_IA_64;

use crate::mistake::{Mistakes, Span};
use crate::model::{self, Model};
use crate::program::{
    Code, Function, FunctionId, MAX_CODE_BYTES, MAX_PADDING, Program, Target, Unit,
};
use crate::{Encoding, Format, Options};
use functions::Functions;

/// As much of the target as the model got right.
#[derive(Clone, Copy, Default)]
struct Limits {
    max_ops: Option<u64>,
    min_inst_length: Option<u64>,
    address_size: Option<u8>,
    /// Readers add the slot to the address, so bundles must be IA-64's real ones.
    slot_in_address: bool,
}

/// Where a function's code lies, even if something else about it is wrong.
struct Placed<'m> {
    name: &'m str,
    address: u64,
    size: u64,
    span: Span,
}

pub fn resolve(model: Model, options: &Options, mistakes: &mut Mistakes) -> Option<Program> {
    let format = options
        .format
        .or(model.format.get().copied())
        .unwrap_or_default();
    let encoding = options
        .encoding
        .or(model.encoding.get().copied())
        .unwrap_or_default();
    let (target, limits) = match model.target.get() {
        Some(target) => resolve_target(target, format, encoding, mistakes),
        None => (None, Limits::default()),
    };
    if let Some((_, span)) = model.units.spanned().filter(|(units, _)| units.is_empty()) {
        mistakes.add(span, "`units` is empty");
    }

    let functions = Functions::index(model.units.items(), mistakes);
    let mut code = Vec::new();
    let mut placed = Vec::new();
    for (unit, written) in model.units.items().iter().enumerate() {
        for (index, function) in written.functions.items().iter().enumerate() {
            let id = FunctionId { unit, index };
            code.extend(code::resolve(
                id,
                function,
                &functions,
                limits,
                &mut placed,
                mistakes,
            ));
        }
    }
    check_placement(placed, format, mistakes);
    if !mistakes.is_empty() || model.version.get().is_none() {
        return None;
    }
    code.sort_by_key(|code| code.address);
    Some(Program {
        target: target?,
        format,
        encoding,
        units: units(model.units.items(), &functions, &code)?,
        code,
    })
}

fn resolve_target(
    target: &model::Target,
    format: Format,
    encoding: Encoding,
    mistakes: &mut Mistakes,
) -> (Option<Target>, Limits) {
    let is_invalid = matches!(target.address_size, model::Field::Invalid);
    let machine = target
        .machine
        .spanned()
        .filter(|_| !is_invalid)
        .map(|(machine, span)| {
            let mut machine = *machine;
            machine.address_size = target
                .address_size
                .get()
                .map_or(machine.address_size, |size| size.0);
            machine.endian = target
                .byte_order
                .get()
                .map_or(machine.endian, |order| order.0);
            if format == Format::Rel && machine.relocations().is_none() {
                let (size, number) = (machine.address_size, machine.number.0);
                let message = format!(
                    "dwgen knows no relocation for {size}-byte addresses on ELF machine {number}"
                );
                mistakes
                    .add(span, message)
                    .help("build it with the format `exec`");
            }
            machine
        });
    let max_ops = target.max_ops.get().map(|number| number.0);
    let limits = Limits {
        max_ops,
        min_inst_length: target.min_inst_length.get().map(|number| number.0),
        address_size: machine.map(|machine| machine.address_size),
        slot_in_address: machine.is_some_and(|machine| machine.number == EM_IA_64)
            && (max_ops == Some(1) || encoding == Encoding::Legacy),
    };
    let whole = || {
        Some(Target {
            machine: machine?,
            max_ops: max_ops? as u8,
            min_inst_length: limits.min_inst_length? as u8,
        })
    };
    (whole(), limits)
}

fn check_placement(mut placed: Vec<Placed<'_>>, format: Format, mistakes: &mut Mistakes) {
    placed.sort_by_key(|function| function.address);
    let mut furthest: Option<&Placed<'_>> = None;
    let mut total: u64 = 0;
    for function in &placed {
        let end = furthest.map_or(0, |other| other.address + other.size);
        if let Some(other) = furthest.filter(|_| function.address < end) {
            let (name, other, start) = (function.name, other.name, other.address);
            let message =
                format!("`{name}` overlaps `{other}`, which lies at {start:#x}..{end:#x}");
            mistakes.add(function.span, message);
        }
        let gap = function.address.saturating_sub(end);
        let is_padded = format == Format::Exec && furthest.is_some() && gap <= MAX_PADDING;
        let before = total;
        total = total
            .saturating_add(function.size)
            .saturating_add(if is_padded { gap } else { 0 });
        if before <= MAX_CODE_BYTES && total > MAX_CODE_BYTES {
            let message = format!(
                "the code grows past the limit of {} GiB here",
                MAX_CODE_BYTES >> 30
            );
            mistakes.add(function.span, message);
        }
        if function.address + function.size > end {
            furthest = Some(function);
        }
    }
}

fn units(written: &[model::Unit], functions: &Functions<'_>, code: &[Code]) -> Option<Vec<Unit>> {
    let function = |function: &model::Function| {
        let name = &function.name.get()?.0;
        Some(Function {
            name: name.clone(),
            decl: function.decl.get().cloned(),
            is_abstract: function.bundles.is_absent(),
            is_external: functions.is_unique(name),
        })
    };
    let unit = |unit: &model::Unit| {
        Some(Unit {
            name: unit.name.get()?.0.clone(),
            comp_dir: unit.comp_dir.get().map_or(".".into(), |dir| dir.0.clone()),
            functions: unit
                .functions
                .items()
                .iter()
                .map(function)
                .collect::<Option<_>>()?,
        })
    };
    let mut units: Vec<Unit> = written.iter().map(unit).collect::<Option<_>>()?;
    for inline in code.iter().flat_map(|code| &code.inlines) {
        units[inline.function.unit].functions[inline.function.index].is_abstract = true;
    }
    Some(units)
}
