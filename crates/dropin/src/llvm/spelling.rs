//! Respells a demangled C++ name from GNU's conventions to LLVM's, which sanitizers' reports and
//! suppression files have.

use opdwarf_demangle::demangle;

/// The name as LLVM spells it, or as it is if it cannot be demangled.
pub(super) fn demangle_as_llvm(name: &str) -> String {
    let Some(demangled) = demangle(name) else {
        return name.to_owned();
    };
    let (body, clones) = demangled.split_once(" [clone ").unwrap_or((&demangled, ""));
    let mut spelled = respell_unnamed(body).replace("decltype(nullptr)", "std::nullptr_t");
    while spelled.contains("> >") {
        spelled = spelled.replace("> >", ">>");
    }
    spelled = spelled
        .replace("operator< <", "operator<<")
        .replace("operator<< <", "operator<<<");
    if !clones.is_empty() {
        spelled += &format!(" ({})", clones.replace(" [clone ", "").replace(']', ""));
    }
    spelled
}

/// Turns `{lambda(int)#2}` into `'lambda0'(int)`, and `{unnamed type#1}` into `'unnamed'`.
fn respell_unnamed(name: &str) -> String {
    let mut spelled = String::with_capacity(name.len());
    // Where each brace that is still open lies in `spelled`.
    let mut open = Vec::new();
    for character in name.chars() {
        if character == '{' {
            open.push(spelled.len());
        } else if character == '}'
            && let Some(start) = open.pop()
            && let Some(unnamed) = unnamed_type(&spelled[start + 1..])
        {
            spelled.replace_range(start.., &unnamed);
            continue;
        }
        spelled.push(character);
    }
    spelled
}

/// LLVM's name for what GNU writes between braces. GNU counts from 1, and LLVM from nothing and then 0.
fn unnamed_type(text: &str) -> Option<String> {
    let (kind, number) = text.rsplit_once('#')?;
    let number = number.parse::<u64>().ok()?.checked_sub(2);
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    match kind.strip_prefix("lambda") {
        Some(parameters) => {
            // GNU numbers a generic lambda's parameters, as in `auto:1`.
            let parts = parameters.split("auto:");
            let parts =
                parts.map(|part| part.trim_start_matches(|digit: char| digit.is_ascii_digit()));
            Some(format!(
                "'lambda{number}'{}",
                Vec::from_iter(parts).join("auto")
            ))
        }
        None => (kind == "unnamed type").then(|| format!("'unnamed{number}'")),
    }
}

#[cfg(test)]
mod tests {
    use super::demangle_as_llvm;

    #[test]
    fn names_are_spelled_as_llvm_cxxfilt_spells_them() {
        for (name, spelled) in [
            ("_Z1f1AI1BI1CIiEEE", "f(A<B<C<int>>>)"),
            (
                "_ZZ4mainENKUliE0_clEi",
                "main::'lambda0'(int)::operator()(int) const",
            ),
            ("_ZN1AUt_1fEDn", "A::'unnamed'::f(std::nullptr_t)"),
            ("_Z1fv.isra.0.cold", "f() (.isra.0.cold)"),
            ("_ZZ1fvENUlRT_E_1gEv", "f()::'lambda'(auto&)::g()"),
            ("main.cold", "main.cold"),
        ] {
            assert_eq!(demangle_as_llvm(name), spelled);
        }
    }
}
