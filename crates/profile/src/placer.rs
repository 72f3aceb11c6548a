//! Finds one sample's address in the file, and checks it against the symbol that perf printed.

use std::collections::{BTreeSet, HashMap};

use opdwarf_demangle::demangle_or_keep;
use opdwarf_reader::Image;

use crate::loaded::FileKind;
use crate::location::PerfSample;
use crate::names::{SymbolMatcher, Verdict, own_identifier};

pub const HOW_TO_PLACE: &str = "a PIE, a library, a module or a relocated kernel needs --load-bias, \
                                or `perf script --show-mmap-events` with its default fields";

/// For each machine, a symbol that a kernel has only if it can run at a random address.
const KASLR_SYMBOLS: [&str; 4] = [
    "kernel_randomize_memory",
    "kaslr_init",
    "__kaslr_offset",
    "kaslr_early_init",
];

pub struct Placer<'p, 'a> {
    image: &'p Image<'a>,
    kind: FileKind,
    names: SymbolMatcher<'p, 'a>,
    /// The start of each of perf's symbols in its process, and the symbols of the file that it may be.
    candidates: HashMap<(&'p str, u64), Vec<u64>>,
    /// The load biases that follow from the symbols with just one candidate.
    pub biases: BTreeSet<u64>,
    /// The first bias found in each section, by the section's address.
    section_biases: HashMap<u64, u64>,
    /// The file is a PIE, a library, or a kernel that can choose a random address.
    may_be_moved: bool,
    /// The call graphs' numbers are offsets in their files.
    pub has_offsets: bool,
}

impl<'p, 'a> Placer<'p, 'a> {
    pub fn new(image: &'p Image<'a>, kind: FileKind) -> Self {
        Self {
            image,
            kind,
            names: SymbolMatcher::new(image, kind != FileKind::Program),
            candidates: HashMap::new(),
            biases: BTreeSet::new(),
            section_biases: HashMap::new(),
            has_offsets: false,
            may_be_moved: (kind == FileKind::Program && image.is_movable)
                || KASLR_SYMBOLS
                    .iter()
                    .any(|name| image.symbol(name).is_some()),
        }
    }

    /// Positive if a frame makes more sense as an offset than as an address, and negative if less.
    pub fn vote_for_offsets(&self, sample: &'p PerfSample) -> i64 {
        let score = |address: Option<u64>| match address
            .filter(|&address| self.is_in_code(sample, address))
        {
            None => 0,
            address => 1 + i64::from(self.verdict(sample, address) == Verdict::Agrees),
        };
        if !sample.is_frame || self.kind != FileKind::Program {
            return 0;
        }
        score(sample.as_offset) - score(sample.as_address)
    }

    /// Whether the address of the layout is in code. A return address may be just past its end.
    pub fn is_in_code(&self, sample: &PerfSample, address: u64) -> bool {
        let layout = self.image.symbolizer.units().layout();
        let is_in = |address: u64| {
            layout
                .code_at(address)
                .is_some_and(|code| address < code.end())
        };
        layout.code_sections().next().is_none()
            || is_in(address)
            || (sample.is_frame && is_in(address.wrapping_sub(1)))
    }

    /// perf's symbol and where it starts, for a sample that only its symbol can place.
    fn anchor(&self, sample: &'p PerfSample) -> Option<(&'p str, u64)> {
        let can_be_placed = match self.kind {
            FileKind::Program => {
                sample.is_unplaced && self.image.is_movable && sample.path.is_some()
            }
            FileKind::Kernel => sample.is_unplaced,
            // A bias holds for one section only.
            FileKind::Module => sample.path.is_some(),
        };
        let name = sample
            .symbol
            .as_deref()
            .filter(|name| !name.ends_with("@plt"))?;
        (can_be_placed && !sample.is_inlined)
            .then_some((name, sample.number.checked_sub(sample.offset?)?))
    }

    /// Records the load bias that follows from a sample's symbol, if only one symbol in the file
    /// matches it.
    pub fn learn_bias(&mut self, sample: &'p PerfSample) {
        let Some((name, start)) = self.anchor(sample) else {
            return;
        };
        // A kernel has one bias, and any other shows another build.
        if self.kind == FileKind::Kernel && !self.biases.is_empty() {
            return;
        }
        let symbols = self.candidates.entry((name, start)).or_insert_with(|| {
            if self.kind != FileKind::Module {
                return self.names.moved_symbols(name, start);
            }
            let symbols = self.image.kernel_symbols(name, None).into_iter();
            symbols.filter_map(|symbol| symbol.start.placed()).collect()
        });
        if let [own] = symbols[..] {
            let bias = start.wrapping_sub(own);
            self.biases.insert(bias);
            if let Some(section) = self.image.symbolizer.units().layout().code_at(own) {
                self.section_biases.entry(section.address).or_insert(bias);
            }
        }
    }

    /// The address in the file's layout, if the number is one in the process.
    pub fn address(&self, sample: &'p PerfSample) -> Option<u64> {
        if self.kind == FileKind::Kernel {
            return match self.biases.first() {
                Some(&bias) if sample.is_unplaced => Some(sample.number.wrapping_sub(bias)),
                _ => sample.as_address,
            };
        }
        if let Some((name, start)) = self.anchor(sample) {
            let symbols = &self.candidates[&(name, start)];
            let mut placed = symbols
                .iter()
                .filter(|&&own| self.biases.contains(&start.wrapping_sub(own)));
            return match (placed.next(), placed.next()) {
                (Some(own), None) => own.checked_add(sample.offset?),
                _ => None,
            };
        }
        if self.kind == FileKind::Module {
            return self
                .image
                .symbolizer
                .address(sample.as_address?)
                .ok()?
                .placed();
        }
        sample.as_address.or_else(|| {
            if sample.path.is_none() || !sample.is_unplaced {
                return None;
            }
            let nearest = self.biases.range(..=sample.number).rev().take(2);
            let addresses = nearest.map(|bias| sample.number - bias);
            let mut addresses = addresses.filter(|&address| self.is_in_code(sample, address));
            match (addresses.next(), addresses.next()) {
                (Some(address), None) => Some(address),
                // Processes that have the file at overlapping addresses make this ambiguous.
                _ => None,
            }
        })
    }

    /// Whether perf's file and symbol agree with `address`, which is None if the sample is not in
    /// code.
    pub fn verdict(&self, sample: &'p PerfSample, address: Option<u64>) -> Verdict {
        let Some(address) = address else {
            let is_unmatched = |anchor| self.candidates.get(&anchor).is_some_and(Vec::is_empty);
            // perf's name for the kernel covers generated code too, and an unwinder can go astray.
            let is_misplaced = match self.anchor(sample) {
                _ if self.kind == FileKind::Kernel => false,
                // A loader puts stubs after a module's last symbol.
                Some(anchor) if self.candidates.contains_key(&anchor) => {
                    is_unmatched(anchor)
                        || (self.kind == FileKind::Program && self.address(sample).is_some())
                }
                _ if self.kind == FileKind::Module || sample.path.is_none() => false,
                _ if sample.is_unplaced && self.image.is_movable && !self.has_offsets => false,
                _ => sample.symbol.is_some() || !sample.is_frame,
            };
            return if is_misplaced && !sample.is_same_build {
                Verdict::Differs
            } else {
                Verdict::NoEvidence
            };
        };
        match sample.symbol.as_deref() {
            _ if sample.is_same_build && !sample.is_contested => Verdict::Agrees,
            Some(name) if sample.is_inlined => self.inlined_verdict(address, name),
            Some(_) if self.has_inconsistent_bias(sample, address) => Verdict::Differs,
            Some(name) => self.names.verdict(address, name, sample.offset),
            None => Verdict::NoEvidence,
        }
    }

    /// Whether a module's symbol ran at another distance from its section's first sampled symbol than
    /// the file has.
    fn has_inconsistent_bias(&self, sample: &'p PerfSample, address: u64) -> bool {
        let (FileKind::Module, Some((_, start))) = (self.kind, self.anchor(sample)) else {
            return false;
        };
        let own = address - (sample.number - start);
        let section = self.image.symbolizer.units().layout().code_at(own);
        let bias = section.and_then(|section| self.section_biases.get(&section.address));
        bias.is_some_and(|&bias| bias != start.wrapping_sub(own))
    }

    /// perf names a frame that it takes for an inlined call from the DWARF, and not by a symbol.
    fn inlined_verdict(&self, address: u64, name: &str) -> Verdict {
        let symbolizer = &self.image.symbolizer;
        let name = demangle_or_keep(name);
        let identifier = own_identifier(&name);
        for address in [address, address.wrapping_sub(1)] {
            let Ok(chain) = symbolizer.lookup(&symbolizer.address_at(address), 0) else {
                return Verdict::NoEvidence;
            };
            let mut functions = chain.frames().iter().filter_map(|frame| frame.function());
            if functions.any(|function| function.contains(identifier)) {
                return Verdict::Agrees;
            }
        }
        Verdict::Differs
    }

    /// The error for a sample whose symbol is not the one that the file has at its address.
    pub fn contradiction(&self, sample: &PerfSample, address: Option<u64>) -> String {
        let offset = sample
            .offset
            .map(|offset| format!("+{offset:#x}"))
            .unwrap_or_default();
        let sampled = match &sample.symbol {
            Some(name) => format!("{name:.200}{offset}"),
            None => "this file's code".to_owned(),
        };
        let own = match address {
            Some(address) if self.kind != FileKind::Module => {
                format!("{} there", self.names.describe(address))
            }
            _ if sample.symbol.is_some() => "no such symbol there".to_owned(),
            _ => "no code there".to_owned(),
        };
        let cause = if sample.is_unplaced && self.kind == FileKind::Kernel {
            format!("it is another build, or the kernel was moved; {HOW_TO_PLACE}")
        } else if sample.path.is_none() {
            "it is another build, or the sample is another program's; have perf print `dso` too"
                .to_owned()
        } else {
            "it is another build than the one that was sampled, or the load bias is wrong"
                .to_owned()
        };
        format!(
            "perf has {sampled} at {:#x}, but this file has {own}: {cause}",
            sample.number
        )
    }

    /// Why an address that perf's symbol neither confirms nor contradicts may be wrong.
    pub fn doubt(
        &self,
        sample: &PerfSample,
        address: Option<u64>,
        is_offset: bool,
        is_tie: bool,
    ) -> Option<&'static str> {
        if sample.is_contested {
            return Some(
                "several processes have code at the same addresses, and the samples do not say which \
                 is theirs; have perf print `pid` and `dso` too",
            );
        }
        let address = address?;
        let is_code = |offset: &u64| self.is_in_code(sample, *offset);
        if is_offset && sample.path.is_none() {
            Some(
                "the call graphs give offsets without their files, so a library's frames may be \
                 taken for this file's; have perf print `dso` too",
            )
        } else if is_tie
            && sample
                .as_offset
                .filter(is_code)
                .is_some_and(|other| other != address)
        {
            Some(
                "the call graphs' numbers may be addresses or offsets in the file; have perf print `sym` too",
            )
        } else if self.may_be_moved
            && !is_offset
            && sample.is_unplaced
            && self.biases.is_empty()
            && sample.symbol.is_none()
        {
            Some(
                "this file can run at any address, and the samples do not say where it ran; use \
                 `perf script --show-mmap-events`, or --load-bias 0 if it was not moved",
            )
        } else {
            None
        }
    }

    /// Why a frame that its symbol puts in another file may be one of another build of the profiled file.
    pub fn doubt_of_outside(&self, sample: &PerfSample) -> Option<&'static str> {
        // Every library has start-up code, whose names are reserved.
        let name = sample
            .symbol
            .as_deref()
            .filter(|name| !name.starts_with('_'))?;
        let is_in_profiled_file_too =
            sample.path.is_none() && !sample.is_inlined && self.image.symbol(name).is_some();
        is_in_profiled_file_too.then_some(
            "some frames name functions that this file has at other addresses, so they are of a library \
             or of another build; have perf print `dso` too",
        )
    }
}
