//! Looks up each sampled address once, and adds its samples to the tree of chains.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use opdwarf_reader::{Address, Chain, Declared, Doubt, Error, ErrorKind, Frame, Image};

use crate::callers::{AddressRole, Callers};
use crate::candidates::CandidateChains;
use crate::count::Count;
use crate::frame::{ProfileFrame, Uncertainty};
use crate::location::SampleLocation;
use crate::names::is_name_of;
use crate::placement::{FilePosition, Placement};
use crate::problem::problem;
use crate::profile::{Profile, SampledAddress};
use crate::samples::{COUNT_ALONE, Samples, Stack};
use crate::tree::Tree;

/// How many different warnings about chains are reported.
const MAX_WARNINGS: usize = 10;

/// Whether an address was found in the file's DWARF.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Resolution {
    /// The address is in another file.
    Elsewhere,
    /// Nothing says which file it is in, or the profiled file's DWARF does not cover it.
    Unresolved,
    Resolved,
}

/// An operation's chain, as indexes of the tree's frames, from the outermost.
struct Operation {
    frames: Vec<usize>,
    is_exact: bool,
}

struct Bundle {
    /// At least one operation. A caller has exactly one.
    operations: Vec<Operation>,
    /// The number of slots, or None if the DWARF does not cover the bundle.
    slots: Option<usize>,
    resolution: Resolution,
    /// None if the bundle is not in the file.
    address: Option<SampledAddress>,
}

/// One name for each file that declares a function. A unit's paths are relative to its own directory,
/// so two units may spell one file differently, or two files alike.
#[derive(Default)]
struct DeclarationFiles {
    by_whole_path: HashMap<PathBuf, String>,
    taken: HashSet<String>,
}

impl DeclarationFiles {
    fn of(&mut self, declared: &Declared) -> Option<&str> {
        let file = declared.position.file.as_deref()?;
        let entry = self.by_whole_path.entry(declared.whole_path.clone()?);
        Some(entry.or_insert_with_key(|whole_path| {
            if self.taken.insert(file.to_owned()) {
                file.to_owned()
            } else {
                whole_path.display().to_string()
            }
        }))
    }
}

struct Resolver<'r, 'a> {
    image: &'r Image<'a>,
    samples: &'r Samples,
    placement: &'r Placement,
    bundles: HashMap<(usize, AddressRole), Rc<Bundle>>,
    profile: Profile,
    on_warning: &'r mut dyn FnMut(&str),
    warned: HashSet<String>,
    declaration_files: DeclarationFiles,
    /// The samples of which the DWARF covers some frame.
    resolved: u64,
    /// The other samples, apart from those that are in another file.
    unresolved: u64,
}

pub fn profile(
    image: &Image<'_>,
    samples: &Samples,
    placement: &Placement,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Profile, String> {
    let mut resolver = Resolver {
        image,
        samples,
        placement,
        bundles: HashMap::new(),
        profile: Profile {
            samples: samples.total,
            ..Profile::default()
        },
        on_warning,
        warned: HashSet::new(),
        declaration_files: DeclarationFiles::default(),
        resolved: 0,
        unresolved: 0,
    };
    let mut callers = Callers::new(image, samples, placement);
    let mut stacks: Vec<_> = samples.stacks.iter().collect();
    stacks.sort_unstable_by_key(|(_, (line, _))| *line);
    for (stack, &(line, count)) in stacks {
        resolver.add(stack, count, line, &mut callers)?;
    }
    resolver.profile.tree.finish();
    for warning in &placement.warnings {
        (resolver.on_warning)(warning);
    }
    resolver.profile.problem = problem(samples, placement, resolver.resolved, resolver.unresolved);
    Ok(resolver.profile)
}

impl<'a> Resolver<'_, 'a> {
    fn add(
        &mut self,
        stack: &Stack,
        count: u64,
        line: usize,
        callers: &mut Callers<'_, 'a>,
    ) -> Result<(), String> {
        let bundle = self.bundle(stack.locations[0], AddressRole::Sample)?;
        let operations = match (stack.slot.map(usize::from), bundle.slots) {
            (Some(slot), Some(slots)) if slot >= slots => {
                let last = slots - 1;
                return Err(format!(
                    "line {line}: slot {slot} is out of range, since the last there is {last}; {COUNT_ALONE}"
                ));
            }
            // A spare slot goes with the operation before it.
            (Some(slot), _) => &bundle.operations[slot.min(bundle.operations.len() - 1)..][..1],
            (None, _) => &bundle.operations[..],
        };
        if count == 0 {
            return Ok(());
        }
        let (mut node, mut is_exact, mut is_resolved) = (Tree::ROOT, true, false);
        for pair in stack.locations.windows(2).rev() {
            let caller = self.bundle(pair[1], callers.role(pair[1], pair[0]))?;
            is_exact &= caller.operations[0].is_exact;
            is_resolved |= caller.resolution == Resolution::Resolved;
            node = self
                .profile
                .tree
                .descend(node, &caller.operations[0].frames);
        }
        if is_resolved || bundle.resolution == Resolution::Resolved {
            self.resolved += count;
        } else if bundle.resolution == Resolution::Unresolved {
            self.unresolved += count;
        }
        let profile = &mut self.profile;
        if let Some(address) = bundle.address {
            *profile.addresses.entry(address).or_default() += count;
        }
        if operations.len() > 1 {
            profile.shared += count;
        }
        for (index, operation) in operations.iter().enumerate() {
            let share = Count::of(count).share(index, operations.len());
            let leaf = profile.tree.descend(node, &operation.frames);
            profile.tree.nodes[leaf].own += share;
            if !(is_exact && operation.is_exact) {
                profile.inexact += share;
            }
        }
        Ok(())
    }

    fn bundle(&mut self, location: usize, role: AddressRole) -> Result<Rc<Bundle>, String> {
        if let Some(bundle) = self.bundles.get(&(location, role)) {
            return Ok(bundle.clone());
        }
        let line = self.samples.locations[location].1;
        let bundle = self.look_up(location, role);
        let bundle = Rc::new(bundle.map_err(|error| format!("line {line}: {error:.300}"))?);
        self.bundles.insert((location, role), bundle.clone());
        Ok(bundle)
    }

    fn look_up(&mut self, location: usize, role: AddressRole) -> Result<Bundle, Error> {
        let symbolizer = &self.image.symbolizer;
        let (name, is_sure, resolution) = match &self.samples.locations[location].0 {
            SampleLocation::Written(text) => {
                return self.inside(&symbolizer.parse_address(text)?, role, true, None);
            }
            SampleLocation::Address(number) => {
                return self.inside(&symbolizer.address(*number)?, role, true, None);
            }
            SampleLocation::Elsewhere { file, .. } => {
                (file.as_deref(), true, Resolution::Elsewhere)
            }
            SampleLocation::Nowhere => (None, true, Resolution::Unresolved),
            SampleLocation::Sampled(sampled) => match self.placement.positions[&location] {
                FilePosition::Inside { address, is_sure } => {
                    return self.inside(
                        &symbolizer.address_at(address),
                        role,
                        is_sure,
                        sampled.symbol.as_deref(),
                    );
                }
                FilePosition::Namesake => (sampled.path.as_deref(), true, Resolution::Elsewhere),
                FilePosition::Unknown { is_sure } => (None, is_sure, Resolution::Unresolved),
            },
        };
        Ok(Bundle {
            address: None,
            operations: vec![
                self.operation(CandidateChains::of(ProfileFrame::outside(name), is_sure)),
            ],
            slots: None,
            resolution,
        })
    }

    fn inside(
        &mut self,
        address: &Address<'a>,
        role: AddressRole,
        is_sure: bool,
        perf_name: Option<&str>,
    ) -> Result<Bundle, Error> {
        let image = self.image;
        let (mut all, mut slots, mut resolution) = (Vec::new(), None, Resolution::Unresolved);
        for distance in role.distances(image) {
            let moved = if distance > 0 {
                address.moved(-i128::from(distance))
            } else {
                None
            };
            let address = moved.as_ref().unwrap_or(address);
            let chains = match image.symbolizer.lookup_bundle(address) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    self.profile.is_dwarf_damaged = true;
                    self.warn(address, error.to_string());
                    all.push(CandidateChains::of(
                        ProfileFrame::symbol(image.symbol_at(address)),
                        false,
                    ));
                    continue;
                }
                chains => chains?,
            };
            let mut count = 1;
            if chains.iter().any(|chain| !chain.frames().is_empty()) {
                slots = Some(chains.len());
                if chains.len() > 1 {
                    count = image.operation_count(address)?.into();
                }
            }
            for chain in chains.iter().take(count) {
                if chain.frames().iter().any(|frame| frame.file().is_some())
                    || image.symbolizer.point(chain, 0).is_some()
                {
                    resolution = Resolution::Resolved;
                }
                let mut candidates = self.candidates(chain);
                // perf names any one of the folded functions, so that one only comes first.
                if let Some(named) = perf_name.and_then(|name| self.chain_by_name(chain, name)) {
                    let others =
                        std::mem::replace(&mut candidates.chains, self.candidates(&named).chains);
                    candidates.chains.extend(others);
                }
                all.push(candidates);
            }
        }

        for candidates in &mut all {
            candidates.is_sure &= is_sure;
        }
        // A caller's address does not say which of a bundle's operations made the call.
        if role != AddressRole::Sample {
            let is_sure = all.iter().all(|candidates| candidates.is_sure);
            let chains = all
                .into_iter()
                .flat_map(|candidates| candidates.chains)
                .collect();
            all = vec![CandidateChains { chains, is_sure }];
        }
        Ok(Bundle {
            address: (address.placed()).map(|address| SampledAddress { address, is_sure }),
            operations: all
                .into_iter()
                .map(|candidates| self.operation(candidates))
                .collect(),
            slots,
            resolution,
        })
    }

    /// The chain of the one among several folded functions whose symbol has this name of perf's.
    fn chain_by_name(&self, chain: &Chain<'a>, name: &str) -> Option<Chain<'a>> {
        if !chain.doubts().contains(&Doubt::Folded) {
            return None;
        }
        let symbolizer = &self.image.symbolizer;
        let symbols = symbolizer.units().symbols();
        let start = symbols.at(chain.placed()?)?.address;
        let symbol = symbols
            .within(start..=start)
            .iter()
            .find(|alias| is_name_of(name, alias.name))?;
        let address = chain.address().clone().with_symbol(Some(symbol.name));
        let named = symbolizer.lookup(&address, chain.op_index()).ok()?;
        (!named.frames().is_empty()).then_some(named)
    }

    fn candidates(&mut self, chain: &Chain<'a>) -> CandidateChains {
        for doubt in chain.doubts() {
            self.warn(chain.address(), doubt.to_string());
        }
        if chain.frames().is_empty() {
            return CandidateChains::of(
                ProfileFrame::symbol(self.image.symbol_at(chain.address())),
                chain.is_exact(),
            );
        }
        let outermost_first = |frames: &[Frame]| -> Vec<ProfileFrame> {
            let frames = frames.iter().rev().enumerate();
            frames
                .map(|(depth, frame)| ProfileFrame::new(frame, depth > 0))
                .collect()
        };
        let mut first = outermost_first(chain.frames());
        let mut declarations = self.image.declarations(chain).into_iter().rev();
        for frame in &mut first {
            let declaration = if frame.is_inlined {
                // An outlined part has a declaration, but no frame of its own.
                declarations.find(|declared| declared.name == frame.function)
            } else {
                // The outermost function may have its symbol's name, which says more than its DIE's.
                let outermost = declarations.next();
                outermost.filter(|declared| chain.is_exact() || declared.name == frame.function)
            };
            if let Some(declared) = declaration {
                frame.declared_column = declared.position.column;
                // A function that the compiler made may have no declaration.
                let file = self.declaration_files.of(&declared);
                let stated = file.map(|file| format!("{file}:{}", declared.position.line));
                frame.declared = Some(stated.unwrap_or_else(|| "??".to_owned()));
            }
        }
        let has_alternatives = chain.alternatives().next().is_some();
        let is_about_alternatives = |doubt: &Doubt| {
            has_alternatives
                && matches!(
                    doubt,
                    Doubt::Ambiguous | Doubt::Folded | Doubt::LostInFolding
                )
        };
        CandidateChains {
            chains: [first]
                .into_iter()
                .chain(chain.alternatives().map(outermost_first))
                .collect(),
            is_sure: chain.doubts().iter().all(is_about_alternatives),
        }
    }

    fn operation(&mut self, candidates: CandidateChains) -> Operation {
        let frames = candidates.marked();
        Operation {
            is_exact: frames
                .iter()
                .all(|frame| frame.uncertainty == Uncertainty::Nothing),
            frames: frames
                .into_iter()
                .map(|frame| self.profile.tree.index(frame))
                .collect(),
        }
    }

    fn warn(&mut self, address: &Address<'a>, warning: String) {
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(warning.clone()) {
            (self.on_warning)(&format!("at {address}, {warning}"));
        }
    }
}
