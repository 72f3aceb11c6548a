//! Puts the model together: its head, its units, and the frames, sections and symbols after them.

use gimli::SectionId;
use opdwarf_producer::round_trip::{Aspect, Checksums, build_draft};
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::assumptions::{self, SectionEntry};
use crate::dumper::Dumper;
use crate::error::{Error, check_size};

/// A model takes more than this many bytes for each byte of its units.
const LEAST_GROWTH: usize = 3;

/// A model without its head and its checksums.
struct ModelBody {
    units: String,
    frames: Vec<Mapping>,
    sections: Vec<SectionEntry>,
    symbols: Vec<Mapping>,
    /// The keys of the model's own `assumes`.
    aspects: Vec<Aspect>,
}

impl Dumper<'_> {
    /// The model's text.
    pub fn model(&self) -> Result<String, Error> {
        if let Some(name) = &self.options.function {
            return self.text(&self.excerpt(name)?, &Checksums::new());
        }
        // Building a draft gives the checksums, and shows whether the model gives the file back.
        let (body, mut checksums) = (self.whole_file()?, Checksums::new());
        match build_draft(&self.text(&body, &checksums)?) {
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
        self.text(&body, &checksums)
    }

    fn excerpt(&self, function: &str) -> Result<ModelBody, Error> {
        self.select(function)?;
        let units = self.kept_units()?;
        let code: Vec<_> = self
            .selection
            .borrow()
            .code
            .values()
            .flatten()
            .cloned()
            .collect();
        let frames = self.frames(Some(&code));
        let link = self.supplementary_link();
        // The symbols and sections come last, since they list what the rest refers to.
        let symbols = self.kept_symbols(&code);
        let mut sections = self.kept_sections(&code);
        sections.extend(link);
        if self.assumes(Aspect::Dies) {
            self.warn("an expression or a reference does not decode, and any offset of a DIE in it is that in the whole file".to_owned());
        }
        self.note("An excerpt of the file's DWARF. Its code and data are zeros".to_owned());
        Ok(ModelBody {
            units,
            frames,
            sections,
            symbols,
            aspects: Vec::new(),
        })
    }

    fn whole_file(&self) -> Result<ModelBody, Error> {
        let size: usize = self.input.ends_of_units.iter().map(|&(_, end)| end).sum();
        check_size(size.saturating_mul(LEAST_GROWTH))?;
        if self.is_relocatable {
            for &(section, _) in &self.input.ends_of_units {
                let fields = self.elf.stated_offsets(section);
                let dies = fields.filter_map(|offset| self.input.die_containing((section, offset)));
                self.relocated_dies.borrow_mut().extend(dies);
            }
        }
        // The first pass only finds which DIEs need labels, and what refers to line tables.
        let list_references = self.list_references();
        self.all_units(&list_references)?;
        self.frames(None);
        for section in 0..self.input.file.debug.len() {
            if let Some(declared) = self.declared_section(section) {
                self.declared_tables(section, declared);
            }
        }
        if self.options.rows && self.has_offsets_in_line_tables() {
            self.writes_rows.set(false);
            self.warn(
                "line tables stay as opcodes, since the file holds offsets into them".to_owned(),
            );
        }
        let units = self.all_units(&list_references)?;

        let frames = self.frames(None);
        self.decide_on_large_contents(units.len());
        let mut sections = self.plain_sections();
        let debug_sections = self.debug_sections(&sections);
        sections.extend(debug_sections);
        Ok(ModelBody {
            units,
            frames,
            sections,
            symbols: self.all_symbols(),
            aspects: self.assumed.borrow().iter().copied().collect(),
        })
    }

    /// Whether a new encoding of the rows would make some offset or relocation stale.
    fn has_offsets_in_line_tables(&self) -> bool {
        let has_bytes_or_relocations = |section: usize| {
            self.decoded.borrow().get(&section) != Some(&self.input.bytes(section).len())
                || (self.is_relocatable && self.elf.stated_offsets(section).next().is_some())
        };
        let has_undecoded_macros =
            |section: usize| self.macros(section, self.input.is_dwo(section)).is_none();
        self.assumes(Aspect::Lines)
            || self
                .input
                .sections(SectionId::DebugLine)
                .any(has_bytes_or_relocations)
            || self
                .input
                .sections(SectionId::DebugMacro)
                .any(has_undecoded_macros)
    }

    fn text(&self, body: &ModelBody, checksums: &Checksums) -> Result<String, Error> {
        // The head may add a warning, which has to be among the comments.
        let head = self.head(body, checksums);
        let mut model = String::new();
        for note in self.notes.borrow().iter() {
            model += &yaml::comment(&format!("{note}."));
        }
        for warning in self.warnings.borrow().iter() {
            model += &yaml::comment(&format!("Warning: {warning}."));
        }
        head.write(&mut model, 0);
        if !body.units.is_empty() {
            model.extend(["units:\n", &body.units]);
        }
        let sections = body
            .sections
            .iter()
            .map(|section| section.with_checksums(checksums));
        let mut tail = Mapping::default();
        tail.put_some("frames", body.frames.clone());
        tail.put_some("sections", sections.collect::<Vec<_>>());
        tail.put_some("symbols", body.symbols.clone());
        tail.write(&mut model, 0);
        check_size(model.len())?;
        Ok(model)
    }

    /// The keys that come before `units`.
    fn head(&self, body: &ModelBody, checksums: &Checksums) -> Mapping {
        let mut head = Mapping::default()
            .with("version", 1_u8)
            .with("target", self.target());
        head.put_some("elf", self.file_header());
        head.put_if(self.is_relocatable, "format", "rel");
        let kind_of_file = if self.is_relocatable {
            "object"
        } else {
            "linked"
        };
        head.put_if(!self.is_excerpt(), "dump_of", kind_of_file);
        head.put_some(
            "assumes",
            assumptions::assumes("", &body.aspects, checksums),
        );
        head.put_some(
            "proposals",
            self.options.vocabulary.declared().proposals.clone(),
        );
        head
    }
}
