//! The models in `cases/`, embedded so that the kit needs no checkout.

use crate::case::{Case, Group, Source};
use crate::error::Error;

macro_rules! source {
    ($group:ident, $directory:literal, $name:literal) => {
        Source {
            name: $name,
            group: Group::$group,
            model: include_str!(concat!("../cases/", $directory, "/", $name, ".yaml")),
            dwo_model: None,
        }
    };
    ($group:ident, $directory:literal, $name:literal, with_dwo) => {
        Source {
            dwo_model: Some(include_str!(concat!(
                "../cases/",
                $directory,
                "/",
                $name,
                ".dwo.yaml"
            ))),
            ..source!($group, $directory, $name)
        }
    };
}

/// Simple cases come first, so that a reader's first failure is the one to mend first.
const SOURCES: &[Source] = &[
    source!(Lines, "lines", "control"),
    source!(Lines, "lines", "portable"),
    source!(Lines, "lines", "max-ops-field"),
    source!(Lines, "lines", "dwarf-4-header"),
    source!(Lines, "lines", "min-inst-length"),
    source!(Lines, "lines", "later-slots"),
    source!(Lines, "lines", "special-carry"),
    source!(Lines, "lines", "advance-pc"),
    source!(Lines, "lines", "const-add-pc"),
    source!(Lines, "lines", "fixed-advance-pc"),
    source!(Lines, "lines", "set-address"),
    source!(Lines, "lines", "end-sequence"),
    source!(Lines, "lines", "three-slots"),
    source!(Lines, "lines", "255-slots"),
    source!(Masks, "masks", "low-high-pair"),
    source!(Masks, "masks", "range-list"),
    source!(Masks, "masks", "worked-example"),
    source!(Masks, "masks", "list-entry-kinds"),
    source!(Masks, "masks", "dwarf-4"),
    source!(Masks, "masks", "dwarf-64"),
    source!(Masks, "masks", "short-addresses"),
    source!(Masks, "masks", "block-forms"),
    source!(Masks, "masks", "two-byte-masks"),
    source!(Masks, "masks", "big-endian"),
    source!(Masks, "masks", "narrow-masks"),
    source!(Masks, "masks", "widest-masks"),
    source!(Masks, "masks", "inside-a-bundle"),
    source!(Masks, "masks", "nested-copies"),
    source!(Masks, "masks", "whole-bundles"),
    source!(Masks, "masks", "masked-blocks"),
    source!(Masks, "masks", "block-without-ranges"),
    source!(Masks, "masks", "nested-subprogram"),
    source!(Masks, "masks", "other-tags"),
    source!(Masks, "masks", "try-block-elsewhere"),
    source!(Masks, "masks", "copy-without-ranges"),
    source!(Masks, "masks", "lone-low-pc"),
    source!(Masks, "masks", "shared-list"),
    source!(Masks, "masks", "empty-entries"),
    source!(Masks, "masks", "empty-entries-4"),
    source!(Masks, "masks", "discarded-entries"),
    source!(Masks, "masks", "discarded-entries-4"),
    source!(Masks, "masks", "discarded-base"),
    source!(Masks, "masks", "discarded-base-4"),
    source!(Masks, "masks", "discarded-function"),
    source!(Masks, "masks", "no-code-section"),
    source!(Masks, "masks", "cold-part"),
    source!(Masks, "masks", "entry-op"),
    source!(Masks, "masks", "compact-encoding"),
    source!(Masks, "masks", "legacy-encoding"),
    source!(Masks, "masks", "ia64-slots"),
    source!(Masks, "masks", "ia64-every-step"),
    source!(Masks, "masks", "ia64-op-index"),
    source!(Masks, "masks", "without-version"),
    source!(Masks, "masks", "version-forms"),
    source!(Masks, "masks", "interleaved-units"),
    source!(Masks, "masks", "rows-without-function"),
    source!(Masks, "masks", "slot-past-maximum"),
    source!(Masks, "masks", "folded-units"),
    source!(Masks, "masks", "folded-same-chain"),
    source!(Masks, "masks", "folded-subprograms"),
    source!(Masks, "masks", "folded-sequences"),
    source!(Masks, "masks", "split-dwarf", with_dwo),
    source!(Masks, "masks", "split-dwarf-4", with_dwo),
    source!(Faults, "faults", "rule-1-part-of-bundle"),
    source!(Faults, "faults", "rule-2-descending"),
    source!(Faults, "faults", "rule-3-slot-of-grandparent"),
    source!(Faults, "faults", "rule-3-block-too-small"),
    source!(Faults, "faults", "rule-4-zero-mask"),
    source!(Faults, "faults", "rule-4-slot-owned-twice"),
    source!(Faults, "faults", "rule-4-no-masks"),
    source!(Faults, "faults", "rule-5-bit-past-maximum"),
    source!(Faults, "faults", "rule-6-unused-slots"),
    source!(Faults, "faults", "rule-7-no-row-for-owner"),
    source!(Faults, "faults", "rule-7-no-first-row"),
    source!(Faults, "faults", "rule-7-late-sequence"),
    source!(Faults, "faults", "rule-8-partial-overlap"),
    source!(Faults, "faults", "rule-9-merged-ranges"),
    source!(Faults, "faults", "rule-9-too-few-masks"),
    source!(Faults, "faults", "rule-9-stale-parent"),
    source!(Faults, "faults", "rule-9-stale-child"),
    source!(Faults, "faults", "rule-9-sound-sibling"),
    source!(Faults, "faults", "width-zero"),
    source!(Faults, "faults", "partial-mask"),
    source!(Faults, "faults", "masks-as-exprloc"),
    source!(Faults, "faults", "unknown-version"),
    source!(Faults, "faults", "version-not-constant"),
    source!(Faults, "faults", "masks-on-subprogram"),
    source!(Faults, "faults", "masks-on-try-block"),
    source!(Faults, "faults", "masks-without-ranges"),
    source!(Faults, "faults", "entry-op-not-owned"),
    source!(Faults, "faults", "function-without-rows"),
    source!(Faults, "faults", "empty-range-list"),
    source!(Faults, "faults", "overlapping-blocks"),
    source!(Faults, "faults", "block-too-small"),
];

/// The cases that have one of these names or are in a group of that name, in the kit's order. No
/// names select every case.
pub fn cases(names: &[impl AsRef<str>]) -> Result<Vec<Case>, Error> {
    let selects = |name: &str, source: &Source| name == source.name || name == source.group.name();
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    for &name in &names {
        if !SOURCES.iter().any(|source| selects(name, source)) {
            return Err(Error::UnknownCase(name.to_owned()));
        }
    }
    SOURCES
        .iter()
        .filter(|source| names.is_empty() || names.iter().any(|name| selects(name, source)))
        .map(Case::read)
        .collect()
}
