//! Which debug section a section is, by its name.

use gimli::SectionId::{self, *};

/// The sections that units refer to, so that a wrong value in one can mislead any reading.
#[rustfmt::skip]
pub(super) const CORE: [SectionId; 12] = [
    DebugInfo, DebugTypes, DebugAbbrev, DebugAddr, DebugLine, DebugLineStr, DebugLoc, DebugLocLists,
    DebugRanges, DebugRngLists, DebugStr, DebugStrOffsets,
];

/// The sections that nothing else depends on.
#[rustfmt::skip]
const LEAVES: [SectionId; 11] = [
    DebugAranges, DebugCuIndex, DebugTuIndex, DebugFrame, DebugMacinfo, DebugMacro, DebugNames,
    DebugPubNames, DebugPubTypes, DebugGnuPubNames, DebugGnuPubTypes,
];

/// Which debug section it is, and whether its name ends in `.dwo` (§7.3.2).
pub(super) type Key = (SectionId, bool);

/// The debug section that a section's name stands for, compressed or not.
pub(super) fn key_of(name: &str) -> Option<Key> {
    let stem = name.strip_prefix(".z").or(name.strip_prefix('.'))?;
    let (stem, is_dwo) = stem
        .strip_suffix(".dwo")
        .map_or((stem, false), |stem| (stem, true));
    let mut known = CORE.into_iter().chain(LEAVES);
    Some((known.find(|id| id.name()[1..] == *stem)?, is_dwo))
}
