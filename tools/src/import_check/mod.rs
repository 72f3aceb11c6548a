//! Compares LLVM's location for each operation with its chain in an imported or annotated file.

mod listings;
mod pairing;
mod symbolizer;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use listings::{Function, Op};
use object::Object;
use opdwarf_reader::{DebugFile, Frame, Symbolizer};
use pairing::{is_at, pairings};
use symbolizer::{LlvmFrame, is_same_chain};

use crate::Result;

/// The counts of operations by outcome.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Operations whose registers and numbers match exactly one location in LLVM's dump, which is the file's.
    pub confirmed: usize,
    /// Operations of an annotated file that have no location, and rightly keep the compiler's chain for their packet.
    pub kept: usize,
    /// Operations that match several locations, of which one is the file's.
    pub undecided: usize,
    /// Operations in packets or functions that this check cannot pair.
    pub unchecked: usize,
    /// Operations of functions that the dump lacks, such as those written in assembly.
    pub not_in_dump: usize,
    pub wrong: Vec<String>,
    /// The places of the undecided and unchecked operations.
    pub doubts: Vec<String>,
    pub with_line: usize,
    /// Operations with a line to which `llvm-symbolizer` gives other functions or calls.
    pub llvm_differs: usize,
}

impl Comparison {
    fn add(&mut self, other: Self) {
        self.confirmed += other.confirmed;
        self.kept += other.kept;
        self.undecided += other.undecided;
        self.unchecked += other.unchecked;
        self.wrong.extend(other.wrong);
        self.doubts.extend(other.doubts);
        self.with_line += other.with_line;
        self.llvm_differs += other.llvm_differs;
    }
}

/// An encoded packet, with what each file says of it.
struct Packet<'p> {
    place: String,
    ops: &'p [Op],
    /// The chain of each operation in the file that is checked. A packet of `nop`s has one.
    chains: Vec<Vec<Frame>>,
    /// The chain in the compiler's file, unless `llvm-symbolizer` cannot be asked for it.
    compilers: Option<&'p [LlvmFrame]>,
}

/// Checks the file that was built from an import of `object`.
pub fn check(built: &Path, object: &Path, ir: &Path, flags: &[String]) -> Result<Comparison> {
    compare(built, object, &machine_code(ir, flags)?, false)
}

/// Checks an annotated object or image against the `plain` one. `dump` is what clang or `llc` prints
/// with `-print-after=stack-frame-layout`, for all of its sources.
pub fn check_annotated(annotated: &Path, plain: &Path, dump: &str) -> Result<Comparison> {
    compare(annotated, plain, dump, true)
}

/// `llc`'s dump of the machine code for an IR file.
pub fn machine_code(ir: &Path, flags: &[String]) -> Result<String> {
    let dump = peer("llc-22")
        .args(flags)
        .args(["--print-after=stack-frame-layout", "--filetype=null"])
        .arg(ir)
        .output()?;
    Ok(String::from_utf8_lossy(&dump.stderr).into_owned())
}

fn peer(program: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args(["600", program]).env("DEBUGINFOD_URLS", "");
    command
}

fn compare(built: &Path, object: &Path, dump: &str, is_annotated: bool) -> Result<Comparison> {
    let listing = peer("llvm-objdump-22")
        .args(["-d", "--mattr=+hvx"])
        .arg(object)
        .output()?;
    let encoded = listings::disassembly(&String::from_utf8_lossy(&listing.stdout));
    let is_linked =
        object::File::parse(&*std::fs::read(object)?)?.kind() != object::ObjectKind::Relocatable;
    // llvm-symbolizer takes an object's address for that of any section.
    let has_one_address_space = is_linked
        || encoded
            .iter()
            .all(|function| function.section == encoded[0].section);
    let addresses: Vec<u64> = (encoded.iter().filter(|_| has_one_address_space))
        .flat_map(|function| function.packets.iter().map(|(pc, _)| *pc))
        .collect();
    let compilers = symbolizer::chains(object, &addresses)?;
    let first_lines = symbolizer::first_lines(object)?;
    let mut dumped: HashMap<String, Vec<Function>> = HashMap::new();
    for function in listings::machine_code(dump) {
        dumped
            .entry(function.name.clone())
            .or_default()
            .push(function);
    }

    let file = DebugFile::open(built)?;
    let (reader, mut comparison) = (Symbolizer::new(&file), Comparison::default());
    for function in &encoded {
        let sizes = || {
            function
                .packets
                .iter()
                .map(|(_, ops)| ops.len())
                .filter(|&size| size > 0)
        };
        let Some(namesakes) = dumped.get(&function.name) else {
            comparison.not_in_dump += sizes().sum::<usize>();
            continue;
        };
        // A linker may have put stubs or padding after the function.
        let has_same_packets = |machine: &&Function| {
            let own = machine.packets.iter().map(|(_, ops)| ops.len());
            own.len() > 0 && sizes().take(own.len()).eq(own)
        };
        let mut outcomes = Vec::new();
        for machine in namesakes.iter().filter(has_same_packets) {
            let (mut outcome, mut sources) = (Comparison::default(), machine.packets.iter());
            for (index, (pc, ops)) in function.packets.iter().enumerate() {
                if sources.len() == 0 {
                    break;
                }
                let place = if is_linked {
                    format!("{pc:#x}")
                } else {
                    format!("{}+{pc:#x}", function.section)
                };
                let chains = reader.lookup_bundle(&reader.parse_address(&place)?)?;
                // A unit that has no operations of its own has one chain for the whole packet.
                let chain = |slot: usize| chains[slot.min(chains.len() - 1)].frames().to_vec();
                let packet = Packet {
                    chains: (0..ops.len().max(1)).map(chain).collect(),
                    compilers: compilers.get(pc).map(Vec::as_slice),
                    place,
                    ops,
                };
                let source = if ops.is_empty() { None } else { sources.next() };
                let sources = source.map_or(&[][..], |(_, ops)| ops);
                if is_annotated && sources.iter().all(|op| op.location.is_empty()) {
                    packet.judge_kept(&mut outcome);
                } else if !ops.is_empty() {
                    let opening_lines = first_lines.get(pc).filter(|_| is_annotated && index == 0);
                    packet.judge(
                        sources,
                        opening_lines.map_or(&[], Vec::as_slice),
                        &mut outcome,
                    );
                    packet.count_beside_llvm(&mut outcome);
                }
            }
            outcomes.push(outcome);
        }
        // Static functions of several sources may have one name and packets of the same sizes.
        match outcomes
            .into_iter()
            .min_by_key(|outcome| outcome.wrong.len() + outcome.unchecked)
        {
            Some(outcome) => comparison.add(outcome),
            None => {
                comparison.unchecked += sizes().sum::<usize>();
                comparison
                    .doubts
                    .push(format!("{}: the dump has other packets", function.name));
            }
        }
    }
    Ok(comparison)
}

impl Packet<'_> {
    /// Judges a packet in which no operation has a location.
    fn judge_kept(&self, comparison: &mut Comparison) {
        let Some(compilers) = self.compilers else {
            comparison.unchecked += self.ops.len();
            return;
        };
        for (slot, frames) in self.chains.iter().enumerate() {
            if is_same_chain(frames, compilers) {
                comparison.kept += usize::from(!self.ops.is_empty());
            } else {
                comparison.wrong.push(format!(
                    "{} op {slot}: {frames:?} is not the compiler's {compilers:?}",
                    self.place
                ));
            }
        }
    }

    /// An operation without a location may have one of `opening_lines`, in the function itself.
    fn judge(&self, sources: &[Op], opening_lines: &[u64], comparison: &mut Comparison) {
        let (place, pairings) = (&self.place, pairings(self.ops, sources));
        if pairings.is_empty() {
            comparison.unchecked += self.ops.len();
            comparison
                .doubts
                .push(format!("{place}: the dump has other registers"));
            return;
        }
        let has_opening_row =
            |frames: &[Frame]| matches!(frames, [only] if opening_lines.contains(&only.line()));
        let fits = |slot: usize, pairing: &[usize]| {
            let (frames, location) = (&self.chains[slot], &sources[pairing[slot]].location);
            is_at(frames, location) || (location.is_empty() && has_opening_row(frames))
        };
        let slots = 0..self.ops.len();
        // All chains must fit one pairing, or two operations could claim the same location.
        let misfits =
            |pairing: &&Vec<usize>| slots.clone().filter(|&slot| !fits(slot, pairing)).count();
        let best = pairings.iter().min_by_key(misfits).unwrap_or(&pairings[0]);
        for (slot, frames) in self.chains.iter().enumerate() {
            let location = &sources[best[slot]].location;
            if !fits(slot, best) {
                comparison
                    .wrong
                    .push(format!("{place} op {slot}: {frames:?} is not {location:?}"));
            } else if !pairings.iter().all(|pairing| fits(slot, pairing)) {
                comparison.undecided += 1;
                comparison.doubts.push(format!(
                    "{place} op {slot}: several operations have its registers"
                ));
            } else if is_at(frames, location) {
                comparison.confirmed += 1;
            } else {
                comparison.kept += 1;
            }
        }
    }

    /// Counts the operations whose chain differs from `llvm-symbolizer`'s. Where the lines and columns agree, the names must too.
    fn count_beside_llvm(&self, comparison: &mut Comparison) {
        let Some(theirs) = self.compilers else {
            return;
        };
        let has_line = |frames: &&Vec<Frame>| frames.first().is_some_and(|first| first.line() > 0);
        for ours in self.chains.iter().filter(has_line) {
            let pairs = || ours.iter().zip(theirs);
            let same_place = |(ours, theirs): (&Frame, &LlvmFrame)| theirs.has_position_of(ours);
            let same_names = pairs().all(|(ours, theirs)| theirs.has_name_of(ours));
            let same_calls = ours.len() == theirs.len() && pairs().skip(1).all(same_place);
            comparison.with_line += 1;
            comparison.llvm_differs += usize::from(!same_calls || !same_names);
            if same_calls && pairs().all(same_place) && !same_names {
                comparison.wrong.push(format!(
                    "{}: {ours:?} has other names than {theirs:?}",
                    self.place
                ));
            }
        }
    }
}
