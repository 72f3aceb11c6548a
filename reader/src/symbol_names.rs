//! Tells which ELF symbols name the function that a DIE describes.

use opdwarf_demangle::{demangle_or_keep, is_mangled};

/// What compilers append, after a dot, to the symbol of a function's clone or part.
const CLONE_WORDS: [&str; 11] = [
    "cold",
    "part",
    "isra",
    "constprop",
    "lto_priv",
    "localalias",
    "llvm",
    "__uniq",
    "__part",
    "specialized",
    "cfi",
];

/// The symbol of the function that this one is a clone or a part of: `f` for `f.isra.0.cold`.
pub(crate) fn without_clone_suffix(mut symbol: &str) -> &str {
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    while let Some((rest, last)) = symbol.rsplit_once('.')
        && !rest.is_empty()
    {
        // A number after any other word tells functions apart, as in `f._omp_fn.1`.
        let word_before = rest.rsplit_once('.').map(|(_, word)| word);
        let is_counter = is_number(last)
            && word_before.is_none_or(|word| CLONE_WORDS.contains(&word) || is_number(word));
        if !is_counter && !CLONE_WORDS.contains(&last) {
            break;
        }
        symbol = rest;
    }
    symbol
}

/// The function's name in the source. Its clones share it, and so do the variants of a constructor.
pub(crate) fn source_name(symbol: &str) -> String {
    demangle_or_keep(without_clone_suffix(symbol))
}

/// A quick test, without demangling, that two symbols name one function. It knows that the variants
/// of a constructor or destructor differ only in the digit after `C` or `D` (Itanium C++ ABI §5.1.4.3).
pub(crate) fn are_variants(first: &str, second: &str) -> bool {
    if first == second {
        return true;
    }
    let (left, right) = (first.as_bytes(), second.as_bytes());
    let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let is_variant = |name: &[u8]| {
        matches!(
            name.get(shared - 1..shared + 2),
            Some([b'C' | b'D', b'0'..=b'5', b'E' | b'I' | b'B'])
        )
    };
    is_mangled(first)
        && shared > 0
        && is_variant(left)
        && is_variant(right)
        && left[shared + 1..] == right[shared + 1..]
        // A class may have two methods named `toC1` and `toC2`.
        && !ends_inside_identifier(&left[..shared])
}

/// Whether the start of a mangled name ends inside a `<source-name>`, which is a length and so many bytes.
fn ends_inside_identifier(mut mangled: &[u8]) -> bool {
    while let Some(start) = mangled.iter().position(u8::is_ascii_digit) {
        let digits = mangled[start..].iter().take_while(|b| b.is_ascii_digit());
        let (count, length) = digits.fold((0, 0usize), |(count, length), digit| {
            let length = length.saturating_mul(10);
            (count + 1, length.saturating_add((digit - b'0').into()))
        });
        match mangled[start + count..].get(length..) {
            Some(rest) => mangled = rest,
            None => return true,
        }
    }
    false
}

/// Whether a demangled name could be that of a DIE which has only this `DW_AT_name`.
pub(crate) fn qualifies(demangled: &str, bare: &str) -> bool {
    // Compilers and demanglers spell template arguments differently.
    let stem = match bare.split_once('<') {
        Some((stem, _)) if !bare.starts_with("operator") => stem,
        _ => bare,
    };
    !stem.is_empty()
        && demangled.match_indices(stem).any(|(start, _)| {
            let before = demangled[..start].chars().next_back();
            let rest = &demangled[start + stem.len()..];
            matches!(before, None | Some(':' | ' '))
                && matches!(rest.chars().next(), None | Some('(' | '<' | '['))
                && !has_further_name(rest)
        })
}

/// Whether `::` follows outside any brackets, as it does after `h` in `h(int)::$_0::operator()()`.
pub(crate) fn has_further_name(rest: &str) -> bool {
    let (mut parentheses, mut angles) = (0, 0);
    rest.char_indices().any(|(index, character)| {
        match character {
            '(' | '[' => parentheses += 1,
            ')' | ']' => parentheses -= 1,
            // Inside parentheses these may be operators.
            '<' if parentheses == 0 => angles += 1,
            '>' if parentheses == 0 => angles -= 1,
            _ => {}
        }
        parentheses <= 0 && angles <= 0 && rest[index..].starts_with("::")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_clone_suffixes_are_removed() {
        assert_eq!(without_clone_suffix("f.isra.0.cold"), "f");
        assert_eq!(without_clone_suffix("_Z1fv.llvm.123"), "_Z1fv");
        for name in ["main.run", "f._omp_fn.1", ".cold", "_ZN1a4b..cE"] {
            assert_eq!(without_clone_suffix(name), name);
        }
    }

    #[test]
    fn constructors_have_variants_and_methods_do_not() {
        assert!(are_variants("_ZN3BoxC1Ei", "_ZN3BoxC2Ei"));
        assert!(are_variants("_ZN3BoxD1Ev", "_ZN3BoxD2Ev"));
        assert!(!are_variants("_ZN3Box4toC1Ev", "_ZN3Box4toC2Ev"));
        assert!(!are_variants("_ZN3BoxC1Ei", "_ZN3BoxC2El"));
        assert!(!are_variants("_ZN3BoxC1Ei", "f"));
    }

    #[test]
    fn a_bare_name_is_the_last_part_of_a_qualified_one() {
        assert!(qualifies("left::Box::get(int)", "get"));
        assert!(qualifies("int max<long>(long)", "max<long int>"));
        assert!(qualifies("Box::operator<(Box)", "operator<"));
        assert!(!qualifies("get::forget(int)", "get"));
    }

    #[test]
    fn a_function_is_not_what_is_local_to_it() {
        assert!(!qualifies("h(int)::$_0::operator()() const", "h"));
        assert!(!qualifies("int h<long>(long)::Local::get()", "h<long>"));
        assert!(!qualifies("void run<ns::h()::$_0>(ns::h()::$_0)", "h"));
        assert!(qualifies("void run<ns::h()::$_0>(ns::h()::$_0)", "run"));
        assert!(qualifies("h(int)::$_0::operator()() const", "operator()"));
        assert!(qualifies("Box<int>::Box(std::byte)", "Box"));
    }
}
