//! Judges whether a profile as a whole can be trusted.

use crate::location::SampleLocation;
use crate::placement::{FilePosition, Placement};
use crate::placer::HOW_TO_PLACE;
use crate::samples::Samples;

/// Why the profile as a whole is not to be trusted, if it is not. `resolved` counts the samples of which
/// the DWARF covers some frame, and `unresolved` the others that are not known to be in another file.
pub fn problem(
    samples: &Samples,
    placement: &Placement,
    resolved: u64,
    unresolved: u64,
) -> Option<String> {
    let total = samples.total;
    let locations = || samples.locations.iter().map(|(location, _)| location);
    let is_inside = |position: &FilePosition| matches!(position, FilePosition::Inside { .. });
    let is_any_inside = placement.positions.values().any(is_inside)
        || locations().any(|location| {
            matches!(
                location,
                SampleLocation::Address(_) | SampleLocation::Written(_)
            )
        });
    let names_this_file = |location: &SampleLocation| matches!(location, SampleLocation::Sampled(sampled) if sampled.path.is_some());
    let names_other_file = |location: &SampleLocation| {
        matches!(location, SampleLocation::Elsewhere { file: Some(_), .. })
    };
    Some(if total == 0 {
        "there are no samples".to_owned()
    } else if !is_any_inside
        && !locations().any(names_this_file)
        && locations().any(names_other_file)
    {
        "no sample is in the file's code; if perf knows it by another name, give that with --dso"
            .to_owned()
    } else if !is_any_inside {
        format!("no sample is in the file's code; {HOW_TO_PLACE}")
    } else if resolved == 0 || unresolved > resolved {
        format!(
            "only {resolved} of the {total} samples are in code that the DWARF covers, and {unresolved} are in \
             other code of this file or in no known file; is the load bias right, and did perf print `dso`?"
        )
    } else if placement.is_incomplete {
        "some samples that may be in this file could not be placed in its code".to_owned()
    } else {
        return None;
    })
}
