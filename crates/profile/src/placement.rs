//! Decides each sample's address in the file, and refuses samples of another build.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use opdwarf_reader::Image;

use crate::loaded::{FileKind, LoadedFile, base_name};
use crate::location::{PerfSample, SampleLocation};
use crate::names::Verdict;
use crate::placer::Placer;

/// Where one of perf's samples or frames is.
#[derive(Clone, Copy)]
pub enum FilePosition {
    /// At this address of the file's layout.
    Inside { address: u64, is_sure: bool },
    /// In another file that has the profiled file's name.
    Namesake,
    /// Not in the profiled file's code, or nothing says where in it.
    Unknown { is_sure: bool },
}

#[derive(Default)]
pub struct Placement {
    /// The position of each address that perf sampled, by its index in `Samples::locations`.
    pub positions: HashMap<usize, FilePosition>,
    /// Why some positions are not sure.
    pub warnings: BTreeSet<String>,
    /// Some samples are in the file, but could not be given to its code.
    pub is_incomplete: bool,
}

/// What the symbols say of one of the paths that have the profiled file's name.
#[derive(Default)]
struct PathEvidence {
    is_confirmed: bool,
    contradiction: Option<String>,
}

pub fn place(
    image: &Image<'_>,
    loaded: &LoadedFile,
    locations: &[(SampleLocation, usize)],
) -> Result<Placement, String> {
    let mut sampled = Vec::new();
    for (index, (location, line)) in locations.iter().enumerate() {
        if let SampleLocation::Sampled(sample) = location {
            sampled.push((index, &**sample, *line));
        }
    }
    let mut placer = Placer::new(image, loaded.kind);
    // Some versions of perf print a call graph's frames as offsets in their files, and others as addresses.
    let votes: i64 = sampled
        .iter()
        .map(|(_, sample, _)| placer.vote_for_offsets(sample))
        .sum();
    let has_offsets = votes > 0;
    placer.has_offsets = has_offsets;
    for (_, sample, _) in &sampled {
        if !(sample.is_frame && has_offsets) {
            placer.learn_bias(sample);
        }
    }
    let mut placement = Placement::default();
    let mut paths: BTreeMap<Option<&str>, PathEvidence> = BTreeMap::new();
    for &(index, sample, line) in &sampled {
        let is_offset = sample.is_frame && has_offsets;
        let address = if is_offset {
            sample.as_offset
        } else {
            placer.address(sample)
        };
        let address = address.filter(|&address| placer.is_in_code(sample, address));
        let verdict = placer.verdict(sample, address);
        let evidence = paths.entry(sample.path.as_deref()).or_default();
        evidence.is_confirmed |= verdict == Verdict::Agrees;
        // Without its file, a frame may be an offset in a library, and a sample one of another process.
        let may_be_elsewhere =
            sample.is_contested || (sample.path.is_none() && (is_offset || sample.is_inlined));
        if verdict == Verdict::Differs && !may_be_elsewhere && evidence.contradiction.is_none() {
            evidence.contradiction = Some(format!(
                "line {line}: {}",
                placer.contradiction(sample, address)
            ));
        }
        let doubt = match verdict {
            Verdict::Agrees => None,
            Verdict::Differs => placer.doubt_of_outside(sample),
            Verdict::NoEvidence => placer.doubt(sample, address, is_offset, votes == 0),
        };
        let doubt = doubt.or(address.and(loaded.doubt.as_deref()));
        placement.warnings.extend(doubt.map(str::to_owned));
        let is_sure = doubt.is_none();
        let position = match address {
            Some(address) if verdict != Verdict::Differs => {
                FilePosition::Inside { address, is_sure }
            }
            _ => FilePosition::Unknown { is_sure },
        };
        let is_lost =
            address.is_none() && sample.path.is_some() && sample.is_unplaced && !sample.is_frame;
        placement.is_incomplete |=
            (is_lost && placer.biases.is_empty() && loaded.kind != FileKind::Kernel)
                || (verdict == Verdict::Differs && !is_sure);
        placement.positions.insert(index, position);
    }
    choose_own_paths(loaded, &paths, &sampled, &mut placement)?;
    let is_inside = |position: &FilePosition| matches!(position, FilePosition::Inside { .. });
    match &loaded.other_build {
        Some(message) if !placement.positions.values().any(is_inside) => Err(message.clone()),
        _ => Ok(placement),
    }
}

/// Refuses another build. If several sampled files have the profiled file's name, this decides
/// which of them are that file.
fn choose_own_paths(
    loaded: &LoadedFile,
    paths: &BTreeMap<Option<&str>, PathEvidence>,
    sampled: &[(usize, &PerfSample, usize)],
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
    for (index, sample, _) in sampled {
        let Some(path) = sample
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
            *position = FilePosition::Namesake;
        } else if !evidence.is_confirmed
            && let FilePosition::Inside { is_sure, .. } = position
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
