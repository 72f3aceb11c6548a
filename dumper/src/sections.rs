//! The model's `target`, `sections` and `symbols`.

use std::collections::HashSet;

use gimli::{RunTimeEndian, SectionId};
use opdwarf_reader::internal::{Base, LoadedSection, RawFile, RawSymbol};
use opdwarf_vocabulary::internal::{MACHINES, Machine};

use crate::expressions::string_operand;
use crate::model::Dumper;
use crate::parse::Address;
use crate::yaml::{self, Mapping, hex};

/// Larger code becomes a section that takes no room, to stay within the producer's limit.
const MAX_CODE_BYTES: u64 = 512 << 20;
/// Sections that hold no offsets of strings.
const SELF_CONTAINED: [&str; 12] = [
    "pubnames",
    "pubtypes",
    "gnu_pubnames",
    "gnu_pubtypes",
    "gdb_scripts",
    "macinfo",
    "frame",
    "aranges",
    "ranges",
    "rnglists",
    "addr",
    "sup",
];

pub fn machine(file: &RawFile<'_>) -> Machine {
    let same = |machine: &&Machine| machine.number.0 == file.machine;
    let exact = MACHINES
        .iter()
        .filter(same)
        .find(|machine| (machine.address_size, machine.endian) == (file.address_size, file.endian));
    exact
        .or(MACHINES.iter().find(same))
        .copied()
        .unwrap_or(Machine::numbered(file.machine))
}

impl Dumper<'_> {
    pub fn target(&self) -> Mapping {
        let (file, machine) = (self.input.file, machine(self.input.file));
        let mut target = Mapping::default().with(
            "machine",
            machine
                .names
                .first()
                .map_or(yaml::Yaml::from(file.machine), |&name| name.into()),
        );
        target.put_if(
            machine.address_size != file.address_size,
            "address_size",
            file.address_size,
        );
        target.put_if(
            machine.endian != file.endian,
            "byte_order",
            if file.endian == RunTimeEndian::Big {
                "big"
            } else {
                "little"
            },
        );
        target
    }

    pub fn address_of(&self, symbol: &RawSymbol) -> Address {
        Address(
            self.input
                .file
                .is_relocatable
                .then_some(Base::Loaded(symbol.section)),
            symbol.value,
        )
    }

    /// With `code`, only the symbols that start there.
    pub fn symbols(&self, code: Option<&[(Address, u64)]>) -> Vec<Mapping> {
        let is_kept = |symbol: &&RawSymbol| {
            let address = self.address_of(symbol);
            code.is_none_or(|code| code.iter().any(|(start, _)| address.names(start)))
        };
        let defined = self
            .input
            .file
            .symbols
            .iter()
            .filter(is_kept)
            .map(|symbol| {
                let mut out = Mapping::default().with("name", symbol.name.as_str()).with(
                    "address",
                    yaml::number(self.address(&self.address_of(symbol))),
                );
                out.put_if(symbol.size > 0, "size", yaml::number(hex(symbol.size)));
                out.put_if(!symbol.is_global, "global", false);
                out
            });
        let mut all: Vec<Mapping> = defined.collect();
        let names = self.names.borrow();
        all.extend(names.used.iter().filter_map(|base| match base {
            Base::Undefined(name) => {
                Some(Mapping::default().with("name", names.undefined.get(name)?.as_str()))
            }
            _ => None,
        }));
        all
    }

    /// Their sizes and places only: code is not DWARF.
    pub fn loaded_sections(&self, code: Option<&[(Address, u64)]>) -> Vec<Mapping> {
        let (names, mut total) = (self.names.borrow(), 0_u64);
        let with_symbols: HashSet<usize> = self
            .input
            .file
            .symbols
            .iter()
            .map(|symbol| symbol.section)
            .collect();
        let highest = u64::MAX >> (64 - 8 * self.input.file.address_size);
        let sections = self
            .input
            .file
            .loaded
            .iter()
            .zip(&names.sections)
            .enumerate()
            .filter_map(|(index, (section, name))| {
                let (address, size) = match code {
                    _ if self.is_relocatable => (section.is_code && code.is_none()
                        || names.used.contains(&Base::Loaded(index)))
                    .then_some((0, section.size))?,
                    Some(code) => self.part_of(section, code)?,
                    None => (section.is_code || with_symbols.contains(&index))
                        .then_some((section.address, section.size))?,
                };
                let size = size.min(highest - address);
                total = total.saturating_add(if section.is_code { size } else { 0 });
                let is_code = section.is_code && total <= MAX_CODE_BYTES;
                let mut out = Mapping::default().with("name", name.as_str());
                out.put_if(
                    !is_code || !(name == ".text" || name.starts_with(".text.")),
                    "kind",
                    if is_code { "code" } else { "bss" },
                );
                out.put_if(!self.is_relocatable, "address", yaml::number(hex(address)));
                Some(out.with("size", yaml::number(hex(size))))
            });
        sections.collect()
    }

    /// From its unit's base address on, since readers take what lies below all code as discarded.
    fn part_of(&self, section: &LoadedSection, code: &[(Address, u64)]) -> Option<(u64, u64)> {
        let holds = |address: &u64| {
            section.is_code
                && address
                    .checked_sub(section.address)
                    .is_some_and(|offset| offset < section.size)
        };
        let bases: Vec<u64> = self
            .selection
            .borrow()
            .code
            .keys()
            .map(|&unit| self.unit_base(&self.input.units[unit]).1)
            .collect();
        let inside = || {
            code.iter()
                .map(|(start, size)| (start.1, *size))
                .chain(bases.iter().map(|&base| (base, 1)))
                .filter(|(start, _)| holds(start))
        };
        let start = inside().map(|(start, _)| start).min()?;
        Some((
            start,
            inside()
                .map(|(from, size)| from.saturating_add(size))
                .max()?
                - start,
        ))
    }

    /// What is left of each debug section once its units and tables are written.
    pub fn raw_sections(&self) -> Vec<Mapping> {
        let (debug, decoded) = (&self.input.file.debug, self.decoded.borrow());
        let of = |id: SectionId| {
            [false, true]
                .into_iter()
                .filter_map(move |is_split| self.input.section(id, is_split))
        };
        let strings: Vec<usize> = of(SectionId::DebugStr)
            .chain(of(SectionId::DebugLineStr))
            .collect();
        let abbreviations: Vec<usize> = of(SectionId::DebugAbbrev).collect();

        let (mut all, mut keeps_strings) = (
            Vec::new(),
            self.keeps_strings.get() || self.keeps_abbreviations(),
        );
        for (index, section) in debug
            .iter()
            .enumerate()
            .filter(|(index, _)| !strings.contains(index))
        {
            let is_derived = abbreviations.contains(&index) && !self.keeps_abbreviations();
            let start = decoded.get(&index).copied();
            if is_derived || start.unwrap_or(0) == section.bytes.len() {
                continue;
            }
            let is_self_contained = section
                .name
                .strip_prefix(".debug_")
                .is_none_or(|stem| SELF_CONTAINED.contains(&stem));
            keeps_strings |= !is_self_contained;
            let mut out = Mapping::default().with("name", section.name.as_str());
            out.put_if(abbreviations.contains(&index), "place", "instead");
            if let Some(start) = start.filter(|&start| start > 0 || section.name != ".debug_ranges")
            {
                self.warn((index, start), "the rest of the section does not decode");
                out.put_if(start > 0, "place", "after");
            }
            all.push(out.with(
                "data",
                self.data(index, start.unwrap_or(0)..section.bytes.len()),
            ));
        }
        all.extend(
            strings
                .into_iter()
                .filter_map(|section| self.raw_strings(section, keeps_strings)),
        );
        all
    }

    /// All strings at their old offsets, if bytes may refer to them, or if the model lacks some.
    fn raw_strings(&self, section: usize, is_referred_to: bool) -> Option<Mapping> {
        let (used, mut offset) = (self.used_strings.borrow(), 0);
        let strings = self.input.bytes(section).split_inclusive(|&byte| byte == 0);
        let places: Vec<_> = strings
            .map(|string| {
                offset += string.len();
                (offset - string.len(), string)
            })
            .collect();
        let is_lost = |(start, string): &(usize, &[u8])| {
            string.len() > 1 && !used.contains(&(section, *start))
        };
        if places.is_empty() || !(is_referred_to || places.iter().any(is_lost)) {
            return None;
        }
        let items = places.into_iter().flat_map(|(start, string)| {
            match string.strip_suffix(&[0]).and_then(string_operand) {
                Some(operand) => vec![format!("string {operand}")],
                None => self.data(section, start..start + string.len()),
            }
        });
        Some(
            Mapping::default()
                .with("name", self.input.file.debug[section].name.as_str())
                .with("data", items.collect::<Vec<_>>()),
        )
    }

    /// With one function, only the link to a supplementary file still holds.
    pub fn supplementary_link(&self) -> Vec<Mapping> {
        let links = self
            .input
            .file
            .debug
            .iter()
            .enumerate()
            .filter(|(_, section)| [".gnu_debugaltlink", ".debug_sup"].contains(&&*section.name));
        links
            .map(|(index, section)| {
                Mapping::default()
                    .with("name", section.name.as_str())
                    .with("data", self.data(index, 0..section.bytes.len()))
            })
            .collect()
    }
}
