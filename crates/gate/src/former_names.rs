//! Migrates the C++ names in stored baselines and configurations.
//!
//! Those files may hold names as the cpp_demangle crate spells them, and findings spell them as
//! c++filt does. That crate also drops and misplaces parameters, so one spelling cannot always be
//! computed from the other.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::function_names::bare_name;

/// The Itanium C++ ABI's abbreviations (§5.1.10), which c++filt writes out with these arguments.
const ABBREVIATIONS: [(&str, &str); 4] = [
    (
        "string",
        "<char, std::char_traits<char>, std::allocator<char> >",
    ),
    ("istream", "<char, std::char_traits<char> >"),
    ("ostream", "<char, std::char_traits<char> >"),
    ("iostream", "<char, std::char_traits<char> >"),
];

/// Whether the two demanglers could spell this name differently.
pub fn is_cpp(name: &str) -> bool {
    name.contains(['(', '<'])
}

/// The part of a name that both spellings share: `add` for `void ns::List<int>::add(long) const`.
pub fn unqualified(name: &str) -> String {
    let bare = bare_name(name);
    let last = bare.rsplit("::").next().unwrap_or_default();
    // A constructor of `std::string` is `string` in one spelling, and `basic_string` in the other.
    let last = last.replace("basic_", "");
    // A closure's destructor is `~` in one, and `~{lambda()#1}` in the other.
    last.split('{').next().unwrap_or_default().to_owned()
}

/// A suppression's pattern in c++filt's spelling, if that differs.
pub fn respelled(pattern: &str) -> Option<String> {
    static PHRASES: LazyLock<Regex> = LazyLock::new(|| {
        let literal = r"\((unsigned )?(int|long|long long)\)(-?\d+)";
        let abbreviation = r"std::(string|istream|ostream|iostream)\b(>?)";
        Regex::new(&format!("{literal}|{abbreviation}")).expect("the expression is valid")
    });
    let respell = |found: &Captures<'_>| {
        if let (Some(kind), Some(digits)) = (found.get(2), found.get(3)) {
            let sign = if found.get(1).is_some() { "u" } else { "" };
            let size = "l".repeat(kind.as_str().matches("long").count());
            return format!("{}{sign}{size}", digits.as_str());
        }
        let (name, bracket) = (&found[4], found[5].replace('>', " >"));
        let abbreviation = ABBREVIATIONS.iter().find(|(known, _)| *known == name);
        let arguments = abbreviation.map_or("", |(_, arguments)| arguments);
        format!("std::basic_{name}{arguments}{bracket}")
    };
    let new = PHRASES
        .replace_all(pattern, respell)
        .replace(", >", ">")
        .replace("std::nullptr_t", "decltype(nullptr)")
        .replace("_GLOBAL__N_1", "(anonymous namespace)");
    (new != pattern).then_some(new)
}
