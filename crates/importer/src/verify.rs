//! Finds the functions that `llc` just compiled in the user's file, and compares their code.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::image::{Function, Image};
use crate::rows::Row;
use crate::target::Target;

#[derive(Default)]
pub struct Pairing {
    /// The user's functions that have the same code, in their order.
    pub found: Vec<MatchedFunction>,
    /// The compiled functions that the user's file lacks, as when the linker dropped them.
    pub absent: Vec<String>,
    /// The compiled functions that match several of the user's equally well.
    pub ambiguous: Vec<String>,
    /// The compiled functions whose code differs in the user's file.
    pub differences: Vec<Difference>,
    /// The weak functions whose code differs in a linked file. The linker may have taken another object's definition.
    pub replaced: Vec<Difference>,
    /// How many words of those functions differ.
    pub distance: usize,
    /// A hash of all the compiled code.
    pub digest: u64,
}

pub struct MatchedFunction {
    /// The function's index in the user's `Image::functions`.
    pub index: usize,
    /// The compiler's rows, by their offset from the function's start.
    pub rows: HashMap<u64, Vec<Row>>,
    pub has_relocations: bool,
}

pub struct Difference {
    pub name: String,
    pub description: String,
    words: usize,
}

impl Pairing {
    pub fn faults(&self) -> (usize, usize) {
        (self.differences.len(), self.replaced.len())
    }
}

pub fn pair(compiled: &Image, given: &Image, target: &dyn Target) -> Pairing {
    let (mut pairing, mut tied) = (Pairing::default(), Vec::new());
    // How far the linker moved each of the compiled sections.
    let mut shifts = HashMap::new();
    let shift =
        |ours: &Function, index: usize| given.functions[index].address.wrapping_sub(ours.address);
    for ours in &compiled.functions {
        let (mut same, mut differences) = (Vec::new(), Vec::new());
        for index in candidates(&ours.name, ours.is_local, ours.file.as_deref(), given) {
            match difference((compiled, ours), (given, &given.functions[index]), target) {
                Some(difference) => differences.push(difference),
                None => same.push(index),
            }
        }
        match (&same[..], differences.into_iter().next()) {
            ([], None) => pairing.absent.push(ours.name.clone()),
            ([], Some(difference)) => {
                pairing.distance += difference.words;
                if ours.is_weak && given.is_linked {
                    pairing.replaced.push(difference);
                } else {
                    pairing.differences.push(difference);
                }
            }
            (&[index], _) => {
                shifts.insert(ours.section, shift(ours, index));
                pairing.found.push(found(compiled, ours, index));
            }
            _ => tied.push((ours, same)),
        }
    }
    for (ours, same) in tied {
        match same
            .into_iter()
            .find(|&index| shifts.get(&ours.section) == Some(&shift(ours, index)))
        {
            Some(index) => pairing.found.push(found(compiled, ours, index)),
            None => pairing.ambiguous.push(ours.name.clone()),
        }
    }
    pairing.found.sort_unstable_by_key(|found| found.index);
    let mut hasher = DefaultHasher::new();
    for section in compiled.sections.values() {
        (&section.bytes, &section.relocations).hash(&mut hasher);
    }
    pairing.digest = hasher.finish();
    pairing
}

fn found(compiled: &Image, ours: &Function, index: usize) -> MatchedFunction {
    let extent = compiled.extent(ours);
    let rows = compiled
        .rows
        .range((ours.section, extent.start)..(ours.section, extent.end));
    MatchedFunction {
        index,
        rows: rows
            .map(|((_, offset), rows)| (offset - extent.start, rows.clone()))
            .collect(),
        has_relocations: compiled.sections[&ours.section]
            .relocations
            .range(extent)
            .next()
            .is_some(),
    }
}

/// The user's functions that may be the compiled one of this name. `file` is its STT_FILE symbol's name.
pub fn candidates(name: &str, is_local: bool, file: Option<&str>, given: &Image) -> Vec<usize> {
    let mut named = given.named(name).to_vec();
    let theirs = |&index: &usize| &given.functions[index];
    if is_local {
        named.retain(|index| {
            theirs(index).is_local
                && (theirs(index).file.is_none() || theirs(index).file.as_deref() == file)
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
) -> Option<Difference> {
    let (code, their_code) = (compiled.code(ours), given.code(theirs));
    let size = target.description().word_size;
    let is_same = |offset: usize, word: &[u8], their_word: &[u8]| {
        let own = compiled.relocation(ours, offset as u64);
        if given.is_relocatable && own != given.relocation(theirs, offset as u64) {
            false
        } else if own.is_some() {
            word == their_word
                || (!given.is_relocatable && target.may_be_relocated_to(word, their_word))
        } else {
            word == their_word
                || calls_same_function((compiled, ours), (given, theirs), offset, target)
        }
    };
    let words = code
        .chunks(size)
        .zip(their_code.chunks(size))
        .zip((0..).step_by(size));
    let mut differing =
        words.filter(|&((word, their_word), offset)| !is_same(offset, word, their_word));
    let first = differing.next().map(|(_, offset)| offset as u64);
    let description = if code.len() == their_code.len() {
        format!("the code differs at {}", given.describe(theirs, first?))
    } else {
        let (name, theirs, ours) = (&ours.name, their_code.len(), code.len());
        format!("`{name}` has {theirs} bytes there, and compiles to {ours}")
    };
    Some(Difference {
        name: ours.name.clone(),
        description,
        words: differing.count() + code.len().abs_diff(their_code.len()) / size,
    })
}

/// A call to a static function needs no relocation, so its distance changes with the size of any
/// function between the two. Such a change does not count as a difference in the caller.
fn calls_same_function(
    ours: (&Image, &Function),
    theirs: (&Image, &Function),
    offset: usize,
    target: &dyn Target,
) -> bool {
    fn callees<'i>(
        (image, function): (&'i Image, &Function),
        offset: usize,
        target: &dyn Target,
    ) -> Option<(u32, &'i [Function])> {
        let (opcode, distance) = target.branch_at(image.code(function), offset)?;
        Some((
            opcode,
            image.starting_at(
                function.section,
                function.address.checked_add_signed(distance)?,
            ),
        ))
    }
    let (Some((opcode, own)), Some((their_opcode, other))) = (
        callees(ours, offset, target),
        callees(theirs, offset, target),
    ) else {
        return false;
    };
    opcode == their_opcode
        && own
            .iter()
            .any(|callee| other.iter().any(|other| other.name == callee.name))
}
