//! Regular expressions that are compiled on first use.

/// Defines regular expressions, each from the concatenation of its parts.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $($part:expr),+;)*) => {$(
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new(concat!($($part),+)).expect("the pattern is valid")
        });
    )*};
}

pub(crate) use patterns;
