//! Decides whether a proposal may have a name and a code.
//!
//! A declaration wins over a built-in code, so that a release can learn new codes and no stored proposal
//! breaks. The codes of DWARF 2 to 5 never grow, and a clash with one is more likely a slip than a plan.
//! So those, and the codes of other proposals, are taken over only with `replaces`.
#![allow(non_upper_case_globals)]

use std::sync::Arc;

use gimli::constants::*;
use opdwarf_codes::{Language, Opcode, Operation, without_prefix};
use opdwarf_yaml::{Field, Mistakes, Name, Span};

use super::declarer::Declarer;
use crate::names::Set;

/// The keys that a DIE has in a model apart from its attributes. A new attribute cannot have one of
/// these names.
pub const DIE_KEYS: [&str; 10] = [
    "tag",
    "label",
    "children",
    "attributes",
    "has_children",
    "terminator",
    "abbrev",
    "code",
    "bytes",
    "data",
];

/// The keys that stand beside a form in a model, and so cannot name one.
pub const VALUE_KEYS: [&str; 8] = [
    "value",
    "length_size",
    "form_size",
    "truncate",
    "length",
    "terminator",
    "raw",
    "bytes",
];

/// The name and the code that a declaration asks for.
pub struct Claim<'c> {
    /// The name as it is written, with or without its prefix.
    name: &'c str,
    name_span: Span,
    pub code: u16,
    pub code_span: Span,
    replaces: Option<&'c str>,
}

impl<'c> Claim<'c> {
    /// None if a key is missing or invalid, which has been reported.
    pub fn new<const MIN: u64, const MAX: u64>(
        name: &'c Field<Name>,
        code: &Field<opdwarf_yaml::Number<MIN, MAX>>,
        replaces: &'c Field<Name>,
    ) -> Option<Self> {
        let ((Name(name), name_span), (code, code_span)) = (name.spanned()?, code.spanned()?);
        Some(Self {
            name,
            name_span,
            code: code.0 as u16,
            code_span,
            replaces: replaces.get().map(|name| &*name.0),
        })
    }

    /// The name without this prefix.
    pub fn name(&self, prefix: &str) -> &'c str {
        without_prefix(self.name, prefix)
    }
}

/// Who has a code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    /// DWARF 2 to 5.
    Standard,
    /// A vendor, a later version of DWARF, or opdwarf.
    BuiltIn,
    Proposal,
}

/// What stands in the way of a claim.
struct Rivals<'r> {
    prefix: &'r str,
    /// The name that has the code already.
    of_code: Option<(&'r str, Holder)>,
    /// Whether the name has another code that it must keep, or is a keyword of models.
    is_name_taken: bool,
    /// Whether the code has the same classes or operands already, if it has any.
    is_alike: bool,
    /// Whether the standard's codes of this kind can be taken over. Those that dwgen derives and that
    /// all decoding rests on cannot.
    can_replace_standard: bool,
}

/// Whether a name can stand in a model without quotes.
pub fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The mistake of a name that is no word.
pub fn not_a_word(name: &str) -> String {
    format!("the name `{name}` must be a letter, then letters, digits and `_`")
}

impl Rivals<'_> {
    /// Reports a malformed name or a clash, and then returns None. Declaring a known code again
    /// unchanged is no clash.
    fn check(&self, claim: &Claim<'_>, mistakes: &mut Mistakes) -> Option<()> {
        let (prefix, name, code) = (self.prefix, claim.name(self.prefix), claim.code);
        if !is_word(name) {
            return mistakes.add(claim.name_span, not_a_word(name)).none();
        } else if self.is_name_taken {
            return mistakes
                .add(claim.name_span, format!("the name `{name}` is taken"))
                .none();
        }
        let replaced = claim
            .replaces
            .map(|replaced| without_prefix(replaced, prefix));
        let (rival, holder) = match self.of_code {
            None | Some((_, Holder::BuiltIn)) => return Some(()),
            Some(rival) => rival,
        };
        let can_replace = holder == Holder::Proposal || self.can_replace_standard;
        if can_replace && replaced.is_some_and(|replaced| replaced.eq_ignore_ascii_case(rival)) {
            return Some(());
        }
        if !rival.eq_ignore_ascii_case(name) {
            let message =
                format!("the code {code:#x} of {prefix}{name} clashes with {prefix}{rival}");
            let help = if can_replace {
                format!("choose a free code, or take this one over with `replaces: {rival}`")
            } else {
                "choose a free code".to_owned()
            };
            mistakes.add(claim.code_span, message).help(help);
            return None;
        }
        if self.is_alike && can_replace {
            return Some(());
        }
        let how = if can_replace {
            ", with other classes or operands"
        } else {
            ""
        };
        let message = format!("{prefix}{name} is known already{how}");
        mistakes.add(claim.name_span, message).none()
    }
}

/// The last code of a set that DWARF 5 defines (§7.5 to §7.22).
fn last_standard_code(set: Set) -> Option<u16> {
    Some(match set {
        Set::Tag => DW_TAG_immutable_type.0,
        Set::Attribute => DW_AT_loclists_base.0,
        Set::Form => DW_FORM_addrx4.0,
        Set::UnitType => DW_UT_split_type.0.into(),
        Set::LineContent => DW_LNCT_MD5.0,
        Set::Values(attribute) => match DwAt(attribute) {
            DW_AT_language => DW_LANG_BLISS.0,
            DW_AT_encoding => DW_ATE_ASCII.0.into(),
            DW_AT_decimal_sign | DW_AT_calling_convention => 5,
            DW_AT_accessibility | DW_AT_visibility | DW_AT_identifier_case | DW_AT_inline => 3,
            DW_AT_endianity | DW_AT_virtuality | DW_AT_defaulted => 2,
            DW_AT_ordering => 1,
            _ => return None,
        },
        Set::Enumeration(_) => return None,
    })
}

/// Whether DWARF 5 has this opcode, of those that have a name (§7.7, §7.22, §7.24, §7.25).
pub fn is_standard_opcode(language: Language, opcode: Opcode) -> bool {
    match (language, opcode) {
        (Language::Section(_), _) => false,
        (Language::Expression, Opcode::Byte(code)) => code <= DW_OP_reinterpret.0,
        (Language::RangeList, Opcode::Byte(code)) => code <= DW_RLE_start_length.0,
        (Language::LocationList, Opcode::Byte(code)) => code <= DW_LLE_start_length.0,
        (Language::Line, Opcode::Byte(code)) => code <= DW_LNS_set_isa.0,
        (Language::Line, Opcode::Extended(code)) => code <= DW_LNE_set_discriminator.0,
        (Language::Frame, Opcode::Byte(code)) => code <= DW_CFA_val_expression.0,
        (_, opcode) => !matches!(opcode, Opcode::WithSubOpcode(..)),
    }
}

impl Declarer<'_> {
    fn holder_of_code(&self, set: Set, code: u16) -> Holder {
        if self.tables.declared.codes.contains_key(&(set, code)) {
            Holder::Proposal
        } else if last_standard_code(set).is_some_and(|last| code <= last) {
            Holder::Standard
        } else {
            Holder::BuiltIn
        }
    }

    fn holder_of_opcode(&self, language: Language, opcode: Opcode) -> Holder {
        if self
            .tables
            .declared
            .opcodes
            .contains_key(&(language, opcode))
        {
            Holder::Proposal
        } else if is_standard_opcode(language, opcode) {
            Holder::Standard
        } else {
            Holder::BuiltIn
        }
    }

    /// The code of a name that DWARF 5 has in this set. Any other name is reported.
    pub fn find_standard(&mut self, set: Set, name: &super::format::Located) -> Option<u16> {
        let code = self.find(set, name)?;
        let is_named = self.tables.names[&set].name(code).is_some();
        if !is_named || self.holder_of_code(set, code) != Holder::Standard {
            return self.refuse(name.1, "`like` needs a name that DWARF 5 has");
        }
        Some(code)
    }

    /// Gives a code of this set its name, unless that clashes. `is_alike` says whether the code has
    /// the declared classes or encoding already, if it has any.
    pub fn claim_code(&mut self, set: Set, claim: &Claim<'_>, is_alike: bool) -> Option<()> {
        let names = &self.tables.names[&set];
        let name = claim.name(names.prefix);
        let keys: &[&str] = match set {
            Set::Attribute => &DIE_KEYS,
            Set::Form => &VALUE_KEYS,
            _ => &[],
        };
        let keeps_name = |other: u16| {
            // A name whose code has been taken over is still found, though it holds nothing.
            let holds = names
                .name(other)
                .is_some_and(|its| its.eq_ignore_ascii_case(name));
            other != claim.code && holds && self.holder_of_code(set, other) != Holder::BuiltIn
        };
        let rivals = Rivals {
            prefix: names.prefix,
            of_code: (names.name(claim.code))
                .map(|rival| (rival, self.holder_of_code(set, claim.code))),
            is_name_taken: keys.contains(&&*name.to_ascii_lowercase())
                || names.code(name).is_some_and(keeps_name),
            is_alike,
            can_replace_standard: !matches!(set, Set::Form | Set::UnitType | Set::LineContent),
        };
        rivals.check(claim, self.mistakes)?;
        self.tables.names.get_mut(&set)?.insert(claim.code, name);
        self.tables
            .declared
            .codes
            .insert((set, claim.code), Arc::clone(&self.proposal));
        Some(())
    }

    /// Adds an operation to a language, unless it clashes.
    pub fn claim_opcode(
        &mut self,
        language: Language,
        claim: &Claim<'_>,
        operation: &Operation,
    ) -> Option<()> {
        let (known, opcode) = (&self.tables.operations[&language], operation.opcode);
        // One byte cannot both be an opcode and announce a sub-opcode.
        let rival = known.get(opcode).or_else(|| match opcode {
            Opcode::Byte(code) => known.first_with_sub_opcode(code),
            Opcode::WithSubOpcode(code, _) => known.get(Opcode::Byte(code)),
            _ => None,
        });
        let keeps_name = |language: Language| {
            self.tables.operations[&language]
                .named(&operation.name)
                .is_some_and(|other| {
                    self.holder_of_opcode(language, other.opcode) != Holder::BuiltIn
                })
        };
        // A model tells a location list from an expression by its first word.
        let lookalike = match language {
            Language::Expression => Some(Language::LocationList),
            Language::LocationList => Some(Language::Expression),
            _ => None,
        };
        let has_other_opcode = known
            .named(&operation.name)
            .is_some_and(|other| other.opcode != opcode);
        let rivals = Rivals {
            prefix: operation.prefix,
            of_code: rival
                .map(|rival| (&*rival.name, self.holder_of_opcode(language, rival.opcode))),
            is_name_taken: keeps_name(Language::Data)
                || lookalike.is_some_and(keeps_name)
                || (has_other_opcode && keeps_name(language)),
            is_alike: rival
                .is_none_or(|rival| rival.operands == operation.operands && rival.opcode == opcode),
            can_replace_standard: matches!(language, Language::Expression | Language::Line),
        };
        rivals.check(claim, self.mistakes)?;
        self.tables
            .operations
            .get_mut(&language)?
            .insert(operation.clone());
        self.tables
            .declared
            .opcodes
            .insert((language, opcode), Arc::clone(&self.proposal));
        Some(())
    }
}
