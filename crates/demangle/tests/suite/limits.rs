//! Hostile names. Without the limits, these tests would overflow the stack or never end.

use opdwarf_demangle::demangle;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::{BEYOND_CXXFILT, LIKE_CXXFILT, pairs};

/// `number - 1` in the digits given, and nothing for 0, as both manglings write an index.
fn index(number: usize, digits: &str) -> String {
    let Some(mut rest) = number.checked_sub(1) else {
        return "_".to_owned();
    };
    let mut text = "_".to_owned();
    loop {
        text.insert(0, digits.as_bytes()[rest % digits.len()].into());
        rest /= digits.len();
        if rest == 0 {
            return text;
        }
    }
}

fn substitution(number: usize) -> String {
    "S".to_owned() + &index(number, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
}

fn backref(position: usize) -> String {
    "B".to_owned()
        + &index(
            position,
            "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
        )
}

/// `f(P<int>, P<P<int>, P<int> >, ...)`, where each parameter is twice as long as the one before.
fn doubling_cxx(levels: usize) -> String {
    let parameters = (1..=levels).map(|level| format!("S_I{0}{0}E", substitution(level)));
    "_Z1f1PIiE".to_owned() + &parameters.collect::<String>()
}

/// `a::f::<first, (first, first), ...>`, which doubles in the same way.
fn doubling_rust(first: &str, levels: usize) -> String {
    let mut symbol = "INvC1a1f".to_owned();
    let mut previous = symbol.len();
    symbol += first;
    for _ in 0..levels {
        let pair = format!("T{0}{0}E", backref(previous));
        previous = symbol.len();
        symbol += &pair;
    }
    format!("_R{symbol}E")
}

#[test]
fn names_that_double_at_each_level_are_refused() {
    assert_eq!(
        demangle(&doubling_cxx(1)).unwrap(),
        "f(P<int>, P<P<int>, P<int> >)"
    );
    assert_eq!(
        demangle(&doubling_rust("l", 1)).unwrap(),
        "a::f::<i32, (i32, i32)>"
    );
    assert!(demangle(&doubling_cxx(8)).unwrap().len() > 5000);
    for levels in [16, 60, 300] {
        assert_eq!(demangle(&doubling_cxx(levels)), None);
        assert_eq!(demangle(&doubling_rust("l", levels)), None);
    }
}

#[test]
fn work_that_prints_nothing_is_limited_too() {
    // Each expansion of the empty pack holds two of the one before.
    let empty_packs = |levels: usize| {
        let expansions =
            (0..levels).map(|level| format!("DpFT_{0}{0}E", substitution(2 + 3 * level)));
        "_Z1fIJEEvDpT_".to_owned() + &expansions.collect::<String>()
    };
    assert_eq!(demangle(&empty_packs(3)).unwrap(), "void f<>()");
    assert_eq!(demangle(&empty_packs(60)), None);

    // The path of an `impl` is read at each back-reference, and is not shown.
    let long_impl = format!("NvMC9000{}l1f", "a".repeat(9000));
    assert_eq!(
        demangle(&doubling_rust(&long_impl, 0)).unwrap(),
        "a::f::<<i32>::f>"
    );
    assert_eq!(demangle(&doubling_rust(&long_impl, 12)), None);

    // The arguments of each conversion operator are read twice, to find whose they are.
    let conversions = format!("_Z1f{}i{}", "N1AcvT_I".repeat(60), "EE".repeat(60));
    assert_eq!(demangle(&conversions), None);
}

#[test]
fn a_long_flat_name_is_demangled() {
    let name = demangle(&format!("_Z1f{}", "Pi".repeat(100_000))).unwrap();
    assert_eq!(name.matches("int*").count(), 100_000);
}

#[test]
fn deep_names_fit_a_small_stack() {
    // The start, what opens a level, the innermost part, what closes a level, and the end.
    let shapes = [
        ["_Z1f", "P", "i", "", ""],
        ["_Z1f", "A1_", "i", "", ""],
        ["_Z1f", "U1q", "i", "", ""],
        ["_Z1f", "1AI", "i", "E", ""],
        ["_Z1f", "N1a1AI", "i", "EE", ""],
        ["_Z1f", "Fv", "i", "E", ""],
        ["_Z1f", "N1aUl", "i", "E_E", ""],
        ["_Z1fI", "J", "i", "E", "Evv"],
        ["_Z1fI", "L_Z1gI", "i", "EvvE", "Evv"],
        ["_Z1fN1aUl", "Tt", "Ty", "E", "vE_E"],
        ["_Z1fDT", "ng", "fp_", "", "E"],
        ["_Z1fDT", "cv1A", "fp_", "", "E"],
        ["_Z1fDT", "cl1g", "fp_", "E", "E"],
        ["_Z1fDT", "stDT", "fp_", "E", "E"],
        ["_Z1fDT", "sr1AIX", "fp_", "EEE1x", "E"],
        ["_Z1fDT", "rqX", "fp_", "E", "E"],
        ["_ZN", "1a", "1f", "", "Ev"],
        ["_Z1f", "B1t", "", "", "v"],
        ["_Z", "W1m", "1f", "", "v"],
        ["_Z", "Z", "1fv", "E1gv", ""],
        ["_Z", "Z1fvE", "1x", "", ""],
        ["_Z", "Thn8_", "1fv", "", ""],
        ["_R", "Nv", "C1a", "1f", ""],
        ["_RINvC1a1f", "R", "l", "", "E"],
        ["_RINvC1a1f", "FE", "l", "", "E"],
        ["_RINvC1a1f", "DINtC1a1T", "l", "EEL_", "E"],
    ];
    let check = move || {
        for [start, open, innermost, close, end] in shapes {
            let name = |depth| {
                [
                    start,
                    &open.repeat(depth),
                    innermost,
                    &close.repeat(depth),
                    end,
                ]
                .concat()
            };
            assert!(demangle(&name(50)).is_some(), "{}", name(2));
            // Near the limit a name is parsed whole, and so the printer goes deep too.
            for depth in (90..400).step_by(10) {
                demangle(&name(depth));
            }
            assert_eq!(demangle(&name(20_000)), None, "{}", name(2));
        }
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread.spawn(check).unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(Config {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    /// Each edit replaces a few bytes of a good name with a few bytes of another.
    #[test]
    fn spliced_names_end_within_the_limit(original: Index, edits in prop::collection::vec(any::<[Index; 5]>(), 1..4)) {
        let names = good_names();
        let mut name = original.get(names).as_bytes().to_vec();
        for [place, removed, donor, start, length] in edits {
            let place = 2 + place.index(name.len() - 1);
            let removed = place..name.len().min(place + removed.index(4));
            let donor = donor.get(names).as_bytes();
            name.splice(removed, donor[start.index(donor.len())..].iter().copied().take(length.index(12)));
        }
        let name = String::from_utf8_lossy(&name);
        if let Some(demangled) = demangle(&name) {
            prop_assert!((1..=256 * name.len()).contains(&demangled.len()));
        }
    }
}

fn good_names() -> &'static [String] {
    static NAMES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        let cxx = pairs(LIKE_CXXFILT)
            .chain(pairs(BEYOND_CXXFILT))
            .map(|(mangled, _)| mangled.to_owned());
        let rust = [
            "l",
            "DNtC1a1Tp4ItemlEL_",
            "FG_UKCPeEu",
            "AjKj4_",
            "NvXC1alNtC1a1T1f",
        ];
        cxx.chain(rust.map(|first| doubling_rust(first, 3)))
            .collect()
    });
    &NAMES
}
