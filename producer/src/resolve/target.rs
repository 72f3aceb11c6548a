//! Checks the machine, and the shape of its bundles.

use object::elf::EM_IA_64;
use opdwarf_vocabulary::Machine;
use opdwarf_yaml::{Field, Mistakes, Number};

use super::machine::NamedMachine;
use crate::model::{self, Model};
use crate::options::{Encoding, Format, Options};
use crate::program::Target;

/// The target's limits on bundles. A limit that is absent or invalid is None, and is not enforced.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub max_ops: Option<u64>,
    pub min_inst_length: Option<u64>,
    /// Readers add the slot to the address, so bundles must be IA-64's real ones.
    pub slot_in_address: bool,
}

/// Checks the target. An invalid field gets a default that causes no further mistakes.
pub fn resolve(
    model: &Model,
    named: &NamedMachine,
    format: Format,
    options: &Options,
    mistakes: &mut Mistakes,
) -> (Machine, Target, Limits) {
    let none = model::Target::default();
    let stated = model.target.get().unwrap_or(&none);
    let flags = model.elf.get().and_then(|header| header.flags.get());
    let machine = machine(stated, named, format, mistakes).map(|machine| Machine {
        stated_flags: flags.map(|flags| object::elf::FileFlags(flags.0 as u32)),
        ..machine
    });
    let functions = model
        .units
        .items()
        .iter()
        .flat_map(|unit| unit.functions.items());
    let has_bundles = functions
        .into_iter()
        .any(|function| !function.bundles.is_absent());
    let description = named.description.as_deref();
    let described_ops = description.and_then(|machine| machine.max_ops);
    let described_length = description.and_then(|machine| machine.min_inst_length);
    for (key, field, described) in [
        ("max_ops", &stated.max_ops, described_ops),
        ("min_inst_length", &stated.min_inst_length, described_length),
    ] {
        if let Some(span) = model.target.span()
            && has_bundles
            && field.is_absent()
            && described.is_none()
        {
            mistakes
                .add(span, format!("the key `{key}` is missing here"))
                .help("a model with `bundles` needs it");
        }
    }
    let encoding = options
        .encoding
        .or(model.encoding.copied())
        .unwrap_or_default();
    let limit = |field: &Field<Number<1, 255>>, described: Option<u8>| match field {
        Field::Absent => described.map(u64::from),
        _ => field.get().map(|number| number.0),
    };
    let max_ops = limit(&stated.max_ops, described_ops);
    let min_inst_length = limit(&stated.min_inst_length, described_length);
    let is_ia64 = machine.is_some_and(|machine| machine.number == EM_IA_64);
    (
        machine.unwrap_or(Machine {
            address_size: 8,
            ..Machine::numbered(0)
        }),
        Target {
            max_ops: max_ops.unwrap_or(1) as u8,
            min_inst_length: min_inst_length.unwrap_or(1) as u8,
            encoding,
        },
        Limits {
            max_ops,
            min_inst_length,
            slot_in_address: is_ia64 && (max_ops == Some(1) || encoding == Encoding::Legacy),
        },
    )
}

fn machine(
    stated: &model::Target,
    named: &NamedMachine,
    format: Format,
    mistakes: &mut Mistakes,
) -> Option<Machine> {
    if matches!(stated.address_size, Field::Invalid) {
        return None;
    }
    let (named, span) = (named.machine?, stated.machine.span()?);
    let machine = Machine {
        address_size: stated
            .address_size
            .get()
            .map_or(named.address_size, |size| size.0),
        endian: stated
            .byte_order
            .get()
            .map_or(named.endian, |order| order.0),
        ..named
    };
    if format == Format::Rel && machine.relocations().is_none() {
        let (size, number) = (machine.address_size, machine.number.0);
        let message =
            format!("dwgen knows no relocation for {size}-byte addresses on ELF machine {number}");
        mistakes
            .add(span, message)
            .help(format!("build it with the format `exec`, or describe the machine with an `absolute` relocation type of {} bits", 8 * size));
    }
    Some(machine)
}
