//! The state while one proposal is declared. The modules beside this add a method for each kind of code.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use opdwarf_codes::{Extensions, Kind};
use opdwarf_yaml::{Field, Mistakes, Span};

use super::format::Located;
use crate::Tables;
use crate::names::Set;

/// Decoding a value takes time in proportion to its operands, and the header of a line table counts a
/// standard opcode's in one byte.
const MAX_OPERANDS: usize = 255;

pub struct Declarer<'d> {
    pub tables: &'d mut Tables,
    /// The name of the proposal.
    pub proposal: Arc<str>,
    pub mistakes: &'d mut Mistakes,
}

impl Declarer<'_> {
    pub fn extensions(&mut self) -> &mut Extensions {
        Arc::make_mut(&mut self.tables.extensions)
    }

    /// Reports a mistake, and returns None.
    pub fn refuse<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.mistakes.add(span, message).none()
    }

    /// The code of a name in this set. An unknown one is reported.
    pub fn find(&mut self, set: Set, Located(name, span): &Located) -> Option<u16> {
        self.tables.names[&set].find(&name.0, *span, self.mistakes)
    }

    /// The codes of a list of names.
    pub fn find_all(&mut self, set: Set, names: &Field<Vec<Located>>) -> Vec<u16> {
        let names = names.items().iter();
        names.filter_map(|name| self.find(set, name)).collect()
    }

    /// The kinds of operand, if all are allowed. `owner` says what has them, such as "a form".
    pub fn operands<'k>(
        &mut self,
        operands: &'k Field<Vec<Kind>>,
        owner: &str,
        is_allowed: impl Fn(Kind) -> bool,
    ) -> Option<&'k [Kind]> {
        let Some((kinds, span)) = operands.spanned() else {
            return operands.is_absent().then_some(&[]);
        };
        if kinds.len() > MAX_OPERANDS {
            return self.refuse(span, format!("{owner} has at most {MAX_OPERANDS} operands"));
        }
        self.tables.declared.has_string_operands |=
            kinds.iter().any(|kind| kind.is_string_offset());
        match kinds.iter().find(|&&kind| !is_allowed(kind)) {
            Some(kind) => self.refuse(
                span,
                format!("{owner} cannot have a `{}` operand", kind.word()),
            ),
            None => Some(kinds),
        }
    }
}

/// Whether an operand of this kind means something in a unit, outside its expressions and its line program.
pub fn suits_unit(kind: Kind) -> bool {
    !matches!(kind, Kind::Branch | Kind::List | Kind::ListIndex) && !is_for_lines(kind)
}

/// Whether an operand of this kind means something only in a line program.
pub fn is_for_lines(kind: Kind) -> bool {
    matches!(kind, Kind::Row | Kind::StringOffsetUleb128 | Kind::Bytes)
}

/// The same for a table that belongs to no one unit.
pub fn suits_table(kind: Kind) -> bool {
    suits_unit(kind) && !kind.needs_unit()
}

/// A declared name that lives as long as the built-in ones, so that a finding or a header can hold
/// either. Each text is kept once, however often its proposal is read.
pub fn intern(text: &str) -> &'static str {
    static KEPT: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(text).copied().unwrap_or_else(|| {
        let copy = &*Box::leak(Box::<str>::from(text));
        kept.insert(copy);
        copy
    })
}
