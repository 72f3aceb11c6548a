//! Writes the program model (`docs/program-model.md`).

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use opdwarf_vocabulary::Machine;
use opdwarf_yaml::write::{self, Mapping};

use crate::image::Image;
use crate::mir::Module;
use crate::target::Target;
use crate::unit::{Function, Unit, address_scalar};

pub struct Model<'i> {
    image: &'i Image,
    /// What is added to the addresses in each section.
    bases: BTreeMap<usize, u64>,
    text: String,
}

impl<'i> Model<'i> {
    pub fn new(image: &'i Image, target: &dyn Target) -> Self {
        // An object's sections all start at 0, and a model has one address space.
        let mut sections: Vec<_> = image.sections.iter().collect();
        sections.sort_by_key(|(_, section)| section.name != ".text");
        let (mut bases, mut symbols, mut end) = (BTreeMap::new(), Vec::new(), 0_u64);
        let mut names: HashMap<&str, usize> = HashMap::new();
        sections
            .iter()
            .for_each(|(_, section)| *names.entry(&section.name).or_default() += 1);
        for (&index, section) in sections {
            let base = if image.is_relocatable {
                end.next_multiple_of(section.alignment.min(1 << 16))
            } else {
                0
            };
            end = base + section.bytes.len() as u64;
            bases.insert(index, base);
            if image.is_relocatable
                && section.name != ".text"
                && names[section.name.as_str()] == 1
                && image.named(&section.name).is_empty()
            {
                symbols.push(
                    Mapping::default()
                        .with("name", section.name.as_str())
                        .with("address", address_scalar(base))
                        .with("global", false),
                );
            }
        }

        let description = target.description();
        let target = Mapping::default()
            .with("machine", description.machine)
            .with("max_ops", description.max_ops)
            .with("min_inst_length", description.word_size);
        let mut text = String::new();
        let mut head = Mapping::default()
            .with("version", 1_u8)
            .with("target", target);
        let mut header = Mapping::default().with("flags", address_scalar(image.flags.0.into()));
        let usual_abi = Machine::numbered(image.machine.0).os_abi();
        header.put_if(image.os_abi != usual_abi, "os_abi", image.os_abi.0);
        head.put("elf", header);
        head.put_some("symbols", symbols);
        head.write(&mut text, 0);
        text.push_str("units:\n");
        Self { image, bases, text }
    }

    /// One unit for each `DICompileUnit` that has some of these functions.
    pub fn add<'m>(
        &mut self,
        module: &Module<'m>,
        functions: &[Function<'_, 'm>],
        ir: &Path,
        flags: &[String],
    ) {
        let unit_of =
            |function: &Function<'_, 'm>| module.metadata.follow(function.subprogram?, "unit");
        let (mut seen, first) = (HashSet::new(), functions.iter().find_map(unit_of));
        let key = |function: &Function<'_, 'm>| unit_of(function).or(first).map(|unit| unit.key);
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        functions
            .iter()
            .for_each(|function| groups.entry(key(function)).or_default().push(function));
        for function in functions
            .iter()
            .filter(|function| seen.insert(key(function)))
        {
            let mut unit = Unit::new(module, unit_of(function).or(first), &groups[&key(function)]);
            for function in &groups[&key(function)] {
                unit.add(
                    function,
                    self.bases[&function.symbol.section] + function.symbol.address,
                    self.image.code(function.symbol),
                );
            }
            let origin = format!("llc {} {}", flags.join(" "), ir.display());
            self.text.extend(["  ", &write::comment(&origin)]);
            unit.finish().write_open_item(&mut self.text, 2);
        }
    }

    /// A comment, so that the model itself says what it lacks.
    pub fn warn(&mut self, warning: &str) {
        self.text += &write::comment(&format!("Warning: {warning}."));
    }

    pub fn finish(self) -> String {
        self.text
    }
}
