//! Tests that need no other tool. The comparison with `c++filt` on compiled programs is in the
//! workspace's `tests/suite/peers/demangling.rs`.

mod dialects;
mod limits;
mod spelling;

/// The lines of a table, each a mangled name, a space and the demangled name. `#` starts a comment.
fn pairs(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split_once(' ').unwrap())
}

const LIKE_CXXFILT: &str = include_str!("like-cxxfilt.txt");
const BEYOND_CXXFILT: &str = include_str!("beyond-cxxfilt.txt");
