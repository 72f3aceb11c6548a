//! Looks up each sampled place once, and adds its samples to the tree of chains.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use opdwarf::terminal::{Status, complain};
use opdwarf_reader::{Address, Chain, Declared, Doubt, Error, ErrorKind, Frame, Image};

use super::callers::{Callers, Role};
use super::count::Count;
use super::loaded::Spot;
use super::names::is_name_of;
use super::placement::{HOW_TO_PLACE, Placement, Position};
use super::samples::{COUNT_ALONE, Samples, Stack};
use super::tree::{Place, Tree, Unsure};

/// More kinds of doubt than this are only counted.
const MAX_WARNINGS: usize = 10;

#[derive(Default)]
pub struct Profile {
    pub tree: Tree,
    pub samples: u64,
    /// Those without a slot, in a bundle of several operations.
    pub shared: u64,
    /// Those whose chain is the first of several, or is in doubt.
    pub inexact: Count,
}

/// What is known of a place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    /// It is in another file.
    Elsewhere,
    /// Nothing says which file it is in, or our file's DWARF does not cover it.
    Unresolved,
    Resolved,
}

/// The chains that one operation may have, the likeliest first and each outermost first.
struct Readings {
    chains: Vec<Vec<Place>>,
    /// False if it may have yet another.
    is_sure: bool,
}

/// An operation's chain, as indexes of the tree's places, outermost first.
struct Operation {
    places: Vec<usize>,
    is_exact: bool,
}

struct Bundle {
    /// Never empty. A caller has one.
    operations: Vec<Operation>,
    /// None where the DWARF does not say.
    slots: Option<usize>,
    knowledge: Knowledge,
}

/// One name for each file that declares a function. A unit's paths are relative to its own directory,
/// so two units may spell one file differently, or two files alike.
#[derive(Default)]
struct Spellings {
    by_whole_path: HashMap<PathBuf, String>,
    taken: HashSet<String>,
}

impl Spellings {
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
    bundles: HashMap<(usize, Role), Rc<Bundle>>,
    profile: Profile,
    status: &'r mut Status,
    warned: HashSet<String>,
    spellings: Spellings,
    /// The samples of which the DWARF covers some frame.
    resolved: u64,
    /// The rest, less those that are in another file.
    unresolved: u64,
}

pub fn profile(
    image: &Image<'_>,
    samples: &Samples,
    placement: &Placement,
    status: &mut Status,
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
        status,
        warned: HashSet::new(),
        spellings: Spellings::default(),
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
    resolver.conclude();
    Ok(resolver.profile)
}

impl Readings {
    fn of(place: Place, is_sure: bool) -> Self {
        let chains = vec![vec![place]];
        Self { chains, is_sure }
    }

    /// The first chain, with a mark on each place that the others do not share.
    fn marked(mut self) -> Vec<Place> {
        let mut first = self.chains.remove(0);
        let mut unsure = if self.is_sure {
            Unsure::Nothing
        } else {
            Unsure::Function
        };
        for (depth, place) in first.iter_mut().enumerate() {
            let mut alternatives = BTreeSet::new();
            for other in self.chains.iter().map(|chain| chain.get(depth)) {
                match other {
                    Some(other) if other.function != place.function => {
                        alternatives.insert(other.name());
                        unsure = Unsure::Function;
                    }
                    Some(other) if (&other.file, other.line) == (&place.file, place.line) => {}
                    Some(_) => unsure = unsure.max(Unsure::Line),
                    None => unsure = Unsure::Function,
                }
            }
            place.unsure = unsure;
            place.alternatives = alternatives.into_iter().map(str::to_owned).collect();
        }
        // Another chain may go on into an inlined call, which would then have the samples.
        let depth = first.len();
        if let Some(innermost) = first.last_mut()
            && self.chains.iter().any(|chain| chain.len() > depth)
        {
            innermost.unsure = Unsure::Function;
        }
        first
    }
}

impl<'a> Resolver<'_, 'a> {
    fn add(
        &mut self,
        stack: &Stack,
        count: u64,
        line: usize,
        callers: &mut Callers<'_, 'a>,
    ) -> Result<(), String> {
        let bundle = self.bundle(stack.spots[0], Role::Sample)?;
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
        for pair in stack.spots.windows(2).rev() {
            let caller = self.bundle(pair[1], callers.role(pair[1], pair[0]))?;
            is_exact &= caller.operations[0].is_exact;
            is_resolved |= caller.knowledge == Knowledge::Resolved;
            node = self
                .profile
                .tree
                .descend(node, &caller.operations[0].places);
        }
        if is_resolved || bundle.knowledge == Knowledge::Resolved {
            self.resolved += count;
        } else if bundle.knowledge == Knowledge::Unresolved {
            self.unresolved += count;
        }
        let profile = &mut self.profile;
        if operations.len() > 1 {
            profile.shared += count;
        }
        for (index, operation) in operations.iter().enumerate() {
            let share = Count::of(count).share(index, operations.len());
            let leaf = profile.tree.descend(node, &operation.places);
            profile.tree.nodes[leaf].own += share;
            if !(is_exact && operation.is_exact) {
                profile.inexact += share;
            }
        }
        Ok(())
    }

    fn bundle(&mut self, spot: usize, role: Role) -> Result<Rc<Bundle>, String> {
        if let Some(bundle) = self.bundles.get(&(spot, role)) {
            return Ok(bundle.clone());
        }
        let line = self.samples.spots[spot].1;
        let bundle = self.look_up(spot, role);
        let bundle = Rc::new(bundle.map_err(|error| format!("line {line}: {error:.300}"))?);
        self.bundles.insert((spot, role), bundle.clone());
        Ok(bundle)
    }

    fn look_up(&mut self, spot: usize, role: Role) -> Result<Bundle, Error> {
        let symbolizer = &self.image.symbolizer;
        let (name, is_sure, knowledge) = match &self.samples.spots[spot].0 {
            Spot::Written(text) => {
                return self.inside(&symbolizer.parse_address(text)?, role, true, None);
            }
            Spot::Address(number) => {
                return self.inside(&symbolizer.address(*number)?, role, true, None);
            }
            Spot::Elsewhere { file, .. } => (file.as_deref(), true, Knowledge::Elsewhere),
            Spot::Nowhere => (None, true, Knowledge::Unresolved),
            Spot::Sampled(sampled) => match self.placement.positions[&spot] {
                Position::Inside { address, is_sure } => {
                    return self.inside(
                        &symbolizer.address_at(address),
                        role,
                        is_sure,
                        sampled.symbol.as_deref(),
                    );
                }
                Position::Namesake => (sampled.path.as_deref(), true, Knowledge::Elsewhere),
                Position::Unknown { is_sure } => (None, is_sure, Knowledge::Unresolved),
            },
        };
        Ok(Bundle {
            operations: vec![self.operation(Readings::of(Place::outside(name), is_sure))],
            slots: None,
            knowledge,
        })
    }

    fn inside(
        &mut self,
        address: &Address<'a>,
        role: Role,
        is_sure: bool,
        perfs_name: Option<&str>,
    ) -> Result<Bundle, Error> {
        let image = self.image;
        let (mut all, mut slots, mut knowledge) = (Vec::new(), None, Knowledge::Unresolved);
        for distance in role.distances(image) {
            let moved = address
                .moved(-i128::from(distance))
                .filter(|_| distance > 0);
            let address = moved.as_ref().unwrap_or(address);
            let chains = match image.symbolizer.lookup_bundle(address) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    *self.status = Status::Failure;
                    self.warn(address, error.to_string());
                    all.push(Readings::of(Place::symbol(image.symbol_at(address)), false));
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
                    knowledge = Knowledge::Resolved;
                }
                let mut readings = self.readings(chain);
                // perf names any one of the folded functions, so that one only comes first.
                if let Some(named) = perfs_name.and_then(|name| self.chain_by_name(chain, name)) {
                    let others =
                        std::mem::replace(&mut readings.chains, self.readings(&named).chains);
                    readings.chains.extend(others);
                }
                all.push(readings);
            }
        }

        for readings in &mut all {
            readings.is_sure &= is_sure;
        }
        // A caller's address does not say which of a bundle's operations made the call.
        if role != Role::Sample {
            let is_sure = all.iter().all(|readings| readings.is_sure);
            let chains = all
                .into_iter()
                .flat_map(|readings| readings.chains)
                .collect();
            all = vec![Readings { chains, is_sure }];
        }
        Ok(Bundle {
            operations: all
                .into_iter()
                .map(|readings| self.operation(readings))
                .collect(),
            slots,
            knowledge,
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

    fn readings(&mut self, chain: &Chain<'a>) -> Readings {
        for doubt in chain.doubts() {
            self.warn(chain.address(), doubt.to_string());
        }
        if chain.frames().is_empty() {
            return Readings::of(
                Place::symbol(self.image.symbol_at(chain.address())),
                chain.is_exact(),
            );
        }
        let places = |frames: &[Frame]| -> Vec<Place> {
            let frames = frames.iter().rev().enumerate();
            frames
                .map(|(depth, frame)| Place::frame(frame, depth > 0))
                .collect()
        };
        let mut first = places(chain.frames());
        let mut declarations = self.image.declarations(chain).into_iter().rev();
        for place in &mut first {
            let declaration = if place.is_inlined {
                // An outlined part has a declaration, but no frame of its own.
                declarations.find(|declared| declared.name == place.function)
            } else {
                // The outermost function may have its symbol's name, which says more than its DIE's.
                let outermost = declarations.next();
                outermost.filter(|declared| chain.is_exact() || declared.name == place.function)
            };
            if let Some(declared) = declaration {
                place.declared_column = declared.position.column;
                // A function that the compiler made may have no such place.
                let file = self.spellings.of(&declared);
                let stated = file.map(|file| format!("{file}:{}", declared.position.line));
                place.declared = Some(stated.unwrap_or_else(|| "??".to_owned()));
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
        Readings {
            chains: [first]
                .into_iter()
                .chain(chain.alternatives().map(places))
                .collect(),
            is_sure: chain.doubts().iter().all(is_about_alternatives),
        }
    }

    fn operation(&mut self, readings: Readings) -> Operation {
        let places = readings.marked();
        Operation {
            is_exact: places.iter().all(|place| place.unsure == Unsure::Nothing),
            places: places
                .into_iter()
                .map(|place| self.profile.tree.index(place))
                .collect(),
        }
    }

    fn warn(&mut self, address: &Address<'a>, warning: String) {
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(warning.clone()) {
            complain(format_args!("warning: at {address}, {warning}"));
        }
    }

    /// Says what makes the whole profile doubtful.
    fn conclude(&mut self) {
        for warning in &self.placement.warnings {
            complain(format_args!("warning: {warning}"));
        }
        let (total, resolved, unresolved) = (self.samples.total, self.resolved, self.unresolved);
        let is_inside = |position: &Position| matches!(position, Position::Inside { .. });
        let is_any_inside = self.placement.positions.values().any(is_inside)
            || (self.samples.spots.iter())
                .any(|(spot, _)| matches!(spot, Spot::Address(_) | Spot::Written(_)));
        let is_any_ours = |(spot, _): &(Spot, usize)| matches!(spot, Spot::Sampled(sampled) if sampled.path.is_some());
        let is_any_named =
            |(spot, _): &(Spot, usize)| matches!(spot, Spot::Elsewhere { file: Some(_), .. });
        let spots = &self.samples.spots;
        if total == 0 {
            complain("there are no samples");
        } else if !is_any_inside && !spots.iter().any(is_any_ours) && spots.iter().any(is_any_named)
        {
            complain(
                "no sample is in the file's code; if perf knows it by another name, give that with --dso",
            );
        } else if !is_any_inside {
            complain(format_args!(
                "no sample is in the file's code; {HOW_TO_PLACE}"
            ));
        } else if resolved == 0 || unresolved > resolved {
            complain(format_args!(
                "only {resolved} of the {total} samples are in code that the DWARF covers, and {unresolved} are in \
                 other code of this file or in no known file; is the load bias right, and did perf print `dso`?"
            ));
        } else if self.placement.is_incomplete {
            complain("some samples that may be in this file could not be placed in its code");
        } else {
            return;
        }
        self.status.raise(Status::Negative);
    }
}
