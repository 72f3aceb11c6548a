//! Finds the `llc` flags that give the user's code. The IR records neither the level, nor who ran
//! the code generator, nor options such as `-G0`.

use std::collections::HashSet;

use crate::error::Error;
use crate::flags::Flags;
use crate::target::Target;
use crate::verify::Pairing;

/// Options of any target that change the code and leave no mark in the IR.
const UNRECORDED: [&str; 4] = [
    "--emulated-tls",
    "--fp-contract=fast",
    "--function-sections",
    "--data-sections",
];
/// The largest small-data threshold to try. No larger variable could be small data.
const LARGEST_THRESHOLD: u32 = 1 << 16;
/// The most thresholds to try, since each try compiles the whole file.
const MAX_THRESHOLD_TRIES: usize = 24;

pub struct Attempt {
    pub flags: Vec<String>,
    pub pairing: Pairing,
}

pub struct Search<'s> {
    pub target: &'s dyn Target,
    pub stated: &'s Flags,
    /// The flag for the processor that the object's e_flags name.
    pub processor: Option<String>,
    /// Compiles with these flags, and compares the result with the user's file.
    pub compile: &'s dyn Fn(&[String]) -> Result<Pairing, Error>,
}

impl Search<'_> {
    /// `candidates` has the sets of flags to start from, by level and likeliest first.
    pub fn run(&self, candidates: Vec<Vec<Vec<String>>>) -> Result<Attempt, Error> {
        let mut by_level: Vec<Attempt> = Vec::new();
        for of_level in candidates {
            let mut attempts = Vec::new();
            for flags in of_level {
                let pairing = (self.compile)(&flags)?;
                if pairing.faults() == (0, 0) {
                    return Ok(Attempt { flags, pairing });
                }
                attempts.push(Attempt { flags, pairing });
            }
            // Where several drivers come equally near, only the other options can tell which it was.
            let mut digests = HashSet::new();
            attempts.retain(|attempt| digests.insert(attempt.pairing.digest));
            by_level.extend(attempts);
        }
        // A level at which more functions differ is not the user's, whatever the other options were.
        let fewest = by_level
            .iter()
            .map(|attempt| attempt.pairing.faults())
            .min();
        by_level.retain(|attempt| Some(attempt.pairing.faults()) == fewest);
        let mut refined = Vec::new();
        for attempt in by_level {
            let attempt = self.with_unrecorded_options(attempt);
            if attempt.pairing.faults() == (0, 0) {
                return Ok(attempt);
            }
            refined.push(attempt);
        }
        let best = refined
            .into_iter()
            .min_by_key(|attempt| attempt.pairing.faults());
        Ok(best.expect("there is at least one candidate"))
    }

    /// Adds each option that brings the code nearer to the user's.
    fn with_unrecorded_options(&self, mut best: Attempt) -> Attempt {
        self.try_thresholds(&mut best);
        let of_target = self.target.description().unrecorded.iter().copied();
        let options = of_target.chain(self.processor.as_deref()).chain(UNRECORDED);
        for option in options {
            if best.pairing.faults() == (0, 0) {
                break;
            }
            if !self.stated.states(option) && !best.flags.iter().any(|flag| flag == option) {
                let base = best.flags.clone();
                self.try_with(&base, option, &mut best);
            }
        }
        best
    }

    /// The code changes only where the threshold passes some variable's size. So between two
    /// thresholds that give the same code, none needs a try.
    fn try_thresholds(&self, best: &mut Attempt) {
        let Some((option, usual)) = self.target.description().small_data else {
            return;
        };
        if self.stated.states(option) {
            return;
        }
        let (base, with_usual) = (best.flags.clone(), best.pairing.digest);
        let mut tries = 0;
        let mut code_at = |threshold: u32| {
            tries += 1;
            if best.pairing.faults() == (0, 0) || tries > MAX_THRESHOLD_TRIES {
                return None;
            }
            let digest = self.try_with(&base, &format!("{option}={threshold}"), best)?;
            Some((threshold, digest))
        };
        let middle = (usual, with_usual);
        let mut open = Vec::from_iter(code_at(0).map(|lowest| (lowest, middle)));
        open.extend(code_at(LARGEST_THRESHOLD).map(|highest| (middle, highest)));
        open.reverse();
        while let Some((low, high)) = open.pop() {
            if low.1 == high.1 || high.0 - low.0 < 2 {
                continue;
            }
            // Small thresholds are likelier than large ones.
            let threshold = low.0.midpoint(high.0).min(2 * low.0.max(2));
            let Some(between) = code_at(threshold) else {
                return;
            };
            open.extend([(between, high), (low, between)]);
        }
    }

    /// Returns the digest of the code, or None if this `llc` does not take the option.
    fn try_with(&self, base: &[String], option: &str, best: &mut Attempt) -> Option<u64> {
        let flags = [base, &[option.to_owned()]].concat();
        let pairing = (self.compile)(&flags).ok()?;
        let digest = pairing.digest;
        if (pairing.faults(), pairing.distance) < (best.pairing.faults(), best.pairing.distance) {
            *best = Attempt { flags, pairing };
        }
        Some(digest)
    }
}
