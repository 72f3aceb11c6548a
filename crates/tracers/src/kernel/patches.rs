//! The code that an x86 kernel rewrites for its processor and hypervisor before any probe is set:
//! `apply_paravirt` and `apply_alternatives` in `arch/x86/kernel/alternative.c`.

use super::{Obstacle, ObstacleKind, tables};
use crate::machine;
use crate::target::Target;

/// The code that the kernel rewrites. Each list has the address and length of its sites, sorted.
#[derive(Default)]
pub struct Patches {
    paravirt_calls: Vec<(u64, u8)>,
    alternatives: Vec<(u64, u8)>,
}

impl Patches {
    pub fn read(target: &Target<'_, '_>) -> Result<Self, String> {
        if !machine::is_x86(target.machine) {
            return Ok(Self::default());
        }
        let paravirt_call = |(address, entry): (u64, &[u8])| {
            // The length follows a pointer and a byte for the operation.
            Some((address, *entry.get(entry.len() / 2 + 1)?))
        };
        let alternative = |(address, entry): (u64, &[u8])| {
            // Two offsets and the processor's feature come first. The feature has 2 or 4 bytes.
            let index = if entry.len() == 14 { 12 } else { 10 };
            Some((address, *entry.get(index)?))
        };
        let paravirt_calls = tables::PARAVIRT_CALLS.entries(target)?.into_iter();
        let alternatives = tables::ALTERNATIVES.entries(target)?.into_iter();
        Ok(Self {
            paravirt_calls: paravirt_calls.filter_map(paravirt_call).collect(),
            alternatives: alternatives.filter_map(alternative).collect(),
        })
    }

    /// The obstacle at `pc` in the running kernel, given the one in the file's own instructions.
    pub fn apply(&self, pc: u64, in_file: Option<Obstacle>) -> Option<Obstacle> {
        let (in_call, in_alternative) = (
            offset_in(&self.paravirt_calls, pc),
            offset_in(&self.alternatives, pc),
        );
        match (in_call.max(in_alternative), in_file) {
            (None, in_file) => in_file,
            // The call through memory becomes a direct call, or the operation's own instructions.
            (Some(0), _) if in_call.is_some() => None,
            (Some(0), None) => None,
            _ => Some(ObstacleKind::Patched.because(
                "the kernel rewrites this code for its processor, so the instruction here is not known",
            )),
        }
    }
}

/// How far `pc` is into the last site that starts no later, if it lies in that site.
fn offset_in(sites: &[(u64, u8)], pc: u64) -> Option<u64> {
    let earlier = &sites[..sites.partition_point(|&(start, _)| start <= pc)];
    let &(start, length) = earlier.last()?;
    (pc - start < length.into()).then_some(pc - start)
}
