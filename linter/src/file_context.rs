//! What the rules know about a whole file, or about one of its split files.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gimli::SectionId;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::Units;
use opdwarf_tracers::target::Target;
use opdwarf_vocabulary::Vocabulary;

use crate::code::Code;
use crate::finding::Finding;
use crate::gaps::Gaps;
use crate::options::Options;
use crate::targets::OtherUnits;

/// Something that several rules or units need to know. `FileContext::analysis` works it out once.
///
/// `new` must not use rayon: while it waited, its thread could take up a task that waits for it. The
/// exception is an analysis that a `Check::Alone` asks for first.
pub trait FileAnalysis: Any + Send + Sync {
    fn new(file: &FileContext<'_, '_>) -> Self;
}

/// Whether a unit has version 6, or a header that does not show its version.
struct MayHaveVersion6(bool);

impl FileAnalysis for MayHaveVersion6 {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let is_older =
            |index| (file.units.header(index)).is_ok_and(|header| header.encoding.version < 6);
        Self(!(0..file.units.count()).all(is_older))
    }
}

type CachedAnalysis = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// The file under check, with everything that the rules share about it.
pub struct FileContext<'f, 'a> {
    pub units: &'f Units<'a>,
    /// The units of the file that has the code and the symbols. They are `units`, unless those are split.
    pub program: &'f Units<'a>,
    pub options: &'f Options,
    /// The known codes, and those that proposals add.
    pub vocabulary: &'f Vocabulary,
    pub has_proposals: bool,
    /// The whole program as tracers see it. Its split files share this value.
    pub target: Option<&'f Target<'f, 'a>>,
    /// The program's machine code. Its split files share this value.
    pub code: Option<&'f Code<'f, 'a>>,
    pub dies: OtherUnits<'f, 'a>,
    pub supplementary_dies: Option<OtherUnits<'f, 'a>>,
    /// The parts of the file that could not be checked.
    pub gaps: Gaps,
    summaries: OnceLock<Vec<Option<UnitSummary>>>,
    analyses: Mutex<HashMap<TypeId, CachedAnalysis>>,
}

impl<'f, 'a> FileContext<'f, 'a> {
    pub fn new(
        units: &'f Units<'a>,
        options: &'f Options,
        known: &'f Vocabulary,
        proposals: Option<&'f Vocabulary>,
    ) -> Self {
        Self {
            units,
            program: units,
            options,
            vocabulary: proposals.unwrap_or(known),
            has_proposals: proposals.is_some(),
            target: None,
            code: None,
            dies: OtherUnits::new(units),
            supplementary_dies: units.supplementary().map(OtherUnits::new),
            gaps: Gaps::default(),
            summaries: OnceLock::new(),
            analyses: Mutex::default(),
        }
    }

    pub fn section(&self, id: SectionId) -> Slice<'a> {
        self.units.section(id)
    }

    /// The total size of all units, in bytes.
    pub fn size(&self) -> usize {
        self.section(SectionId::DebugInfo).len() + self.section(SectionId::DebugTypes).len()
    }

    /// The analysis `T` of this file, computed on first use.
    pub fn analysis<T: FileAnalysis>(&self) -> Arc<T> {
        let mut slots = self.analyses.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(TypeId::of::<T>()).or_default());
        drop(slots);
        let made = Arc::clone(slot.get_or_init(|| Arc::new(T::new(self))));
        made.downcast().expect("slots are keyed by their types")
    }

    /// Whether a table may have this version, of those that decode. Readers of DWARF 5 refuse version 6,
    /// so it is a fault unless the file is of that version too.
    pub fn allows_table_version(&self, version: u16) -> bool {
        version < 6 || self.analysis::<MayHaveVersion6>().0
    }

    /// Gives the parts of the file that could not be checked. A kernel's analyses take a while to
    /// free, so another thread does that.
    pub fn finish(self) -> Vec<String> {
        let kept = (self.analyses, self.summaries);
        rayon::spawn(|| drop(kept));
        self.gaps.into_list()
    }

    pub fn finish_units(&self, summaries: Vec<Option<UnitSummary>>) {
        self.summaries.get_or_init(|| summaries);
    }

    /// Each unit's summary, or None for a unit that cannot be opened. Empty until all units are
    /// checked.
    pub fn summaries(&self) -> &[Option<UnitSummary>] {
        self.summaries.get().map_or(&[], Vec::as_slice)
    }

    /// The summaries of all units. None if a unit is damaged or there are no units, since a rule then
    /// cannot tell that something is unused or uncovered.
    pub fn sound_summaries(&self) -> Option<Vec<&UnitSummary>> {
        let summaries = Some(self.summaries()).filter(|all| !all.is_empty())?;
        summaries
            .iter()
            .map(|summary| summary.as_ref().filter(|summary| summary.is_sound))
            .collect()
    }
}

/// What is kept of a unit for the checks of the whole file.
pub struct UnitSummary {
    pub name: Option<Arc<str>>,
    pub producer: Option<Arc<str>>,
    /// Whether all of the unit's DIEs decode, as one tree.
    pub is_sound: bool,
    pub version: u16,
    pub abbreviation_table: usize,
    /// Whether the unit's abbreviation table has a terminator, and no abbreviation has an attribute twice.
    pub has_plain_abbreviations: bool,
    /// The abbreviation codes that the unit uses.
    pub codes: Vec<u64>,
    pub stmt_list: Option<usize>,
    /// The ranges of the unit's root DIE, without discarded code. None if it states no ranges.
    pub code: Option<Vec<Range<u64>>>,
    /// Whether the unit has a line table of its own with at least one row.
    pub has_rows: bool,
}

impl UnitSummary {
    /// Sets a finding's unit name and producer to this unit's.
    pub fn sign(&self, finding: &mut Finding) {
        (finding.unit, finding.producer) = (self.name.clone(), self.producer.clone());
    }
}
