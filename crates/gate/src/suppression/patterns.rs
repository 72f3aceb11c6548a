//! A set of wildcard patterns that is matched against a text in one pass.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;
use wildmatch::WildMatch;

struct Pattern {
    text: String,
    whole: WildMatch,
    /// Matches from after any `::` of a qualified name.
    after_qualifier: WildMatch,
    /// The number of tables that have this pattern.
    uses: usize,
}

#[derive(Default)]
pub struct Patterns {
    all: Vec<Pattern>,
    numbers: HashMap<String, usize>,
    /// Searches for one literal piece of each pattern. Only the patterns whose piece occurs in a
    /// text can match it.
    pieces: Option<AhoCorasick>,
    patterns_by_piece: Vec<Vec<usize>>,
    /// The patterns that have only `*` and `?`.
    without_piece: Vec<usize>,
}

impl Patterns {
    /// Returns the pattern's number, which equal patterns share.
    pub fn add(&mut self, text: &str) -> usize {
        let number = *self
            .numbers
            .entry(text.to_owned())
            .or_insert(self.all.len());
        if number == self.all.len() {
            self.all.push(Pattern {
                text: text.to_owned(),
                whole: WildMatch::new(text),
                after_qualifier: WildMatch::new(&format!("*::{text}")),
                uses: 0,
            });
        }
        self.all[number].uses += 1;
        number
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn uses(&self, number: usize) -> usize {
        self.all[number].uses
    }

    /// Call this once, after the last `add`.
    pub fn build_index(&mut self) -> Result<(), String> {
        let mut sharers: HashMap<&str, usize> = HashMap::new();
        for piece in self
            .all
            .iter()
            .flat_map(|pattern| literal_pieces(&pattern.text))
        {
            *sharers.entry(piece).or_default() += 1;
        }
        let mut by_piece: HashMap<&str, Vec<usize>> = HashMap::new();
        for (number, pattern) in self.all.iter().enumerate() {
            // The piece that the fewest patterns have, and of those the longest, rules out the most.
            let rarity = |piece: &&str| (sharers[piece], std::cmp::Reverse(piece.len()));
            match literal_pieces(&pattern.text).min_by_key(rarity) {
                Some(piece) => by_piece.entry(piece).or_default().push(number),
                None => self.without_piece.push(number),
            }
        }
        let (pieces, patterns): (Vec<&str>, _) = by_piece.into_iter().unzip();
        if !pieces.is_empty() {
            self.pieces = Some(AhoCorasick::new(pieces).map_err(|error| error.to_string())?);
        }
        self.patterns_by_piece = patterns;
        Ok(())
    }

    /// The numbers of the patterns that match the whole text.
    pub fn matching(&self, text: &str) -> Vec<usize> {
        let mut numbers = self.candidates(text);
        numbers.retain(|&number| self.all[number].whole.matches(text));
        numbers
    }

    /// The numbers of the patterns that match a qualified name, whole or from after a `::`.
    pub fn matching_an_end(&self, name: &str) -> Vec<usize> {
        let mut numbers = self.candidates(name);
        numbers.retain(|&number| {
            let pattern = &self.all[number];
            pattern.whole.matches(name) || pattern.after_qualifier.matches(name)
        });
        numbers
    }

    fn candidates(&self, text: &str) -> Vec<usize> {
        let found = self
            .pieces
            .iter()
            .flat_map(|pieces| pieces.find_overlapping_iter(text));
        let mut pieces: Vec<usize> = found.map(|found| found.pattern().as_usize()).collect();
        pieces.sort_unstable();
        pieces.dedup();
        let patterns = pieces
            .into_iter()
            .flat_map(|piece| &self.patterns_by_piece[piece]);
        patterns.chain(&self.without_piece).copied().collect()
    }
}

fn literal_pieces(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split(['*', '?']).filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_what_trying_every_pattern_finds() {
        let words = |alphabet: &'static [u8]| {
            let base = alphabet.len();
            (0..=4).flat_map(move |length| {
                (0..base.pow(length)).map(move |digits| {
                    let letter = |place| char::from(alphabet[digits / base.pow(place) % base]);
                    (0..length).map(letter).collect::<String>()
                })
            })
        };
        let mut patterns = Patterns::default();
        let texts: Vec<String> = words(b"ab*?").collect();
        texts.iter().for_each(|text| _ = patterns.add(text));
        patterns.build_index().unwrap();
        for text in words(b"abc") {
            let mut found = patterns.matching(&text);
            found.sort_unstable();
            let is_match = |&number: &usize| WildMatch::new(&texts[number]).matches(&text);
            let expected: Vec<usize> = (0..texts.len()).filter(is_match).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
