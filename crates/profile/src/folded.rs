//! Folded stacks, and the flame graph that inferno draws of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use inferno::flamegraph;
use opdwarf_text::Escaped;

use crate::count::Count;
use crate::frame::ProfileFrame;
use crate::profile::Profile;

/// The profile as sorted lines of `outer;inner COUNT`. With `has_lines`, each frame names its
/// source line too. Readers of this format drop fractions, so the counts are rounded: down, and
/// then up for the largest fractions until the sum is right.
pub fn folded_stacks(profile: &Profile, has_lines: bool) -> Vec<String> {
    let tree = &profile.tree;
    let mut stacks: BTreeMap<String, Count> = BTreeMap::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        if node.own.is_zero() {
            continue;
        }
        let mut labels = Vec::new();
        if !has_lines
            && tree
                .chain(index)
                .next()
                .is_some_and(ProfileFrame::lacks_line)
        {
            labels.push("[no line]".to_owned());
        }
        for frame in tree.chain(index) {
            labels.push(if has_lines {
                label(frame)
            } else {
                label(frame.function_label())
            });
        }
        labels.reverse();
        *stacks.entry(labels.join(";")).or_default() += node.own;
    }
    let mut stacks: Vec<(String, Count)> = stacks.into_iter().collect();
    let spare = stacks
        .iter()
        .map(|(_, count)| count.fraction())
        .sum::<Count>();
    stacks.sort_by_key(|(_, count)| Reverse(count.fraction()));
    let rounded = stacks
        .into_iter()
        .zip(0..)
        .map(|((stack, count), rank)| (stack, count.whole() + u128::from(rank < spare.whole())));
    let mut lines: Vec<String> = (rounded.filter(|(_, count)| *count > 0))
        .map(|(stack, count)| format!("{stack} {count}"))
        .collect();
    lines.sort_unstable();
    lines
}

/// The format has no escapes, so what it would take for a separator, a comment or a count is changed.
fn label(name: impl std::fmt::Display) -> String {
    let name = printable(name).replace(';', ":");
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let name = name.trim();
    match name.rsplit_once(' ') {
        _ if name.is_empty() => "??".to_owned(),
        Some((_, last)) if is_number(last) || name.starts_with('#') => name.replace(' ', "_"),
        _ if name == "#" => "#_".to_owned(),
        _ => name.to_owned(),
    }
}

/// Escapes or replaces the characters that XML forbids: control characters, U+FFFE and U+FFFF.
fn printable(text: impl std::fmt::Display) -> String {
    (Escaped(text).to_string()).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Draws [`folded_stacks`] as an SVG image, with the file's name as its title.
pub fn flame_graph(stacks: &[String], file: &Path) -> io::Result<Vec<u8>> {
    let mut options = flamegraph::Options::default();
    options.title = printable(file.file_name().unwrap_or_default().display());
    // Colours are otherwise random.
    options.deterministic = true;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, stacks.iter().map(String::as_str), &mut svg)?;
    Ok(svg)
}
