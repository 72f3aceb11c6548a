//! Looks up each sampled place once, and adds its samples to the tree of chains.

use std::collections::HashSet;

use opdwarf_reader::internal::Image;
use opdwarf_reader::{Address, Chain, Error, ErrorKind};

use super::count::Count;
use super::loaded::Spot;
use super::samples::{COUNT_ALONE, Samples};
use super::tree::{Place, Tree};
use crate::terminal::{Status, complain};

const HOW_TO_PLACE: &str = "a PIE, a library or a relocated kernel needs --load-bias, or \
                            `perf script --show-mmap-events`";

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

/// An operation's chain, as indexes of the tree's places, outermost first.
struct Operation {
    places: Vec<usize>,
    is_exact: bool,
}

struct Bundle {
    /// Never empty.
    operations: Vec<Operation>,
    /// None where the DWARF does not say.
    slots: Option<usize>,
}

struct Resolver<'r, 'a> {
    image: &'r Image<'a>,
    tree: Tree,
    status: &'r mut Status,
    warned: HashSet<String>,
    has_offsets: bool,
    is_any_inside: bool,
}

pub fn profile(
    image: &Image<'_>,
    samples: Samples,
    status: &mut Status,
) -> Result<Profile, String> {
    let mut resolver = Resolver {
        image,
        tree: Tree::default(),
        status,
        warned: HashSet::new(),
        has_offsets: has_offsets(&samples),
        is_any_inside: false,
    };
    let mut bundles = Vec::new();
    for (spot, line) in &samples.spots {
        let bundle = resolver.bundle(spot);
        bundles.push(bundle.map_err(|error| format!("line {line}: {error:.300}"))?);
    }
    let mut profile = Profile {
        tree: std::mem::take(&mut resolver.tree),
        samples: samples.total,
        ..Profile::default()
    };
    let mut stacks: Vec<_> = samples.stacks.iter().collect();
    stacks.sort_unstable_by_key(|(_, (line, _))| *line);
    for (stack, &(line, count)) in stacks {
        let bundle = &bundles[stack.spots[0]];
        let operations = match stack.slot.map(usize::from) {
            Some(slot) => match bundle.slots.filter(|&slots| slot >= slots) {
                Some(slots) => {
                    return Err(format!(
                        "line {line}: slot {slot} is out of range, since the last there is {}; \
                         {COUNT_ALONE}",
                        slots - 1
                    ));
                }
                // A spare slot goes with the operation before it.
                None => &bundle.operations[slot.min(bundle.operations.len() - 1)..][..1],
            },
            None => &bundle.operations[..],
        };
        let callers = stack.spots[1..].iter().rev().map(|&spot| &bundles[spot]);
        profile.add(callers, operations, count);
    }
    profile.tree.finish();
    resolver.conclude(&samples);
    Ok(profile)
}

impl Profile {
    fn add<'b>(
        &mut self,
        callers: impl Iterator<Item = &'b Bundle>,
        operations: &[Operation],
        count: u64,
    ) {
        if count == 0 {
            return;
        }
        let (mut node, mut is_exact) = (Tree::ROOT, true);
        for caller in callers {
            // A return address does not say which of a bundle's operations made the call.
            let first = &caller.operations[0];
            is_exact &=
                (caller.operations.iter()).all(|it| it.is_exact && it.places == first.places);
            node = self.tree.descend(node, &first.places);
        }
        if operations.len() > 1 {
            self.shared += count;
        }
        for (index, operation) in operations.iter().enumerate() {
            let share = Count::of(count).share(index, operations.len());
            let leaf = self.tree.descend(node, &operation.places);
            self.tree.nodes[leaf].own += share;
            if !(is_exact && operation.is_exact) {
                self.inexact += share;
            }
        }
    }
}

/// Whether more frames make sense only as offsets than only as addresses.
fn has_offsets(samples: &Samples) -> bool {
    let vote = |(spot, _): &(Spot, usize)| match spot {
        Spot::Frame {
            as_address,
            as_offset,
            ..
        } => i64::from(as_offset.is_some()) - i64::from(as_address.is_some()),
        _ => 0,
    };
    samples.spots.iter().map(vote).sum::<i64>() > 0
}

impl<'a> Resolver<'_, 'a> {
    fn bundle(&mut self, spot: &Spot) -> Result<Bundle, Error> {
        let symbolizer = &self.image.symbolizer;
        let number = match *spot {
            Spot::Written(ref text) => return self.inside(&symbolizer.parse_address(text)?),
            Spot::Outside(ref name) => return Ok(self.only(Place::outside(name.as_deref()), true)),
            Spot::Address(address) => Some(address),
            Spot::Misplaced => None,
            Spot::Frame { as_offset, .. } if self.has_offsets => as_offset,
            Spot::Frame { as_address, .. } => as_address,
        };
        match number {
            Some(number) => self.inside(&symbolizer.address(number)?),
            None => Ok(self.only(Place::outside(None), true)),
        }
    }

    fn only(&mut self, place: Place, is_exact: bool) -> Bundle {
        let places = vec![self.tree.index(place)];
        Bundle {
            operations: vec![Operation { places, is_exact }],
            slots: None,
        }
    }

    fn inside(&mut self, address: &Address<'a>) -> Result<Bundle, Error> {
        let image = self.image;
        self.is_any_inside = true;
        if let Some(warning) = address.warning() {
            self.warn(address, warning.to_owned());
        }
        let chains = match image.symbolizer.lookup_bundle(address) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                *self.status = Status::Failure;
                self.warn(address, error.to_string());
                return Ok(self.only(Place::symbol(image.symbol_at(address)), false));
            }
            chains => chains?,
        };
        if chains.iter().all(|chain| chain.frames().is_empty()) {
            return Ok(self.only(Place::symbol(image.symbol_at(address)), true));
        }
        let count = match chains.len() {
            1 => 1,
            _ => image.operation_count(address)?.into(),
        };
        Ok(Bundle {
            operations: (chains.iter().take(count))
                .map(|chain| self.operation(chain))
                .collect(),
            slots: Some(chains.len()),
        })
    }

    fn operation(&mut self, chain: &Chain<'a>) -> Operation {
        for doubt in chain.doubts() {
            self.warn(chain.address(), doubt.to_string());
        }
        let frames = chain.frames().iter().rev().enumerate();
        let mut places: Vec<usize> = frames
            .map(|(depth, frame)| self.tree.index(Place::frame(frame, depth > 0)))
            .collect();
        if places.is_empty() {
            let symbol = self.image.symbol_at(chain.address());
            places.push(self.tree.index(Place::symbol(symbol)));
        }
        let is_exact = chain.is_exact();
        Operation { places, is_exact }
    }

    fn warn(&mut self, address: &Address<'a>, warning: String) {
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(warning.clone()) {
            complain(format_args!("warning: at {address}, {warning}"));
        }
    }

    /// Says what makes the whole profile doubtful.
    fn conclude(&mut self, samples: &Samples) {
        let spots = || samples.spots.iter().map(|(spot, _)| spot);
        let is_unnamed = |spot: &Spot| {
            matches!(
                spot,
                Spot::Frame {
                    is_named: false,
                    ..
                }
            )
        };
        if samples.total == 0 {
            complain("there are no samples");
        } else if !self.is_any_inside {
            let is_misnamed = !spots().any(|spot| *spot == Spot::Misplaced)
                && spots().any(|spot| matches!(spot, Spot::Outside(Some(_))));
            let advice = match is_misnamed {
                true => "if perf knows it by another name, give that with --dso",
                false => HOW_TO_PLACE,
            };
            complain(format_args!("no sample is in the file's code; {advice}"));
        } else if spots().any(|spot| *spot == Spot::Misplaced) && !self.has_offsets {
            complain(
                "warning: perf puts some samples in this file where it has no code, and they are \
                 counted as outside; is it another build, or is the load bias wrong?",
            );
        } else if self.has_offsets && spots().any(is_unnamed) {
            complain(
                "warning: the call graphs give offsets without their files, so a library's frames \
                 may be taken for this file's; use `perf script -F ip,dso --no-inline`",
            );
        }
        if samples.total == 0 || !self.is_any_inside {
            *self.status = Status::Negative.max(*self.status);
        }
    }
}
