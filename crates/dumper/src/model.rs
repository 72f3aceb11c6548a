//! Puts the model together: the units with their tables, and then what stands beside them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use gimli::constants::*;
use gimli::{Encoding, Format, SectionId};
use opdwarf_producer::round_trip::{Aspect, Checksums, build_draft};
use opdwarf_vocabulary::Set;

use crate::assumptions::{self, Stated};
use crate::elf::ElfFile;
use crate::line_header::LineHeader;
use crate::lists::ListKind;
use crate::names::Names;
use crate::parse::{Address, Input, Place, Unit};
use crate::yaml::{self, Mapping, Yaml, hex};
use crate::{Dump, Error, Options, indexes, list_tables, proposals, select};

/// A model takes more than this many bytes for each one of DWARF.
const LEAST_GROWTH: usize = 3;

pub struct Dumper<'d> {
    pub input: &'d Input<'d>,
    pub elf: &'d ElfFile<'d>,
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
    /// What the units and tables refer to by numbers or in bytes.
    assumed: RefCell<BTreeSet<Aspect>>,
    /// Line tables are written as rows, and not as opcodes.
    pub writes_rows: Cell<bool>,
    pub keeps_large_contents: Cell<bool>,
    /// The DIEs that hold a field with a stated relocation.
    pub relocated_dies: RefCell<HashSet<Place>>,
    /// How much of each section is in the model as units and tables.
    pub decoded: RefCell<HashMap<usize, usize>>,
    keeps_abbreviations: OnceCell<bool>,
    warnings: RefCell<BTreeSet<String>>,
    /// Differences from the file that change no answer, for the comment at the model's start.
    notes: RefCell<BTreeSet<String>>,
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

/// A model, but for its head and its checksums.
struct Parts {
    units: String,
    frames: Vec<Mapping>,
    sections: Vec<Stated>,
    symbols: Vec<Mapping>,
    /// For the model's own `assumes`.
    aspects: Vec<Aspect>,
}

/// For each unit and for the end: the tables that stand alone before it, and its own.
type Tables = Vec<(Vec<Table>, Mapping)>;

impl<'d> Dumper<'d> {
    pub fn new(input: &'d Input<'d>, elf: &'d ElfFile<'d>, options: &'d Options) -> Self {
        let file = input.file;
        // One function has no code, and so needs no relocations but those that are derived.
        let can_relocate = match options.function {
            Some(_) => elf.machine.relocations().is_some(),
            None => elf.unrelocatable.is_none(),
        };
        let is_relocatable = file.is_relocatable && can_relocate && !elf.is_final_object;
        let mut warnings: BTreeSet<String> = elf.warnings.iter().cloned().collect();
        for cause in &file.unapplied {
            warnings.insert(format!("{cause}, so its field is dumped as it is stored"));
        }
        if let Some(cause) = &elf.unrelocatable
            && !is_relocatable
        {
            warnings.insert(format!(
                "{cause}; the model is of an executable, with each section at address 0"
            ));
        }
        Self {
            input,
            elf,
            options,
            is_relocatable,
            names: RefCell::new(Names::new(file, elf)),
            referred: RefCell::default(),
            selection: RefCell::default(),
            indexes: RefCell::default(),
            lists: RefCell::default(),
            lines: RefCell::default(),
            used_strings: RefCell::default(),
            assumed: RefCell::default(),
            writes_rows: Cell::new(options.rows),
            keeps_large_contents: Cell::new(true),
            relocated_dies: RefCell::default(),
            keeps_abbreviations: OnceCell::new(),
            decoded: RefCell::new(input.ends_of_units.iter().copied().collect()),
            warnings: RefCell::new(warnings),
            notes: RefCell::default(),
        }
    }

    /// Undecoded DIEs need their table as it was, and so does a fault or a padded LEB128 in a table.
    pub fn keeps_abbreviations(&self) -> bool {
        *self.keeps_abbreviations.get_or_init(|| {
            let input = self.input;
            let has_raw_units = input
                .ends_of_units
                .iter()
                .any(|&(section, end)| input.bytes(section)[end..].iter().any(|&byte| byte != 0));
            let mut tables = self.sections_called(SectionId::DebugAbbrev);
            has_raw_units
                || tables.any(|section| self.elf.refers_into(section))
                || input.units.is_empty()
                || input.units.iter().any(|unit| !input.entries(unit).is_sound)
        })
    }

    pub fn decoded_up_to(&self, (section, end): Place) {
        self.decoded.borrow_mut().insert(section, end);
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().insert(warning);
    }

    pub fn warn_of_bytes(&self, (section, offset): Place, what: &str) {
        let name = &self.input.file.debug[section].name;
        self.warn(format!("{name}+{offset:#x}: {what}, and stays as bytes"));
    }

    pub fn note(&self, note: String) {
        self.notes.borrow_mut().insert(note);
    }

    /// Records that a unit or a table refers to this by a number, or may do so in bytes.
    pub fn assume(&self, aspect: Aspect) {
        self.assumed.borrow_mut().insert(aspect);
    }

    pub fn assumes(&self, aspect: Aspect) -> bool {
        self.assumed.borrow().contains(&aspect)
    }

    pub fn check_size(&self, bytes: usize) -> Result<(), Error> {
        if bytes > opdwarf_yaml::MAX_BYTES {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }

    pub fn run(self) -> Result<Dump, Error> {
        let mut checksums = Checksums::new();
        let parts = match &self.options.function {
            Some(name) => self.one_function(name)?,
            None => self.whole_file()?,
        };
        if self.options.function.is_none() {
            let draft = self.text(&parts, &checksums)?;
            match build_draft(&draft) {
                Ok((built, actual)) => {
                    self.compare_with(&built.bytes);
                    checksums = actual;
                }
                Err(invalid) => {
                    let first = invalid.mistakes().first().map(ToString::to_string);
                    self.warn(format!(
                        "the model does not build: {}",
                        first.unwrap_or_default()
                    ));
                }
            }
        }
        Ok(Dump {
            model: self.text(&parts, &checksums)?,
            warnings: self.warnings.take().into_iter().collect(),
        })
    }

    fn one_function(&self, name: &str) -> Result<Parts, Error> {
        let mut units = String::new();
        self.select(name)?;
        self.kept_units(&mut units)?;
        let code: Vec<(Address, u64)> = self
            .selection
            .borrow()
            .code
            .values()
            .flatten()
            .cloned()
            .collect();
        let frames = self.frames(Some(&code));
        let link = self.supplementary_link();
        // These two come last, since they list what the rest refers to.
        let symbols = self.symbols_at(&code);
        let mut sections = self.sections_around(&code);
        sections.extend(link);
        if self.assumes(Aspect::Dies) {
            self.warn("an expression or a reference does not decode, and any offset of a DIE in it is that in the whole file".to_owned());
        }
        self.note("An excerpt of the file's DWARF. Its code and data are zeros".to_owned());
        Ok(Parts {
            units,
            frames,
            sections,
            symbols,
            aspects: Vec::new(),
        })
    }

    fn whole_file(&self) -> Result<Parts, Error> {
        let size: usize = self.input.ends_of_units.iter().map(|&(_, end)| end).sum();
        self.check_size(size.saturating_mul(LEAST_GROWTH))?;
        if self.is_relocatable {
            for &(section, _) in &self.input.ends_of_units {
                let fields = self.elf.stated_offsets(section);
                let dies = fields.filter_map(|offset| self.relocated_die((section, offset)));
                self.relocated_dies.borrow_mut().extend(dies);
            }
        }
        // The first time only finds which DIEs need labels, and what refers to line tables.
        let (uses, mut units) = (self.list_uses(), String::new());
        self.all_units(&uses, &mut units)?;
        if self.options.rows && self.has_offsets_in_line_tables() {
            self.writes_rows.set(false);
            self.warn(
                "line tables stay as opcodes, since the file holds offsets into them".to_owned(),
            );
        }
        units.clear();
        self.all_units(&uses, &mut units)?;

        let frames = self.frames(None);
        self.weigh_contents(units.len());
        let mut sections = self.plain_sections();
        let debug_sections = self.debug_sections(&sections);
        sections.extend(debug_sections);
        Ok(Parts {
            units,
            frames,
            sections,
            symbols: self.all_symbols(),
            aspects: self.assumed.borrow().iter().copied().collect(),
        })
    }

    /// Whether a new encoding of the rows would leave some offset or relocation behind.
    fn has_offsets_in_line_tables(&self) -> bool {
        let is_pinned = |section: usize| {
            self.decoded.borrow().get(&section) != Some(&self.input.bytes(section).len())
                || (self.is_relocatable && self.elf.stated_offsets(section).next().is_some())
        };
        let has_undecoded_macros = |is_split: bool| {
            let section = self.input.section(SectionId::DebugMacro, is_split);
            section.is_some_and(|section| self.macros(section, is_split).is_none())
        };
        self.assumes(Aspect::Lines)
            || self.sections_called(SectionId::DebugLine).any(is_pinned)
            || [false, true].into_iter().any(has_undecoded_macros)
    }

    fn text(&self, parts: &Parts, checksums: &Checksums) -> Result<String, Error> {
        // It may add a warning, which has to be among the comments.
        let file_header = self.file_header();
        let mut model = String::new();
        for note in self.notes.borrow().iter() {
            model += &yaml::comment(&format!("{note}."));
        }
        for warning in self.warnings.borrow().iter() {
            model += &yaml::comment(&format!("Warning: {warning}."));
        }
        let mut head = Mapping::default()
            .with("version", 1_u8)
            .with("target", self.target());
        head.put_some("elf", file_header);
        head.put_if(self.is_relocatable, "format", "rel");
        if self.options.function.is_none() {
            head.put(
                "dump_of",
                if self.is_relocatable {
                    "object"
                } else {
                    "linked"
                },
            );
        }
        head.put_some(
            "assumes",
            assumptions::assumes("", &parts.aspects, checksums),
        );
        head.put_some(
            "proposals",
            Vec::from_iter(proposals::merged(&self.options.vocabulary)),
        );
        head.write(&mut model, 0);
        if !parts.units.is_empty() {
            model.extend(["units:\n", &parts.units]);
        }
        let sections = parts
            .sections
            .iter()
            .map(|section| section.entry(checksums));
        let mut tail = Mapping::default();
        tail.put_some("frames", parts.frames.clone());
        tail.put_some("sections", sections.collect::<Vec<_>>());
        tail.put_some("symbols", parts.symbols.clone());
        tail.write(&mut model, 0);
        self.check_size(model.len())?;
        Ok(model)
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
                let mut offset = hex(unit.abbrev_offset as u64);
                if self.is_relocatable
                    && !unit.is_split()
                    && self.input.section(SectionId::DebugAbbrev, false).is_some()
                {
                    offset = format!("{}+{offset}", SectionId::DebugAbbrev.name());
                }
                header.put("debug_abbrev_offset", yaml::number(offset));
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
                self.warn(warning.to_owned());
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
            if label.is_none() {
                self.assume(Aspect::Dies);
            }
            keys.put(
                "type_die",
                yaml::number(label.unwrap_or_else(|| hex(offset as u64))),
            );
        }
        keys
    }
}
