//! Measures how many swaps of two siblings' op masks dwlint finds.
//!
//!     cargo run --release -p opdwarf-tools --bin swap-masks -- FILE... [--swaps N]
//!
//! Each swap exchanges the masks that two siblings have for one shared range, in a copy of the file.

use std::collections::BTreeMap;
use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::PathBuf;

use clap::Parser;
use object::{Object, ObjectSection};
use opdwarf_dwarf::meaning::{Masks, Position, Scopes, Units};
use opdwarf_linter::{Linter, Options};
use opdwarf_reader::DebugFile;

const RULE: &str = "op-masks-swapped";

#[derive(Parser)]
struct Args {
    /// Files with op masks and an uncompressed .debug_info
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// How many swaps of each kind to draw from all the files together
    #[arg(long, default_value = "300")]
    swaps: usize,
}

/// The mask of one range entry.
#[derive(Clone)]
struct Mask {
    /// Its bytes in the file.
    place: Range<usize>,
    /// Where the function is declared that the scope is a copy or block of.
    function: Position,
}

/// Each pair of masks that two siblings have for the same range.
fn pairs(bytes: &[u8]) -> Result<Vec<[Mask; 2]>, Box<dyn Error>> {
    let elf = object::File::parse(bytes)?;
    let section = elf.section_by_name(".debug_info");
    let (section_start, _) =
        (section.and_then(|section| section.file_range())).ok_or("no .debug_info")?;
    let file = DebugFile::from_bytes(bytes.to_vec())?;
    let (units, mut pairs) = (Units::new(&file), Vec::new());
    for index in 0..units.count() {
        let unit = units.get(index).map_err(|damage| damage.to_string())?;
        let scopes = Scopes::parse(&units, unit);
        let mut by_range = BTreeMap::<_, Vec<Mask>>::new();
        for (id, scope) in scopes.live() {
            let (Masks::Valid { width, bytes }, Some(function)) =
                (scope.masks(), scopes.function(id))
            else {
                continue;
            };
            let function = unit
                .die(scopes.list[function].offset)
                .declaration(&units)
                .position();
            for (entry, mask) in scopes.entries(id).iter().zip(bytes.chunks(width.into())) {
                let Some(code) = entry.code() else { continue };
                let offset = mask.as_ptr().addr() - unit.section(unit.home).as_ptr().addr();
                let start = section_start as usize + offset;
                let mask = Mask {
                    place: start..start + mask.len(),
                    function: function.clone(),
                };
                let key = (scope.slot_parent(), code.start, code.end, width);
                let siblings = by_range.entry(key).or_default();
                pairs.extend(siblings.iter().map(|other| [other.clone(), mask.clone()]));
                siblings.push(mask);
            }
        }
    }
    Ok(pairs)
}

/// How many findings a default run has of [`RULE`], and how many of other rules.
fn findings(bytes: Vec<u8>) -> Result<(usize, usize), Box<dyn Error>> {
    let findings = Linter::new(&DebugFile::from_bytes(bytes)?).check(&Options::default());
    let own = findings
        .iter()
        .filter(|finding| finding.rule.name() == RULE)
        .count();
    Ok((own, findings.len() - own))
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let (mut files, mut swaps, mut false_alarms) = (Vec::new(), Vec::new(), 0);
    for (index, path) in args.files.iter().enumerate() {
        let bytes = std::fs::read(path)?;
        let (own, others) = findings(bytes.clone())?;
        false_alarms += own;
        swaps.extend(pairs(&bytes)?.into_iter().map(|pair| (index, pair)));
        files.push((bytes, others));
    }
    println!("{false_alarms} false alarms");
    // A hash with fixed keys draws the same swaps on every run.
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    swaps.sort_by_key(|(index, [a, b])| hasher.hash_one((index, &a.place, &b.place)));
    let (same, different): (Vec<_>, Vec<_>) = swaps
        .iter()
        .partition(|(_, [a, b])| a.function == b.function);
    for (kind, swaps) in [("two functions", different), ("one function", same)] {
        println!("{} swaps between scopes of {kind}", swaps.len());
        let mut counts = BTreeMap::<_, usize>::new();
        for (index, [a, b]) in swaps.into_iter().take(args.swaps) {
            let (original, known) = &files[*index];
            let mut bytes = original.clone();
            bytes[a.place.clone()].copy_from_slice(&original[b.place.clone()]);
            bytes[b.place.clone()].copy_from_slice(&original[a.place.clone()]);
            let outcome = match findings(bytes)? {
                (1.., _) => "found by this rule",
                (_, others) if others > *known => "found only by other rules",
                _ => "not found",
            };
            *counts.entry(outcome).or_default() += 1;
        }
        for (outcome, count) in counts {
            println!("{count:6}  {outcome}");
        }
    }
    Ok(())
}
