//! Finds the functions that `llc` just compiled in the user's file, and compares their code.

use std::collections::HashMap;

use crate::image::{Function, Image};
use crate::target::Target;

#[derive(Default)]
pub struct Pairing {
    /// Indexes of the user's functions that have the same code.
    pub found: Vec<usize>,
    /// Those that the user's file lacks, as when the linker dropped them.
    pub absent: Vec<String>,
    pub ambiguous: Vec<String>,
    /// How each of the others differs.
    pub differences: Vec<String>,
    /// The same for weak functions, where the linker may have taken another file's.
    pub replaced: Vec<String>,
}

pub fn pair(compiled: &Image, given: &Image, target: &dyn Target) -> Pairing {
    let (mut pairing, mut tied) = (Pairing::default(), Vec::new());
    // How far the linker moved each of the compiled sections.
    let mut shifts = HashMap::new();
    let shift =
        |ours: &Function, index: usize| given.functions[index].address.wrapping_sub(ours.address);
    for ours in &compiled.functions {
        let candidates = candidates(ours, given);
        let difference =
            |&index: &usize| difference((compiled, ours), (given, &given.functions[index]), target);
        let same: Vec<usize> = candidates
            .iter()
            .copied()
            .filter(|index| difference(index).is_none())
            .collect();
        match same[..] {
            [] if candidates.is_empty() => pairing.absent.push(ours.name.clone()),
            [] if ours.is_weak => pairing.replaced.extend(difference(&candidates[0])),
            [] => pairing.differences.extend(difference(&candidates[0])),
            [index] => {
                shifts.insert(ours.section, shift(ours, index));
                pairing.found.push(index);
            }
            _ => tied.push((ours, same)),
        }
    }
    for (ours, same) in tied {
        match same
            .into_iter()
            .find(|&index| shifts.get(&ours.section) == Some(&shift(ours, index)))
        {
            Some(index) => pairing.found.push(index),
            None => pairing.ambiguous.push(ours.name.clone()),
        }
    }
    pairing.found.sort_unstable();
    pairing
}

fn candidates(ours: &Function, given: &Image) -> Vec<usize> {
    let mut named = given.named(&ours.name).to_vec();
    let theirs = |&index: &usize| &given.functions[index];
    if ours.is_local {
        named.retain(|index| {
            theirs(index).is_local
                && (theirs(index).file.is_none() || theirs(index).file == ours.file)
        });
    } else if named.iter().any(|index| !theirs(index).is_local) {
        // Otherwise the linker made a hidden symbol local.
        named.retain(|index| !theirs(index).is_local);
    }
    named
}

fn difference(
    (compiled, ours): (&Image, &Function),
    (given, theirs): (&Image, &Function),
    target: &dyn Target,
) -> Option<String> {
    let (code, their_code) = (compiled.code(ours), given.code(theirs));
    if code.len() != their_code.len() {
        return Some(format!(
            "`{}` has {} bytes there, and compiles to {}",
            ours.name,
            their_code.len(),
            code.len()
        ));
    }
    let relocation = |image: &'_ Image, function: &Function, offset: u64| {
        image.sections[&function.section]
            .relocations
            .get(&(image.extent(function).start + offset))
            .cloned()
    };
    let size = target.description().word_size;
    let mut words = code
        .chunks(size)
        .zip(their_code.chunks(size))
        .zip((0..).step_by(size));
    let (_, offset) = words.find(|&((word, their_word), offset)| {
        let (own, other) = (
            relocation(compiled, ours, offset),
            relocation(given, theirs, offset),
        );
        match given.is_relocatable {
            true => word != their_word || own != other,
            false => {
                word != their_word
                    && !(own.is_some() && target.may_be_relocated_to(word, their_word))
            }
        }
    })?;
    Some(format!(
        "the code differs at {}",
        given.describe(theirs, offset)
    ))
}
