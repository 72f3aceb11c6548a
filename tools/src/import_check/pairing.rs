//! Pairs a packet's encoded operations with the machine code's, by their registers and numbers.

use std::path::Path;

use opdwarf_reader::Frame;

use super::listings::Op;

fn has_same_registers(op: &Op, source: &Op) -> bool {
    let spare = op.registers.difference(&source.registers).count();
    source.registers.is_subset(&op.registers) && spare <= usize::from(op.is_raw)
}

/// The likeliest ways to pair the operations. Each gives, for each of `ops`, its index in `sources`.
pub fn pairings(ops: &[Op], sources: &[Op]) -> Vec<Vec<usize>> {
    let mut pairings: Vec<Vec<usize>> = vec![Vec::new()];
    for op in ops {
        let extend = |pairing: &Vec<usize>| {
            let free = (0..sources.len()).filter(|index| {
                !pairing.contains(index) && has_same_registers(op, &sources[*index])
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
            op.is_subtraction == source.is_subtraction,
            op.numbers == source.numbers,
        ]
        .into_iter()
        .filter(|&same| same)
        .count()
    };
    let score = |pairing: &Vec<usize>| ops.iter().zip(pairing).map(likeness).sum::<usize>();
    let best = pairings.iter().map(score).max();
    pairings.retain(|pairing| Some(score(pairing)) == best);
    pairings
}

/// Whether the chain has the positions of a location as LLVM prints it. An operation without a
/// location has line 0 in the function itself.
pub fn is_at(frames: &[Frame], location: &str) -> bool {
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
