//! The names of codes (DWARF 5 chapter 7). A name is kept without its `DW_` prefix.

use std::collections::{BTreeMap, HashMap};

use opdwarf_codes::without_prefix;
use opdwarf_yaml::{Mistakes, Span};

/// A set of codes that share a name prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Set {
    /// The `DW_TAG_*` codes.
    Tag,
    /// The `DW_AT_*` codes.
    Attribute,
    /// The `DW_FORM_*` codes.
    Form,
    /// The `DW_UT_*` codes.
    UnitType,
    /// The `DW_LNCT_*` codes.
    LineContent,
    /// The named values of the attribute with this code, such as `DW_ATE_*` for `DW_AT_encoding`.
    Values(u16),
    /// An enumeration that a proposal adds, by its index among those.
    Enumeration(usize),
}

/// The names of one [`Set`] of codes, for lookup in either direction.
#[derive(Clone, Default)]
pub struct Names {
    /// The prefix of every name, such as `DW_TAG_`.
    pub prefix: &'static str,
    /// The noun for one of these codes in messages, such as `tag`.
    what: &'static str,
    by_code: BTreeMap<u16, Box<str>>,
    by_key: HashMap<Box<str>, u16>,
}

impl Names {
    pub(crate) fn new(prefix: &'static str, what: &'static str) -> Self {
        Self {
            prefix,
            what,
            ..Self::default()
        }
    }

    /// Names a code. If the code had another name, `code` still accepts that name. If the name had
    /// another code, that code is left without one.
    pub(crate) fn insert(&mut self, code: u16, name: &str) {
        if let Some(other) = self.by_key.insert(name.to_ascii_lowercase().into(), code)
            && self
                .name(other)
                .is_some_and(|its| its.eq_ignore_ascii_case(name))
        {
            self.by_code.remove(&other);
        }
        self.by_code.insert(code, name.into());
    }

    /// A code's name, without the prefix.
    pub fn name(&self, code: u16) -> Option<&str> {
        self.by_code.get(&code).map(|name| &**name)
    }

    /// Every name without the prefix, in the order of the codes.
    pub fn all(&self) -> impl Iterator<Item = &str> + Clone {
        self.by_code.values().map(|name| &**name)
    }

    /// Strips this set's prefix from a name, if the name has it.
    pub fn without_prefix<'n>(&self, name: &'n str) -> &'n str {
        without_prefix(name, self.prefix)
    }

    /// A code's name with the prefix. An unknown code is written as the prefix and a hexadecimal
    /// number.
    pub fn full_name(&self, code: u16) -> String {
        match self.name(code) {
            Some(name) => format!("{}{name}", self.prefix),
            None => format!("{}{code:#x}", self.prefix),
        }
    }

    /// The code with this name, in any case, and with or without the prefix.
    pub fn code(&self, name: &str) -> Option<u16> {
        let find = |name: &str| self.by_key.get(name).copied();
        find(name).or_else(|| find(&without_prefix(name, self.prefix).to_ascii_lowercase()))
    }

    /// The code that a name or a number stands for. Anything else is added to `mistakes`.
    pub fn find(&self, name: &str, span: Span, mistakes: &mut Mistakes) -> Option<u16> {
        let number = || u16::try_from(opdwarf_yaml::parse_integer(name)?).ok();
        let code = self.code(name).or_else(number);
        if code.is_none() {
            let help = || {
                format!(
                    "give a {}* name or a number up to 0xffff; a proposal can declare new names",
                    self.prefix
                )
            };
            mistakes.unknown(span, self.what, self.without_prefix(name), self.all(), help);
        }
        code
    }
}

/// Vendors' codes that gimli does not name, as LLVM 22, GCC 16 and elfutils have them.
#[rustfmt::skip]
const MORE_TAGS: &[(u16, &str)] = &[
    (0x4300, "LLVM_ptrauth_type"),
    (0x6000, "LLVM_annotation GNU_annotation"),
    (0x8004, "GHS_namespace GHS_using_namespace GHS_using_declaration GHS_template_templ_param"),
];

const MORE_FORMS: &[(u16, &str)] = &[(0x2001, "LLVM_addrx_offset")];

/// The encodings that the draft of DWARF 6 adds.
#[rustfmt::skip]
const MORE_ENCODINGS: &[(u16, &str)] = &[
    (0x13, "complex_signed imaginary_signed complex_unsigned imaginary_unsigned signed_bitint unsigned_bitint"),
];

/// Each entry names consecutive codes.
#[rustfmt::skip]
const MORE_ATTRIBUTES: &[(u16, &str)] = &[
    (0x2012, "HP_raw_data_ptr HP_pass_by_reference HP_opt_level HP_prof_version_id HP_opt_flags \
        HP_cold_region_low_pc HP_cold_region_high_pc HP_all_variables_modifiable HP_linkage_name HP_prof_flags"),
    (0x201f, "HP_unit_name HP_unit_size HP_widened_byte_size HP_definition_points HP_default_location"),
    (0x2029, "HP_is_result_param"),
    (0x2083, "GHS_rsm"),
    (0x2085, "GHS_frsm GHS_frames GHS_rso"),
    (0x2092, "GHS_subcpu GHS_lbrace_line"),
    (0x2139, "GNU_annotation"),
    (0x2900, "GO_kind GO_key GO_elem GO_embedded_field GO_runtime_type GO_package_name GO_dict_index"),
    (0x393e, "IBM_wsa_addr IBM_home_location IBM_alt_srcview"),
    (0x3c70, "VLIW_op_masks VLIW_version VLIW_entry_op VIEW_masks VIEW_version PART_outlined"),
    (0x3e02, "LLVM_sysroot LLVM_tag_offset LLVM_ptrauth_key LLVM_ptrauth_address_discriminated \
        LLVM_ptrauth_extra_discriminator LLVM_apinotes LLVM_ptrauth_isa_pointer \
        LLVM_ptrauth_authenticates_null_values LLVM_ptrauth_authentication_mode LLVM_num_extra_inhabitants \
        LLVM_stmt_sequence LLVM_coro_suspend_idx LLVM_alloc_type LLVM_memory_space LLVM_address_space \
        LLVM_lanes LLVM_lane_pc LLVM_vector_size"),
    (0x3fee, "APPLE_objc_direct APPLE_sdk APPLE_origin APPLE_enum_kind"),
];

/// The names that gimli has for one of its types.
macro_rules! from_gimli {
    ($type:ident, $prefix:literal, $what:literal) => {{
        let mut names = Names::new($prefix, $what);
        for code in 0..=u16::MAX {
            let Some(code_of_type) = code.try_into().ok().map(gimli::$type) else {
                break;
            };
            let name = code_of_type
                .static_string()
                .and_then(|name| name.strip_prefix($prefix));
            if let Some(name) = name.filter(|name| !["lo_user", "hi_user", "null"].contains(name)) {
                names.insert(code, name);
            }
        }
        names
    }};
}

pub(crate) fn known() -> HashMap<Set, Names> {
    let with = |mut names: Names, more: &[(u16, &str)]| {
        for &(first, run) in more {
            (first..)
                .zip(run.split(' '))
                .for_each(|(code, name)| names.insert(code, name));
        }
        names
    };
    let of = |attribute: gimli::DwAt| Set::Values(attribute.0);
    HashMap::from([
        (
            Set::Tag,
            with(from_gimli!(DwTag, "DW_TAG_", "tag"), MORE_TAGS),
        ),
        (
            Set::Attribute,
            with(from_gimli!(DwAt, "DW_AT_", "attribute"), MORE_ATTRIBUTES),
        ),
        (
            Set::Form,
            with(from_gimli!(DwForm, "DW_FORM_", "form"), MORE_FORMS),
        ),
        (Set::UnitType, from_gimli!(DwUt, "DW_UT_", "unit type")),
        (
            Set::LineContent,
            from_gimli!(DwLnct, "DW_LNCT_", "content type"),
        ),
        (
            of(gimli::DW_AT_accessibility),
            from_gimli!(DwAccess, "DW_ACCESS_", "accessibility"),
        ),
        (
            of(gimli::DW_AT_calling_convention),
            from_gimli!(DwCc, "DW_CC_", "calling convention"),
        ),
        (
            of(gimli::DW_AT_decimal_sign),
            from_gimli!(DwDs, "DW_DS_", "decimal sign"),
        ),
        (
            of(gimli::DW_AT_defaulted),
            from_gimli!(DwDefaulted, "DW_DEFAULTED_", "kind of default"),
        ),
        (
            of(gimli::DW_AT_encoding),
            with(from_gimli!(DwAte, "DW_ATE_", "encoding"), MORE_ENCODINGS),
        ),
        (
            of(gimli::DW_AT_endianity),
            from_gimli!(DwEnd, "DW_END_", "endianity"),
        ),
        (
            of(gimli::DW_AT_identifier_case),
            from_gimli!(DwId, "DW_ID_", "identifier case"),
        ),
        (
            of(gimli::DW_AT_inline),
            from_gimli!(DwInl, "DW_INL_", "inline code"),
        ),
        (
            of(gimli::DW_AT_language),
            from_gimli!(DwLang, "DW_LANG_", "language"),
        ),
        (
            of(gimli::DW_AT_language_name),
            from_gimli!(DwLname, "DW_LNAME_", "language name"),
        ),
        (
            of(gimli::DW_AT_ordering),
            from_gimli!(DwOrd, "DW_ORD_", "ordering"),
        ),
        (
            of(gimli::DW_AT_virtuality),
            from_gimli!(DwVirtuality, "DW_VIRTUALITY_", "virtuality"),
        ),
        (
            of(gimli::DW_AT_visibility),
            from_gimli!(DwVis, "DW_VIS_", "visibility"),
        ),
    ])
}

impl crate::Vocabulary {
    /// The names of an attribute's values, if they have any.
    pub fn values(&self, attribute: u16) -> Option<&Names> {
        self.0.names.get(&self.enumeration(attribute)?)
    }

    /// The set that would name an attribute's values. None if a proposal has made the code another
    /// attribute, whose values have no names.
    pub fn enumeration(&self, attribute: u16) -> Option<Set> {
        match self.declared().attributes.get(&attribute) {
            Some(declared) if declared.enumeration.is_some() || declared.takes_over => {
                declared.enumeration
            }
            _ => Some(Set::Values(attribute)),
        }
    }
}
