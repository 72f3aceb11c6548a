//! The file as a tracer meets it: a kernel, a module or a user's program.

use std::collections::HashMap;
use std::sync::OnceLock;

use object::{Object, ObjectKind, ObjectSection};
use opdwarf_reader::internal::Units;
use opdwarf_variables::internal::Cfi;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Kernel,
    Module,
    User,
    /// An object or a fixture, which shows no sign of the others. It gets kprobes.
    Bare,
}

pub struct Target<'t, 'a> {
    /// The file's own units, not a split file's.
    pub(crate) units: &'t Units<'a>,
    pub(crate) cfi: Cfi<'a>,
    pub(crate) machine: u16,
    pub(crate) is_little_endian: bool,
    /// perf reads call frame information only from the file that has the DWARF.
    pub(crate) has_own_cfi: bool,
    kind: OnceLock<Kind>,
    functions: OnceLock<HashMap<&'a str, Vec<u64>>>,
}

impl<'t, 'a> Target<'t, 'a> {
    pub fn new(units: &'t Units<'a>) -> Self {
        let elf = object::File::parse(units.elf()).ok();
        let has = |name| {
            let section = elf.as_ref().and_then(|elf| elf.section_by_name(name));
            section.is_some_and(|it| it.file_range().is_some_and(|(_, size)| size > 0))
        };
        Self {
            units,
            cfi: Cfi::new(units),
            machine: units.machine(),
            is_little_endian: elf.as_ref().is_none_or(Object::is_little_endian),
            has_own_cfi: has(".eh_frame") || has(".debug_frame"),
            kind: OnceLock::new(),
            functions: OnceLock::new(),
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        *self.kind.get_or_init(|| {
            let sections = self.units.layout().sections();
            let has = |name: &str| sections.iter().any(|section| section.name == name);
            let defines = |name: &&str| !self.units.symbols().named(name).is_empty();
            let is_object = object::File::parse(self.units.elf())
                .is_ok_and(|elf| elf.kind() == ObjectKind::Relocatable);
            if is_object && (has(".modinfo") || has(".gnu.linkonce.this_module")) {
                Kind::Module
            } else if has("__ksymtab") || has(".init.text") {
                Kind::Kernel
            } else if is_object {
                Kind::Bare
            } else if has(".dynamic") || ["__libc_start_main", "runtime.main"].iter().any(defines) {
                Kind::User
            } else {
                Kind::Bare
            }
        })
    }

    /// The name of the symbol that holds an address.
    pub(crate) fn symbol_at(&self, pc: u64) -> Option<&'a str> {
        self.units.symbols().at(pc).map(|symbol| symbol.name)
    }

    /// Where the functions of this name and their clones start, without their parts.
    pub(crate) fn functions_named(&self, name: &str) -> &[u64] {
        let index = || {
            let mut index = HashMap::<&str, Vec<u64>>::new();
            for symbol in self.units.symbols().within(0..=u64::MAX) {
                let is_part = [".cold", ".part"].iter().any(|it| symbol.name.contains(it));
                if symbol.section.is_code && symbol.size > 0 && !is_part {
                    let plain = symbol.name.split('.').next().unwrap_or_default();
                    index.entry(plain).or_default().push(symbol.address);
                }
            }
            index.values_mut().for_each(Vec::dedup);
            index
        };
        let found = self.functions.get_or_init(index).get(name);
        found.map_or(&[], Vec::as_slice)
    }

    /// Where a uprobe goes: the address's offset in the file that runs. A debug file does not say.
    pub(crate) fn file_offset(&self, pc: u64) -> Option<u64> {
        let elf =
            object::File::parse(self.units.stripped_elf().unwrap_or(self.units.elf())).ok()?;
        elf.sections().find_map(|section| {
            let (start, size) = section.file_range().filter(|_| section.address() > 0)?;
            let offset = pc.checked_sub(section.address()).filter(|&it| it < size)?;
            start.checked_add(offset)
        })
    }
}
