//! Writes the model's `target` and `elf`, which give the fields of the ELF header.

use gimli::RunTimeEndian;
use object::elf;
use opdwarf_vocabulary::machine_yaml;
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex};

use crate::dumper::Dumper;
use crate::input::named_machine;

impl Dumper<'_> {
    /// The model's `target`.
    pub fn target(&self) -> Mapping {
        let (file, number) = (self.input.file, self.elf.header.machine);
        let machine = named_machine(number, file, self.elf.description);
        let name = match (self.elf.description, machine.names.first()) {
            (Some(description), _) => machine_yaml(description).into(),
            (None, Some(&name)) => name.into(),
            (None, None) => Yaml::from(number.0),
        };
        let mut target = Mapping::default().with("machine", name);
        if machine.address_size != file.address_size {
            target.put("address_size", file.address_size);
        }
        if machine.endian != file.endian {
            let is_big = file.endian == RunTimeEndian::Big;
            target.put("byte_order", if is_big { "big" } else { "little" });
        }
        target
    }

    /// The model's `elf`, with the fields that differ from those that the producer would choose.
    pub fn file_header(&self) -> Mapping {
        let (header, machine, mut keys) = (self.elf.header, self.elf.machine, Mapping::default());
        if header.flags != machine.usual_flags(!self.is_relocatable) {
            keys.put("flags", yaml::number(hex(header.flags.0)));
        }
        keys.put_if(header.os_abi != machine.os_abi(), "os_abi", header.os_abi.0);
        keys.put_if(header.abi_version != 0, "abi_version", header.abi_version);
        keys.put_if(header.file_type == elf::ET_DYN, "type", "dyn");
        keys.put_if(self.elf.is_final_object, "type", "rel");
        if !self.input.file.is_relocatable && !self.is_excerpt() {
            keys.put("entry", yaml::number(hex(header.entry)));
        }
        keys.put_some("segments", self.stated_segments());
        keys
    }
}
