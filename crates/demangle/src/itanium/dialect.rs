//! Where compilers depart from each other. Each departure changes which parts of a name are
//! substitution candidates (5.1.10), and so what every later substitution refers to.

#[derive(Clone, Copy)]
pub struct Dialect {
    /// `sr 1A E 1x` is `A::x`, as in the ABI. Otherwise `sr` is followed by a `<type>`: `sr 1A 1x`.
    pub has_qualifier_levels: bool,
    /// In `srN T_ 1A E 1x`, `T::A` is no candidate, as in the ABI. Otherwise it is a `<nested-name>`.
    pub has_levels_after_type: bool,
    /// The base class in an inheriting constructor's name is a candidate.
    pub substitutes_inherited_base: bool,
    /// The variable in a `<closure-prefix>` is a candidate.
    pub substitutes_variable: bool,
    /// `std::nullptr_t` is a candidate, `I` opens an argument pack as well as template arguments, and
    /// an external name in an expression starts with `LZ`.
    pub is_abi_2: bool,
    pub is_clang: bool,
}

pub const CLANG: Dialect = Dialect {
    has_qualifier_levels: true,
    has_levels_after_type: true,
    substitutes_inherited_base: false,
    substitutes_variable: true,
    is_abi_2: false,
    is_clang: true,
};

/// Clang, where an alias template has put a nested type after `sr`.
pub const CLANG_WITH_ALIAS: Dialect = Dialect {
    has_levels_after_type: false,
    ..CLANG
};

pub const GCC: Dialect = Dialect {
    has_qualifier_levels: false,
    has_levels_after_type: false,
    substitutes_inherited_base: true,
    substitutes_variable: true,
    is_abi_2: false,
    is_clang: false,
};

/// GCC 12 and older.
pub const GCC_12: Dialect = Dialect {
    substitutes_variable: false,
    ..GCC
};

/// GCC with `-fabi-version=2`, for which libstdc++ still has aliases.
pub const GCC_ABI_2: Dialect = Dialect {
    is_abi_2: true,
    ..GCC_12
};

impl Dialect {
    /// For a `DW_AT_producer` such as `GNU C++17 12.2.0 -O2` or `Debian clang version 22.1.0`.
    pub fn of_producer(producer: &str) -> Option<Self> {
        let leading_number = |text: &str| {
            let digits = text
                .split(|character: char| !character.is_ascii_digit())
                .next()?;
            digits.parse::<u32>().ok()
        };
        if let Some((_, version)) = producer.split_once("clang version ") {
            return (leading_number(version)? >= 13).then_some(CLANG);
        }
        let release = producer
            .strip_prefix("GNU ")?
            .split(' ')
            .find_map(leading_number)?;
        // GCC 13 introduced version 18 of its ABI. Version 0 means the compiler's latest.
        let chosen_abi = producer
            .rsplit_once("-fabi-version=")
            .and_then(|(_, version)| leading_number(version));
        let is_old = release < 13 || matches!(chosen_abi, Some(1..18));
        Some(if is_old { GCC_12 } else { GCC })
    }
}
