//! Settles which address of the file each sampled place has, and refuses samples of another build.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use opdwarf_demangle::demangle_or_keep;
use opdwarf_reader::Image;

use super::loaded::{FileKind, Loaded, Sampled, Spot, base_name};
use super::names::{Names, Verdict, own_identifier};

pub const HOW_TO_PLACE: &str = "a PIE, a library, a module or a relocated kernel needs --load-bias, \
                                or `perf script --show-mmap-events` with its default fields";

/// Symbols that only a kernel has which can run at a random address, one for each machine.
const KASLR_SYMBOLS: [&str; 4] = [
    "kernel_randomize_memory",
    "kaslr_init",
    "__kaslr_offset",
    "kaslr_early_init",
];

/// Where one of perf's samples or frames is.
#[derive(Clone, Copy)]
pub enum Position {
    /// At this address of the file's layout.
    Inside { address: u64, is_sure: bool },
    /// In another file that has our file's name.
    Namesake,
    /// Not in our file's code, or nothing says where in it.
    Unknown { is_sure: bool },
}

#[derive(Default)]
pub struct Placement {
    /// For each spot that perf sampled, by its index.
    pub positions: HashMap<usize, Position>,
    /// Why some positions are not sure.
    pub warnings: BTreeSet<String>,
    /// Some samples are in the file, but could not be given to its code.
    pub is_incomplete: bool,
}

/// What the symbols say of one of the paths that have our file's name.
#[derive(Default)]
struct PathEvidence {
    is_confirmed: bool,
    contradiction: Option<String>,
}

struct Placer<'p, 'a> {
    image: &'p Image<'a>,
    kind: FileKind,
    names: Names<'p, 'a>,
    /// The start of each of perf's symbols in its process, and the symbols of the file that it may be.
    candidates: HashMap<(&'p str, u64), Vec<u64>>,
    /// The biases that those show where there is just one.
    biases: BTreeSet<u64>,
    /// The first of them in each section, by the section's address.
    section_biases: HashMap<u64, u64>,
    /// It is a PIE, a library, or a kernel that can choose a random address.
    may_be_moved: bool,
    /// The call graphs' numbers are offsets in their files.
    has_offsets: bool,
}

pub fn place(
    image: &Image<'_>,
    loaded: &Loaded,
    spots: &[(Spot, usize)],
) -> Result<Placement, String> {
    let mut sampled = Vec::new();
    for (index, (spot, line)) in spots.iter().enumerate() {
        if let Spot::Sampled(spot) = spot {
            sampled.push((index, &**spot, *line));
        }
    }
    let mut placer = Placer {
        image,
        kind: loaded.kind,
        names: Names::new(image, loaded.kind != FileKind::Program),
        candidates: HashMap::new(),
        biases: BTreeSet::new(),
        section_biases: HashMap::new(),
        has_offsets: false,
        may_be_moved: (loaded.kind == FileKind::Program && image.is_movable)
            || KASLR_SYMBOLS
                .iter()
                .any(|name| image.symbol(name).is_some()),
    };
    // Some versions of perf print a call graph's frames as offsets in their files, and others as addresses.
    let votes: i64 = sampled
        .iter()
        .map(|(_, spot, _)| placer.vote_for_offsets(spot))
        .sum();
    let has_offsets = votes > 0;
    placer.has_offsets = has_offsets;
    for (_, spot, _) in &sampled {
        if !(spot.is_frame && has_offsets) {
            placer.learn_bias(spot);
        }
    }
    let mut placement = Placement::default();
    let mut paths: BTreeMap<Option<&str>, PathEvidence> = BTreeMap::new();
    for &(index, spot, line) in &sampled {
        let is_offset = spot.is_frame && has_offsets;
        let address = if is_offset {
            spot.as_offset
        } else {
            placer.address(spot)
        };
        let address = address.filter(|&address| placer.is_in_code(spot, address));
        let verdict = placer.verdict(spot, address);
        let evidence = paths.entry(spot.path.as_deref()).or_default();
        evidence.is_confirmed |= verdict == Verdict::Agrees;
        // Without its file, a frame may be an offset in a library, and a sample one of another process.
        let may_be_elsewhere =
            spot.is_contested || (spot.path.is_none() && (is_offset || spot.is_inlined));
        if verdict == Verdict::Differs && !may_be_elsewhere && evidence.contradiction.is_none() {
            evidence.contradiction = Some(format!(
                "line {line}: {}",
                placer.contradiction(spot, address)
            ));
        }
        let doubt = match verdict {
            Verdict::Agrees => None,
            Verdict::Differs => placer.doubt_of_outside(spot),
            Verdict::NoEvidence => placer.doubt(spot, address, is_offset, votes == 0),
        };
        let doubt = doubt.or(address.and(loaded.doubt.as_deref()));
        placement.warnings.extend(doubt.map(str::to_owned));
        let is_sure = doubt.is_none();
        let position = match address {
            Some(address) if verdict != Verdict::Differs => Position::Inside { address, is_sure },
            _ => Position::Unknown { is_sure },
        };
        let is_lost =
            address.is_none() && spot.path.is_some() && spot.is_unplaced && !spot.is_frame;
        placement.is_incomplete |=
            (is_lost && placer.biases.is_empty() && loaded.kind != FileKind::Kernel)
                || (verdict == Verdict::Differs && !is_sure);
        placement.positions.insert(index, position);
    }
    settle_paths(loaded, &paths, &sampled, &mut placement)?;
    let is_inside = |position: &Position| matches!(position, Position::Inside { .. });
    match &loaded.other_build {
        Some(message) if !placement.positions.values().any(is_inside) => Err(message.clone()),
        _ => Ok(placement),
    }
}

/// Refuses another build. Where several sampled files have our name, it finds those that are ours.
fn settle_paths(
    loaded: &Loaded,
    paths: &BTreeMap<Option<&str>, PathEvidence>,
    sampled: &[(usize, &Sampled, usize)],
    placement: &mut Placement,
) -> Result<(), String> {
    let named: Vec<&str> = paths.keys().flatten().copied().collect();
    let own_path = named.iter().find(|path| loaded.is_own_path(path)).copied();
    let has_namesakes = loaded.kind == FileKind::Program && named.len() > 1;
    let is_any_left = named
        .iter()
        .any(|&path| paths[&Some(path)].contradiction.is_none());
    for (&path, evidence) in paths {
        let may_be_namesake = has_namesakes && is_any_left && path.is_some() && path != own_path;
        if let Some(contradiction) = &evidence.contradiction
            && !may_be_namesake
        {
            return Err(contradiction.clone());
        }
    }
    for (index, spot, _) in sampled {
        let Some(path) = spot
            .path
            .as_deref()
            .filter(|&path| has_namesakes && Some(path) != own_path)
        else {
            continue;
        };
        let evidence = &paths[&Some(path)];
        let Some(position) = placement.positions.get_mut(index) else {
            continue;
        };
        if evidence.contradiction.is_some() || (own_path.is_some() && !evidence.is_confirmed) {
            *position = Position::Namesake;
        } else if let (Position::Inside { is_sure, .. }, false) = (position, evidence.is_confirmed)
        {
            *is_sure = false;
            let name = base_name(path);
            placement.warnings.insert(format!(
                "several sampled files are named {name:.300}; give this one's whole path with --dso"
            ));
        }
    }
    Ok(())
}

impl<'p> Placer<'p, '_> {
    /// Positive if a frame makes more sense as an offset than as an address, and negative if less.
    fn vote_for_offsets(&self, spot: &'p Sampled) -> i64 {
        let sense = |address: Option<u64>| match address
            .filter(|&address| self.is_in_code(spot, address))
        {
            None => 0,
            address => 1 + i64::from(self.verdict(spot, address) == Verdict::Agrees),
        };
        if !spot.is_frame || self.kind != FileKind::Program {
            return 0;
        }
        sense(spot.as_offset) - sense(spot.as_address)
    }

    /// Whether the address of the layout is in code. A return address may be just past its end.
    fn is_in_code(&self, spot: &Sampled, address: u64) -> bool {
        let layout = self.image.symbolizer.units().layout();
        let is_in = |address: u64| {
            layout
                .code_at(address)
                .is_some_and(|code| address < code.end())
        };
        layout.code_sections().next().is_none()
            || is_in(address)
            || (spot.is_frame && is_in(address.wrapping_sub(1)))
    }

    /// perf's symbol and where it starts, for a sample that only its symbol can place.
    fn anchor(&self, spot: &'p Sampled) -> Option<(&'p str, u64)> {
        let can_be_placed = match self.kind {
            FileKind::Program => spot.is_unplaced && self.image.is_movable && spot.path.is_some(),
            FileKind::Kernel => spot.is_unplaced,
            // A bias holds for one section only.
            FileKind::Module => spot.path.is_some(),
        };
        let name = spot
            .symbol
            .as_deref()
            .filter(|name| !name.ends_with("@plt"))?;
        (can_be_placed && !spot.is_inlined)
            .then_some((name, spot.number.checked_sub(spot.offset?)?))
    }

    fn learn_bias(&mut self, spot: &'p Sampled) {
        let Some((name, start)) = self.anchor(spot) else {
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
    fn address(&self, spot: &'p Sampled) -> Option<u64> {
        if self.kind == FileKind::Kernel {
            let learnt = self.biases.first().filter(|_| spot.is_unplaced);
            return learnt
                .map(|&bias| spot.number.wrapping_sub(bias))
                .or(spot.as_address);
        }
        if let Some((name, start)) = self.anchor(spot) {
            let symbols = &self.candidates[&(name, start)];
            let mut placed = symbols
                .iter()
                .filter(|&&own| self.biases.contains(&start.wrapping_sub(own)));
            return match (placed.next(), placed.next()) {
                (Some(own), None) => own.checked_add(spot.offset?),
                _ => None,
            };
        }
        if self.kind == FileKind::Module {
            return self
                .image
                .symbolizer
                .address(spot.as_address?)
                .ok()?
                .placed();
        }
        spot.as_address.or_else(|| {
            // Processes that have the file at overlapping addresses leave this open.
            spot.path.as_ref().filter(|_| spot.is_unplaced)?;
            let nearest = self.biases.range(..=spot.number).rev().take(2);
            let addresses = nearest.map(|bias| spot.number - bias);
            let mut addresses = addresses.filter(|&address| self.is_in_code(spot, address));
            addresses.next().filter(|_| addresses.next().is_none())
        })
    }

    /// What perf's file and symbol say of our reading. `address` is None where that is not in code.
    fn verdict(&self, spot: &'p Sampled, address: Option<u64>) -> Verdict {
        let Some(address) = address else {
            let is_unmatched = |anchor| self.candidates.get(&anchor).is_some_and(Vec::is_empty);
            // perf's name for the kernel covers generated code too, and an unwinder can go astray.
            let is_misplaced = match self.anchor(spot) {
                _ if self.kind == FileKind::Kernel => false,
                // A loader puts stubs after a module's last symbol.
                Some(anchor) if self.candidates.contains_key(&anchor) => {
                    is_unmatched(anchor)
                        || (self.kind == FileKind::Program && self.address(spot).is_some())
                }
                _ if self.kind == FileKind::Module || spot.path.is_none() => false,
                _ if spot.is_unplaced && self.image.is_movable && !self.has_offsets => false,
                _ => spot.symbol.is_some() || !spot.is_frame,
            };
            return if is_misplaced && !spot.is_same_build {
                Verdict::Differs
            } else {
                Verdict::NoEvidence
            };
        };
        match spot.symbol.as_deref() {
            _ if spot.is_same_build && !spot.is_contested => Verdict::Agrees,
            Some(name) if spot.is_inlined => self.inlined_verdict(address, name),
            Some(_) if self.is_out_of_step(spot, address) => Verdict::Differs,
            Some(name) => self.names.verdict(address, name, spot.offset),
            None => Verdict::NoEvidence,
        }
    }

    /// Whether a module's symbol ran at another distance from its section's first sampled symbol than
    /// the file has.
    fn is_out_of_step(&self, spot: &'p Sampled, address: u64) -> bool {
        let (FileKind::Module, Some((_, start))) = (self.kind, self.anchor(spot)) else {
            return false;
        };
        let own = address - (spot.number - start);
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

    fn contradiction(&self, spot: &Sampled, address: Option<u64>) -> String {
        let offset = spot
            .offset
            .map(|offset| format!("+{offset:#x}"))
            .unwrap_or_default();
        let sampled = match &spot.symbol {
            Some(name) => format!("{name:.200}{offset}"),
            None => "this file's code".to_owned(),
        };
        let own = match address {
            Some(address) if self.kind != FileKind::Module => {
                format!("{} there", self.names.describe(address))
            }
            _ if spot.symbol.is_some() => "no such symbol there".to_owned(),
            _ => "no code there".to_owned(),
        };
        let cause = if spot.is_unplaced && self.kind == FileKind::Kernel {
            format!("it is another build, or the kernel was moved; {HOW_TO_PLACE}")
        } else if spot.path.is_none() {
            "it is another build, or the sample is another program's; have perf print `dso` too"
                .to_owned()
        } else {
            "it is another build than the one that was sampled, or the load bias is wrong"
                .to_owned()
        };
        format!(
            "perf has {sampled} at {:#x}, but this file has {own}: {cause}",
            spot.number
        )
    }

    /// Why a place that perf's symbol neither confirms nor contradicts may be wrong.
    fn doubt(
        &self,
        spot: &Sampled,
        address: Option<u64>,
        is_offset: bool,
        is_tie: bool,
    ) -> Option<&'static str> {
        if spot.is_contested {
            return Some(
                "several processes have code at the same addresses, and the samples do not say which \
                 is theirs; have perf print `pid` and `dso` too",
            );
        }
        let address = address?;
        let is_code = |offset: &u64| self.is_in_code(spot, *offset);
        if is_offset && spot.path.is_none() {
            Some(
                "the call graphs give offsets without their files, so a library's frames may be \
                 taken for this file's; have perf print `dso` too",
            )
        } else if is_tie
            && spot
                .as_offset
                .filter(is_code)
                .is_some_and(|other| other != address)
        {
            Some(
                "the call graphs' numbers may be addresses or offsets in the file; have perf print `sym` too",
            )
        } else if self.may_be_moved
            && !is_offset
            && spot.is_unplaced
            && self.biases.is_empty()
            && spot.symbol.is_none()
        {
            Some(
                "this file can run at any address, and the samples do not say where it ran; use \
                 `perf script --show-mmap-events`, or --load-bias 0 if it was not moved",
            )
        } else {
            None
        }
    }

    /// Why a frame that its symbol puts in another file may be one of another build of ours.
    fn doubt_of_outside(&self, spot: &Sampled) -> Option<&'static str> {
        // Every library has start-up code, whose names are reserved.
        let name = spot
            .symbol
            .as_deref()
            .filter(|name| !name.starts_with('_'))?;
        let is_ours_too =
            spot.path.is_none() && !spot.is_inlined && self.image.symbol(name).is_some();
        is_ours_too.then_some(
            "some frames name functions that this file has at other addresses, so they are of a library \
             or of another build; have perf print `dso` too",
        )
    }
}
