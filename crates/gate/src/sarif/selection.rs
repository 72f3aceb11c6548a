//! Keeps a log within the limits past which GitHub rejects all of it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use opdwarf_linter::{Finding, Severity};

/// GitHub's limit on the results of one run.
const MAX_RESULTS: usize = 25_000;
/// GitHub takes a log of 10 MB after gzip. The rest is room for the rules and the notifications.
const MAX_COMPRESSED_BYTES: usize = 9_000_000;

/// A result's number in the run, and its JSON.
type NumberedResult = (usize, Vec<u8>);

/// The results that are within the limits. The mildest are dropped first, and among those the
/// latest of the rule that has the most, so that one noisy rule cannot push out the others.
#[derive(Default)]
pub struct Selection {
    /// The results by severity and rule.
    groups: BTreeMap<(Severity, &'static str), Vec<NumberedResult>>,
    kept: usize,
    offered: usize,
}

impl Selection {
    pub fn add(&mut self, finding: &Finding, result: Vec<u8>) {
        let group = self.groups.entry((finding.severity, finding.rule.name()));
        group.or_default().push((self.offered, result));
        self.offered += 1;
        self.kept += 1;
        self.shrink_to(MAX_RESULTS);
    }

    fn shrink_to(&mut self, limit: usize) {
        while self.kept > limit {
            let groups = self
                .groups
                .iter_mut()
                .filter(|(_, results)| !results.is_empty());
            let least_needed = groups.min_by_key(|((severity, _), results)| {
                (*severity, std::cmp::Reverse(results.len()))
            });
            least_needed.and_then(|(_, results)| results.pop());
            self.kept -= 1;
        }
    }

    fn in_order(&self) -> Vec<&[u8]> {
        let mut results: Vec<_> = self.groups.values().flatten().collect();
        results.sort_unstable_by_key(|(number, _)| number);
        results.into_iter().map(|(_, json)| &json[..]).collect()
    }

    fn compressed_size(&self) -> io::Result<usize> {
        let results = self.in_order();
        let plain_size = results.iter().map(|json| json.len()).sum();
        if plain_size <= MAX_COMPRESSED_BYTES {
            return Ok(plain_size);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        results
            .iter()
            .try_for_each(|json| encoder.write_all(json))?;
        Ok(encoder.finish()?.len())
    }

    /// The results to write, in the order of the run, and how many are left out.
    pub fn finish(&mut self) -> io::Result<(Vec<&[u8]>, usize)> {
        loop {
            let size = self.compressed_size()?;
            if size <= MAX_COMPRESSED_BYTES {
                return Ok((self.in_order(), self.offered - self.kept));
            }
            let fitting_share = 0.95 * MAX_COMPRESSED_BYTES as f64 / size as f64;
            self.shrink_to((self.kept as f64 * fitting_share) as usize);
        }
    }
}
