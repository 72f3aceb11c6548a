//! Pairs the machine code's operations with the encoded ones by their registers, and compares
//! LLVM's location for each with the chain in the built file.

mod listings;

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use object::Object;
use opdwarf_reader::{DebugFile, Frame, Symbolizer};
use serde_json::Value;

use crate::Result;
use listings::Op;

/// The counts of operations by outcome.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Operations whose registers and numbers match exactly one location in LLVM's dump, which is the imported one.
    pub confirmed: usize,
    /// Operations that match several locations, of which one is the imported one.
    pub undecided: usize,
    /// Operations in packets or functions that this check cannot pair.
    pub unchecked: usize,
    pub wrong: Vec<String>,
    pub with_line: usize,
    /// Operations with a line to which `llvm-symbolizer` gives other functions or calls.
    pub llvm_differs: usize,
}

pub fn check(built: &Path, object: &Path, ir: &Path, flags: &[String]) -> Result<Comparison> {
    let dump = peer("llc-22")
        .args(flags)
        .args(["--print-after=stack-frame-layout", "--filetype=null"])
        .arg(ir)
        .output()?;
    let listing = peer("llvm-objdump-22")
        .args(["-d", "--mattr=+hvx"])
        .arg(object)
        .output()?;
    let encoded = listings::disassembly(&String::from_utf8_lossy(&listing.stdout));
    let is_linked =
        object::File::parse(&*std::fs::read(object)?)?.kind() != object::ObjectKind::Relocatable;
    let file = DebugFile::open(built)?;
    let (symbolizer, mut comparison) = (Symbolizer::new(&file), Comparison::default());
    // llvm-symbolizer takes an object's address for that of any section.
    let has_one_address_space = is_linked
        || encoded
            .iter()
            .all(|function| function.section == encoded[0].section);
    let mut answers = Vec::new();
    for machine in listings::machine_code(&String::from_utf8_lossy(&dump.stderr)) {
        // A linker may have put stubs or padding after it.
        let mut named = encoded
            .iter()
            .filter(|function| function.name == machine.name);
        let has_same_packets = |function: &&listings::Function| {
            !machine.packets.is_empty()
                && function.packets.len() >= machine.packets.len()
                && function
                    .packets
                    .iter()
                    .zip(&machine.packets)
                    .all(|(a, b)| a.1.len() == b.1.len())
        };
        let Some(function) = named.clone().find(has_same_packets) else {
            comparison.unchecked += named.next().map_or(0, |function| {
                function.packets.iter().map(|(_, ops)| ops.len()).sum()
            });
            continue;
        };
        for ((pc, ops), (_, sources)) in function.packets.iter().zip(&machine.packets) {
            let place = if is_linked {
                format!("{pc:#x}")
            } else {
                format!("{}+{pc:#x}", function.section)
            };
            let chains = symbolizer.lookup_bundle(&symbolizer.parse_address(&place)?)?;
            let chains: Vec<Vec<Frame>> = chains
                .iter()
                .take(ops.len())
                .map(|chain| chain.frames().to_vec())
                .collect();
            judge(&place, ops, sources, &chains, &mut comparison);
            answers.extend(has_one_address_space.then_some((*pc, chains)));
        }
    }
    beside_symbolizer(object, &answers, &mut comparison)?;
    Ok(comparison)
}

fn peer(program: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args(["600", program]);
    command
}

fn judge(
    place: &str,
    ops: &[Op],
    sources: &[Op],
    chains: &[Vec<Frame>],
    comparison: &mut Comparison,
) {
    let mut pairings: Vec<Vec<usize>> = vec![Vec::new()];
    for op in ops {
        let extend = |pairing: &Vec<usize>| {
            let free = (0..sources.len()).filter(|index| {
                !pairing.contains(index) && sources[*index].registers == op.registers
            });
            Vec::from_iter(free.map(|index| [&pairing[..], &[index]].concat()))
        };
        pairings = pairings.iter().flat_map(extend).collect();
    }
    let likeness = |(op, &index): (&Op, &usize)| {
        let source = &sources[index];
        [
            op.sets == source.sets,
            op.is_memory == source.is_memory,
            op.is_branch == source.is_branch,
            op.numbers == source.numbers,
        ]
        .into_iter()
        .filter(|&same| same)
        .count()
    };
    let score = |pairing: &Vec<usize>| ops.iter().zip(pairing).map(likeness).sum::<usize>();
    let Some(best) = pairings.iter().map(score).max() else {
        comparison.unchecked += ops.len();
        return;
    };
    pairings.retain(|pairing| score(pairing) == best);
    for slot in 0..ops.len() {
        let frames = chains.get(slot).map_or(&[][..], Vec::as_slice);
        let allowed: Vec<&str> = pairings
            .iter()
            .map(|pairing| sources[pairing[slot]].location.as_str())
            .collect();
        match allowed
            .iter()
            .filter(|location| is_at(frames, location))
            .count()
        {
            0 => comparison
                .wrong
                .push(format!("{place} op {slot}: {frames:?} is not {allowed:?}")),
            count if count == allowed.len() => comparison.confirmed += 1,
            _ => comparison.undecided += 1,
        }
    }
}

fn is_at(frames: &[Frame], location: &str) -> bool {
    if location.is_empty() {
        return matches!(frames, [only] if only.line() == 0);
    }
    let positions: Vec<&str> = location
        .trim_end_matches([' ', ']'])
        .split(" @[ ")
        .collect();
    let is_same = |(frame, position): (&Frame, &&str)| {
        let column = if frame.column() == 0 {
            String::new()
        } else {
            format!(":{}", frame.column())
        };
        // LLVM leaves out the directory.
        let file = position.strip_suffix(&format!(":{}{column}", frame.line()));
        file.is_some_and(|file| {
            Path::new(frame.file().unwrap_or_default()).ends_with(file.trim_start_matches("./"))
        })
    };
    frames.len() == positions.len() && frames.iter().zip(&positions).all(is_same)
}

/// Counts the operations whose chain differs from `llvm-symbolizer`'s. Where the lines and columns agree, the names must too.
fn beside_symbolizer(
    object: &Path,
    answers: &[(u64, Vec<Vec<Frame>>)],
    comparison: &mut Comparison,
) -> Result<()> {
    let mut queries = tempfile::tempfile()?;
    answers
        .iter()
        .try_for_each(|(pc, _)| writeln!(queries, "{pc:#x}"))?;
    queries.rewind()?;
    let output = peer("llvm-symbolizer-22")
        .args(["--output-style=JSON", "--functions=short", "--obj"])
        .arg(object)
        .stdin(queries)
        .output()?;
    for (line, (pc, chains)) in String::from_utf8_lossy(&output.stdout).lines().zip(answers) {
        let answer: Value = serde_json::from_str(line)?;
        let theirs = answer["Symbol"]
            .as_array()
            .ok_or("llvm-symbolizer gave no frames")?;
        for ours in chains
            .iter()
            .filter(|frames| frames.first().is_some_and(|first| first.line() > 0))
        {
            let pairs = || ours.iter().zip(theirs);
            let same_place = |(ours, theirs): (&Frame, &Value)| {
                theirs["Line"] == ours.line() && theirs["Column"] == ours.column()
            };
            // Its full names can come from an object's data symbols, so this takes the short ones.
            let same_names = pairs().all(|(ours, theirs)| {
                let short = theirs["FunctionName"]
                    .as_str()
                    .and_then(|name| name.split('<').next());
                ours.function()
                    .zip(short)
                    .is_some_and(|(ours, short)| ours.contains(short))
            });
            let same_calls = ours.len() == theirs.len() && pairs().skip(1).all(same_place);
            comparison.with_line += 1;
            comparison.llvm_differs += usize::from(!same_calls || !same_names);
            if same_calls && pairs().all(same_place) && !same_names {
                comparison
                    .wrong
                    .push(format!("{pc:#x}: {ours:?} has other names than {theirs:?}"));
            }
        }
    }
    Ok(())
}
