//! Finds the `[[suppress]]` tables that match a finding, without trying each table on each finding.

mod patterns;
mod table;

use std::collections::HashSet;

use opdwarf_linter::Finding;

use crate::key::{file_name, stable_name};
use crate::{former_names, function_names};
use patterns::Patterns;

pub use table::Suppression;
use table::{KEYS, PatternKey};

/// A table, with each of its patterns replaced by its number among those of its key.
struct IndexedSuppression {
    suppression: Suppression,
    /// By key. None where the table does not have the key.
    patterns: [Option<HashSet<usize>>; KEYS.len()],
}

pub struct Suppressions {
    tables: Vec<IndexedSuppression>,
    /// By key, the distinct patterns of all tables.
    patterns: [Patterns; KEYS.len()],
    /// By key and pattern, the tables to try where that pattern matches. Each table is listed under
    /// one of its keys: the one whose patterns the fewest other tables have.
    tables_by_pattern: [Vec<Vec<usize>>; KEYS.len()],
    /// The tables that have only a `rule`.
    tables_without_patterns: Vec<usize>,
}

impl Suppressions {
    pub fn new(suppressions: Vec<Suppression>) -> Result<Self, String> {
        let mut patterns: [Patterns; KEYS.len()] = Default::default();
        let mut tables = Vec::new();
        for suppression in suppressions {
            let numbers = KEYS.map(|key| {
                let texts = suppression.patterns(key)?.iter();
                let mut texts: Vec<String> = texts.cloned().collect();
                if matches!(key, PatternKey::Function | PatternKey::Subject) {
                    let respelled = texts
                        .iter()
                        .filter_map(|text| former_names::respelled(text));
                    texts.extend(Vec::from_iter(respelled));
                }
                Some(
                    texts
                        .iter()
                        .map(|text| patterns[key as usize].add(text))
                        .collect(),
                )
            });
            tables.push(IndexedSuppression {
                suppression,
                patterns: numbers,
            });
        }
        for of_key in &mut patterns {
            of_key.build_index()?;
        }
        let mut tables_by_pattern = patterns
            .each_ref()
            .map(|of_key| vec![Vec::new(); of_key.len()]);
        let mut tables_without_patterns = Vec::new();
        for (index, table) in tables.iter().enumerate() {
            let keys = table.patterns.iter().enumerate();
            let present = keys.filter_map(|(key, numbers)| Some((key, numbers.as_ref()?)));
            let rarest = present.min_by_key(|&(key, numbers)| {
                let uses = numbers.iter().map(|&number| patterns[key].uses(number));
                uses.max()
            });
            match rarest {
                Some((key, numbers)) => {
                    for &number in numbers {
                        tables_by_pattern[key][number].push(index);
                    }
                }
                None => tables_without_patterns.push(index),
            }
        }
        Ok(Self {
            tables,
            patterns,
            tables_by_pattern,
            tables_without_patterns,
        })
    }

    /// Takes out the findings of a file that some table matches, and returns their number.
    pub fn apply(&self, file: &str, findings: &mut Vec<Finding>) -> usize {
        if self.tables.is_empty() {
            return 0;
        }
        let file_names = [file, &file_name(file), &stable_name(file)];
        let of_files = &self.patterns[PatternKey::File as usize];
        let file_matches: Vec<usize> = file_names
            .iter()
            .flat_map(|name| of_files.matching(name))
            .collect();
        let count = findings.len();
        findings.retain(|finding| !self.matches(finding, &file_matches));
        count - findings.len()
    }

    fn matches(&self, finding: &Finding, file_matches: &[usize]) -> bool {
        let matched = KEYS.map(|key| {
            let patterns = &self.patterns[key as usize];
            let source = finding.source.as_ref().map(|source| &*source.file);
            let text = match key {
                PatternKey::File => return file_matches.to_vec(),
                PatternKey::Function => {
                    return matching_function(patterns, finding.function.as_deref());
                }
                PatternKey::Source => source.or(finding.unit.as_deref()),
                PatternKey::Producer => finding.producer.as_deref(),
                PatternKey::Unit => finding.unit.as_deref(),
                PatternKey::Subject => finding.subject.as_deref(),
            };
            text.map(|text| patterns.matching(text)).unwrap_or_default()
        });
        let is_match = |&index: &usize| {
            let table = &self.tables[index];
            let key_matches = |(wanted, matched): (&Option<HashSet<usize>>, &Vec<usize>)| {
                let is_wanted =
                    |wanted: &HashSet<usize>| matched.iter().any(|number| wanted.contains(number));
                wanted.as_ref().is_none_or(is_wanted)
            };
            table.suppression.is_for_rule(finding)
                && table.patterns.iter().zip(&matched).all(key_matches)
        };
        let by_key = matched.iter().zip(&self.tables_by_pattern);
        let candidates =
            by_key.flat_map(|(numbers, tables)| numbers.iter().flat_map(|&number| &tables[number]));
        candidates
            .chain(&self.tables_without_patterns)
            .any(is_match)
    }
}

/// The patterns that match a function's whole name, or one of its short names.
fn matching_function(patterns: &Patterns, function: Option<&str>) -> Vec<usize> {
    let Some(function) = function else {
        return Vec::new();
    };
    let mut matched = patterns.matching(function);
    if patterns.len() > 0 {
        matched.extend(patterns.matching_an_end(&function_names::bare_name(function)));
    }
    matched
}
