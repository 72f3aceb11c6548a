//! Declares enumerations, and new values of those that are known.

use opdwarf_yaml::Name;

use super::claims::{Claim, is_word, not_a_word};
use super::declarer::{Declarer, intern};
use super::format::{Enumeration, Located};
use crate::names::{Names, Set};

/// What `DW_LANG`, `DW_LANG_` and `LANG` have in common.
fn stem(name: &str) -> &str {
    let name = name.trim_end_matches('_');
    match name.split_at_checked("DW_".len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case("DW_") => rest,
        _ => name,
    }
}

impl Declarer<'_> {
    /// The set whose names have this prefix, whether or not it is an enumeration.
    fn set_named(&self, name: &str) -> Option<Set> {
        let sets = self.tables.names.iter();
        let named = sets.filter(|(_, names)| stem(names.prefix).eq_ignore_ascii_case(stem(name)));
        named.map(|(&set, _)| set).min()
    }

    pub fn enumeration(&mut self, enumeration: &Enumeration) -> Option<()> {
        let (Name(name), span) = enumeration.name.spanned()?;
        let set = match self.set_named(name) {
            Some(set @ (Set::Values(_) | Set::Enumeration(_))) => set,
            Some(_) => {
                return self.refuse(
                    span,
                    format!("`{name}` is no enumeration, and its codes have a list of their own"),
                );
            }
            None if !is_word(stem(name)) => return self.refuse(span, not_a_word(name)),
            None => {
                let set = Set::Enumeration(self.tables.declared.vendor_values.len());
                let prefix = intern(&format!("DW_{}_", stem(name)));
                self.tables.names.insert(set, Names::new(prefix, "value"));
                self.tables.declared.vendor_values.push(None);
                set
            }
        };
        self.vendor_values(set, enumeration);
        for value in enumeration.values.items() {
            if let Some(claim) = Claim::new(&value.name, &value.code, &value.replaces) {
                self.claim_code(set, &claim, true);
            }
        }
        Some(())
    }

    /// A built-in enumeration keeps its own range. It may have been new when the proposal was written.
    fn vendor_values(&mut self, set: Set, enumeration: &Enumeration) -> Option<()> {
        let last = enumeration.hi_user.get().map_or(0xffff, |last| last.0);
        let Some((first, span)) = enumeration.lo_user.spanned() else {
            let span = enumeration
                .hi_user
                .span()
                .filter(|_| enumeration.lo_user.is_absent())?;
            return self.refuse(span, "`hi_user` needs a `lo_user`");
        };
        if first.0 > last {
            return self.refuse(span, "`lo_user` is above `hi_user`");
        }
        if let Set::Enumeration(index) = set {
            self.tables.declared.vendor_values[index] = Some(first.0..=last);
        }
        Some(())
    }

    /// The enumeration with this prefix. An unknown one is reported.
    pub fn find_enumeration(&mut self, Located(Name(name), span): &Located) -> Option<Set> {
        let is_enumeration = |set: &Set| matches!(set, Set::Values(_) | Set::Enumeration(_));
        let found = self.set_named(name).filter(is_enumeration);
        if found.is_none() {
            let sets = self
                .tables
                .names
                .iter()
                .filter(|(set, _)| is_enumeration(set));
            let known = sets.map(|(_, names)| stem(names.prefix));
            let help =
                || "give a prefix such as DW_LANG, or declare it under `enumerations`".to_owned();
            self.mistakes
                .unknown(*span, "enumeration", stem(name), known, help);
        }
        found
    }
}
