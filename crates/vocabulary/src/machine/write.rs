//! Writes a machine's description as YAML, so that a dump can hold its own copy.

use opdwarf_codes::{MachineDescription, RegisterNames, RelocationMeaning, Width};
use opdwarf_yaml::write::{self as yaml, Mapping};

use super::description::{EFFECTS, EffectWord};
use super::register_list::split_index;

/// The YAML that [`read_machine`](super::read_machine) reads as this description.
pub fn machine_yaml(machine: &MachineDescription) -> Mapping {
    let mut keys = Mapping::default()
        .with("version", 1_u8)
        .with("name", machine.name.as_str())
        .with("number", machine.number);
    if let Some(flags) = machine.flags {
        keys.put("flags", yaml::number(yaml::hex(flags)));
    }
    if let Some(os_abi) = machine.os_abi {
        keys.put("os_abi", os_abi);
    }
    keys.put("address_size", machine.address_size);
    keys.put(
        "byte_order",
        if machine.is_big_endian {
            "big"
        } else {
            "little"
        },
    );
    for (key, value) in [
        ("max_ops", machine.max_ops),
        ("min_inst_length", machine.min_inst_length),
    ] {
        if let Some(value) = value {
            keys.put(key, value);
        }
    }
    keys.put_some("registers", registers(&machine.registers));
    if let Some(relocations) = &machine.relocations {
        keys.put(
            "relocation_format",
            if relocations.has_addend {
                "rela"
            } else {
                "rel"
            },
        );
        keys.put(
            "relocations",
            Vec::from_iter(relocations.types.iter().map(relocation)),
        );
    }
    keys
}

/// The registers in their order, with each run as one key.
fn registers(registers: &RegisterNames) -> Mapping {
    let all = Vec::from_iter(registers.all());
    let continues = |before: &(&str, u32), after: &(&str, u32)| {
        let next =
            split_index(before.0).and_then(|(prefix, index)| Some((prefix, index.checked_add(1)?)));
        next.is_some() && next == split_index(after.0) && before.1.checked_add(1) == Some(after.1)
    };
    let mut keys = Mapping::default();
    for run in all.chunk_by(continues) {
        let key = match run {
            [(first, _), .., (last, _)] => format!("{first}..{last}"),
            _ => run[0].0.to_owned(),
        };
        keys.put(&yaml::quoted(&key), u64::from(run[0].1));
    }
    keys
}

fn relocation(meaning: &RelocationMeaning) -> Mapping {
    let mut keys = Mapping::default().with("type", u64::from(meaning.r_type));
    if let Some(name) = &meaning.name {
        keys.put("name", name.as_str());
    }
    let effect = EffectWord(meaning.effect, meaning.is_section_offset);
    if let Some((word, _)) = EFFECTS.iter().find(|(_, known)| *known == effect) {
        keys.put("effect", *word);
    }
    match meaning.width {
        Width::Bits(bits) => keys.put_if(bits > 0, "bits", bits),
        Width::Uleb128 => keys.put("bits", "uleb128"),
    }
    keys.put_if(meaning.bias > 0, "bias", meaning.bias);
    keys.put_if(meaning.adds_contents, "adds_contents", true);
    keys
}
