//! Puts the model together: the units with their tables, and then what stands beside them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use gimli::constants::*;
use gimli::{Encoding, Format, SectionId};
use opdwarf_vocabulary::internal::{Machine, Set};

use crate::line_header::LineHeader;
use crate::lists::ListKind;
use crate::names::Names;
use crate::parse::{Address, Input, Place, Unit};
use crate::yaml::{self, Mapping, Yaml, hex};
use crate::{Dump, Error, Options, indexes, list_tables, proposals, sections, select};

/// A model takes more than this many bytes for each one of DWARF.
const LEAST_GROWTH: usize = 3;

pub struct Dumper<'d> {
    pub input: &'d Input<'d>,
    pub options: &'d Options,
    /// The model keeps the file's relocations. For an unknown machine it cannot.
    pub is_relocatable: bool,
    pub names: RefCell<Names>,
    /// The DIEs that were given labels lately.
    pub referred: RefCell<Vec<Place>>,
    pub selection: RefCell<select::Selection>,
    pub indexes: RefCell<HashMap<Place, indexes::Index>>,
    pub lists: RefCell<list_tables::Placed>,
    pub lines: RefCell<HashMap<Place, Rc<LineHeader<'d>>>>,
    pub used_strings: RefCell<HashSet<Place>>,
    /// Some value holds a string's offset or index as a number.
    pub keeps_strings: Cell<bool>,
    /// How much of each section is in the model as units and tables.
    pub decoded: RefCell<HashMap<usize, usize>>,
    keeps_abbreviations: OnceCell<bool>,
    pub warnings: RefCell<BTreeSet<String>>,
}

/// One unit's part of a section.
pub struct Table {
    /// None makes a unit of it that has no DIEs.
    pub owner: Option<usize>,
    pub encoding: Encoding,
    pub is_split: bool,
    pub key: &'static str,
    pub body: Mapping,
}

/// For each unit and for the end: the tables that stand alone before it, and its own.
type Tables = Vec<(Vec<Table>, Mapping)>;

impl<'d> Dumper<'d> {
    pub fn new(input: &'d Input<'d>, options: &'d Options) -> Self {
        let file = input.file;
        let machine = Machine {
            address_size: file.address_size,
            endian: file.endian,
            ..sections::machine(file)
        };
        Self {
            input,
            options,
            is_relocatable: file.is_relocatable && machine.relocations().is_some(),
            names: RefCell::new(Names::new(file)),
            referred: RefCell::default(),
            selection: RefCell::default(),
            indexes: RefCell::default(),
            lists: RefCell::default(),
            lines: RefCell::default(),
            used_strings: RefCell::default(),
            keeps_strings: Cell::new(false),
            keeps_abbreviations: OnceCell::new(),
            decoded: RefCell::new(input.ends_of_units.iter().copied().collect()),
            warnings: RefCell::new(
                file.unapplied
                    .iter()
                    .map(|cause| format!("{cause}, so its field is dumped as it is stored"))
                    .collect(),
            ),
        }
    }

    /// Undecoded DIEs need their table as it was, and so does a fault in a table.
    pub fn keeps_abbreviations(&self) -> bool {
        *self.keeps_abbreviations.get_or_init(|| {
            let input = self.input;
            let has_raw_units = input
                .ends_of_units
                .iter()
                .any(|&(section, end)| input.bytes(section)[end..].iter().any(|&byte| byte != 0));
            has_raw_units
                || input.units.is_empty()
                || input.units.iter().any(|unit| !input.entries(unit).is_sound)
        })
    }

    pub fn decoded_up_to(&self, (section, end): Place) {
        self.decoded.borrow_mut().insert(section, end);
    }

    pub fn warn(&self, (section, offset): Place, what: &str) {
        let name = &self.input.file.debug[section].name;
        self.warnings
            .borrow_mut()
            .insert(format!("{name}+{offset:#x}: {what}, and stays as bytes"));
    }

    pub fn check_size(&self, bytes: usize) -> Result<(), Error> {
        if bytes > opdwarf_yaml::MAX_BYTES {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }

    pub fn run(self) -> Result<Dump, Error> {
        let mut units = String::new();
        let code: Option<Vec<(Address, u64)>> = match &self.options.function {
            Some(name) => {
                self.select(name)?;
                self.kept_units(&mut units)?;
                Some(
                    self.selection
                        .borrow()
                        .code
                        .values()
                        .flatten()
                        .cloned()
                        .collect(),
                )
            }
            None => {
                let size: usize = self.input.ends_of_units.iter().map(|&(_, end)| end).sum();
                self.check_size(size.saturating_mul(LEAST_GROWTH))?;
                // The first time only finds which DIEs need labels.
                let uses = self.list_uses();
                self.all_units(&uses, &mut units)?;
                units.clear();
                self.all_units(&uses, &mut units)?;
                None
            }
        };
        let frames = self.frames(code.as_deref());
        let raw = if code.is_some() {
            self.supplementary_link()
        } else {
            self.raw_sections()
        };
        // These two come last, since they list what the rest refers to.
        let symbols = self.symbols(code.as_deref());
        let mut sections = self.loaded_sections(code.as_deref());
        sections.extend(raw);

        let mut head = Mapping::default()
            .with("version", 1_u8)
            .with("target", self.target());
        head.put_if(self.is_relocatable, "format", "rel");
        head.put_some(
            "proposals",
            Vec::from_iter(proposals::merged(&self.options.vocabulary)),
        );
        let mut tail = Mapping::default();
        tail.put_some("frames", frames);
        tail.put_some("sections", sections);
        tail.put_some("symbols", symbols);

        let mut model = String::new();
        head.write(&mut model, 0);
        model.extend([if units.is_empty() { "" } else { "units:\n" }, &units]);
        tail.write(&mut model, 0);
        self.check_size(model.len())?;
        Ok(Dump {
            model,
            warnings: self.warnings.take().into_iter().collect(),
        })
    }

    fn tables(&self, uses: &[list_tables::Use]) -> Tables {
        // Lists come after the addresses, which they may index.
        let mut sections = vec![
            self.index_tables(SectionId::DebugAddr, false),
            self.aranges(),
        ];
        for is_split in [false, true] {
            sections.push(self.index_tables(SectionId::DebugStrOffsets, is_split));
            for (kind, version) in [
                (ListKind::Ranges, 4),
                (ListKind::Ranges, 5),
                (ListKind::Locations, 4),
                (ListKind::Locations, 5),
            ] {
                sections.push(self.list_tables(kind, version, is_split, uses));
            }
            sections.push(self.line_tables(is_split));
        }
        let mut all: Tables = (0..=self.input.units.len())
            .map(|_| Default::default())
            .collect();
        for section in sections {
            let mut alone = Vec::new();
            for table in section {
                match table.owner {
                    None => alone.push(table),
                    Some(owner) => {
                        all[owner].0.append(&mut alone);
                        all[owner].1.put(table.key, table.body);
                    }
                }
            }
            all[self.input.units.len()].0.append(&mut alone);
        }
        all
    }

    fn all_units(&self, uses: &[list_tables::Use], out: &mut String) -> Result<(), Error> {
        let tables = self.tables(uses);
        let abbreviations: HashSet<_> = self
            .input
            .units
            .iter()
            .map(|unit| (unit.is_split(), unit.abbrev_offset))
            .collect();
        let is_shared = abbreviations.iter().all(|&(_, offset)| offset == 0);
        for ((alone, own), unit) in tables
            .into_iter()
            .zip(self.input.units.iter().map(Some).chain([None]))
        {
            for table in alone {
                let mut keys = self.encoding(table.encoding);
                keys.put_if(table.is_split, "type", "split_compile");
                Yaml::from(keys.with(table.key, table.body)).write_item(out, 2);
            }
            let Some(unit) = unit else {
                break;
            };
            let (mut keys, mut header) = (self.unit_keys(unit), Mapping::default());
            if self.keeps_abbreviations() {
                header.put(
                    "debug_abbrev_offset",
                    yaml::number(hex(unit.abbrev_offset as u64)),
                );
            } else if !is_shared {
                let table = self.label((usize::from(unit.is_split()), unit.abbrev_offset), "table");
                keys.put("abbreviations", Mapping::default().with("table", table));
            }
            header.0.extend(
                unit.faults
                    .iter()
                    .map(|&(field, value)| (field.to_owned(), yaml::number(hex(value)))),
            );
            keys.put_some("header", header);
            self.unit(unit, keys, &own, out)?;
        }
        Ok(())
    }

    fn kept_units(&self, out: &mut String) -> Result<(), Error> {
        for unit in self
            .input
            .units
            .iter()
            .filter(|unit| self.keep((unit.section, unit.body)).is_some())
        {
            let mut own = Mapping::default();
            if unit.is_split() {
                let warning = "this is a split unit, so the model lacks its skeleton's addresses, files and rows";
                self.warnings.borrow_mut().insert(warning.to_owned());
            }
            let code = self.selection.borrow().code.get(&unit.index).cloned();
            if let Some((header, code)) = self.line_header_of(unit).zip(code) {
                let mut lines = Mapping::default();
                self.line_parameters(&header, unit.encoding, &mut lines);
                own.put("lines", lines.with("rows", self.rows_of(&header, &code)));
            }
            self.unit(unit, self.unit_keys(unit), &own, out)?;
        }
        Ok(())
    }

    fn unit(
        &self,
        unit: &Unit,
        keys: Mapping,
        tables: &Mapping,
        out: &mut String,
    ) -> Result<(), Error> {
        keys.write_open_item(out, 2);
        out.push_str(if unit.body == unit.end {
            "    dies: []\n"
        } else {
            "    dies:\n"
        });
        match self.options.function {
            Some(_) => self.kept_dies(unit, 6, out)?,
            None => self.dies(unit, 6, out)?,
        }
        tables.write(out, 4);
        self.check_size(out.len())
    }

    fn encoding(&self, encoding: Encoding) -> Mapping {
        let mut keys = Mapping::default().with("version", encoding.version);
        keys.put_if(encoding.format == Format::Dwarf64, "dwarf64", true);
        keys.put_if(
            encoding.address_size != self.input.file.address_size,
            "address_size",
            encoding.address_size,
        );
        keys
    }

    fn unit_keys(&self, unit: &Unit) -> Mapping {
        let mut keys = self.encoding(unit.encoding);
        let root = self
            .input
            .entries(unit)
            .list
            .iter()
            .find_map(|entry| entry.abbreviation.as_ref());
        let implied = match root.map(|root| root.tag) {
            Some(DW_TAG_type_unit) => DW_UT_type,
            Some(DW_TAG_partial_unit) if unit.encoding.version >= 5 => DW_UT_partial,
            Some(DW_TAG_skeleton_unit) => DW_UT_skeleton,
            _ => DW_UT_compile,
        };
        let name = self
            .options
            .vocabulary
            .names(Set::UnitType)
            .name(unit.kind.0.into());
        keys.put_if(
            unit.kind != implied,
            "type",
            name.map_or(Yaml::from(unit.kind.0), Yaml::from),
        );
        if let Some(id) = unit.id {
            keys.put(
                if unit.type_offset.is_some() {
                    "signature"
                } else {
                    "dwo_id"
                },
                yaml::number(hex(id)),
            );
        }
        if let Some(offset) = unit.type_offset {
            let label = self
                .input
                .referred(unit, offset as i128, true)
                .and_then(|place| self.die_label(place));
            keys.put(
                "type_die",
                yaml::number(label.unwrap_or_else(|| hex(offset as u64))),
            );
        }
        keys
    }
}
