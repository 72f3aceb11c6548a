//! The classes of attributes and of forms (DWARF 5 §7.5.4, §7.5.5).
#![allow(non_upper_case_globals)]

use std::collections::HashMap;

use gimli::constants::*;

/// The slots that a scope owns in the bundles of each of its ranges (`spec/op-masks.md`).
pub const DW_AT_VLIW_op_masks: DwAt = DwAt(0x3c70);
/// The version of the op masks proposal that a unit follows (`spec/op-masks.md`).
pub const DW_AT_VLIW_version: DwAt = DwAt(0x3c71);
/// The slot of a scope's entry point in its entry bundle (`spec/op-masks.md`).
pub const DW_AT_VLIW_entry_op: DwAt = DwAt(0x3c72);
/// The views that a scope owns at the start of each of its ranges (`spec/view-masks.md`).
pub const DW_AT_VIEW_masks: DwAt = DwAt(0x3c73);
/// The version of the view masks proposal that a unit follows (`spec/view-masks.md`).
pub const DW_AT_VIEW_version: DwAt = DwAt(0x3c74);
/// Marks a part of a function that runs only after the function was entered (`spec/outlined-parts.md`).
pub const DW_AT_PART_outlined: DwAt = DwAt(0x3c75);
/// The offset in `.debug_line` of the sequence that describes a subprogram.
pub const DW_AT_LLVM_stmt_sequence: DwAt = DwAt(0x3e0c);
/// The number of elements of a base type that is a vector.
pub const DW_AT_LLVM_vector_size: DwAt = DwAt(0x3e13);
/// The offset of the header of a unit's string offsets. The draft of DWARF 6 has it in place of
/// `DW_AT_str_offsets_base`. Its code is not final, so only a proposal gives it a name.
pub const DW_AT_str_offsets: DwAt = DwAt(0x8f);
/// An index in `.debug_addr` as a ULEB128, then 4 bytes to add to that address.
pub const DW_FORM_LLVM_addrx_offset: DwForm = DwForm(0x2001);

/// A class of attribute values (§7.5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An address in the program, stored in place or as an index in `.debug_addr`.
    Address,
    /// Uninterpreted bytes with a length.
    Block,
    /// An integer or other fixed data.
    Constant,
    /// A DWARF expression or location description.
    Exprloc,
    /// A boolean.
    Flag,
    /// The offset or index of a location list.
    Loclist,
    /// A reference to a DIE.
    Reference,
    /// The offset or index of a range list.
    Rnglist,
    /// A string, stored in place or in a string section.
    String,
    /// Any other offset in a section: `lineptr`, `macptr`, `addrptr` and the like.
    Offset,
}

use Class::{Address, Block, Constant, Exprloc, Flag, Loclist, Offset, Reference, Rnglist, String};

#[cfg(feature = "yaml")]
opdwarf_yaml::words!(Class {
    "address" => Address, "block" => Block, "constant" => Constant, "exprloc" => Exprloc,
    "flag" => Flag, "loclist" => Loclist, "reference" => Reference, "rnglist" => Rnglist,
    "string" => String, "offset" => Offset, "lineptr" => Offset, "macptr" => Offset,
    "addrptr" => Offset, "stroffsetsptr" => Offset, "loclistsptr" => Offset, "rnglistsptr" => Offset,
});

/// A set of attribute classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u16);

impl Classes {
    /// The set that has exactly these classes.
    #[inline]
    pub fn of(classes: &[Class]) -> Self {
        Self(
            classes
                .iter()
                .fold(0, |bits, &class| bits | 1 << class as u16),
        )
    }

    /// Whether the set has this class.
    #[inline]
    pub fn has(self, class: Class) -> bool {
        self.0 >> class as u16 & 1 == 1
    }

    /// Whether the two sets have a class in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The names of the classes, as proposal files write them.
    pub fn words(self) -> Vec<std::string::String> {
        let all = [
            Address, Block, Constant, Exprloc, Flag, Loclist, Reference, Rnglist, String, Offset,
        ];
        let mine = all.into_iter().filter(|&class| self.has(class));
        mine.map(|class| format!("{class:?}").to_lowercase())
            .collect()
    }

    /// The classes that a form can encode in this DWARF version. Before DWARF 4, blocks also held
    /// expressions, and `data4` and `data8` also held section offsets.
    #[rustfmt::skip]
    #[inline]
    pub fn of_form(form: DwForm, version: u16) -> Self {
        Self::of(match form {
            DW_FORM_addr | DW_FORM_addrx | DW_FORM_addrx1 | DW_FORM_addrx2 | DW_FORM_addrx3
            | DW_FORM_addrx4 | DW_FORM_GNU_addr_index | DW_FORM_LLVM_addrx_offset => &[Address],
            DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4 if version < 4 => &[Block, Exprloc],
            DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4 => &[Block],
            DW_FORM_data4 | DW_FORM_data8 if version < 4 => &[Constant, Loclist, Rnglist, Offset],
            DW_FORM_data1 | DW_FORM_data2 | DW_FORM_data4 | DW_FORM_data8 | DW_FORM_data16
            | DW_FORM_sdata | DW_FORM_udata | DW_FORM_implicit_const => &[Constant],
            DW_FORM_exprloc => &[Exprloc],
            DW_FORM_flag | DW_FORM_flag_present => &[Flag],
            DW_FORM_sec_offset => &[Loclist, Rnglist, Offset],
            DW_FORM_loclistx => &[Loclist],
            DW_FORM_rnglistx => &[Rnglist],
            DW_FORM_ref1 | DW_FORM_ref2 | DW_FORM_ref4 | DW_FORM_ref8 | DW_FORM_ref_udata | DW_FORM_ref_addr
            | DW_FORM_ref_sig8 | DW_FORM_ref_sup4 | DW_FORM_ref_sup8 | DW_FORM_GNU_ref_alt => &[Reference],
            DW_FORM_string | DW_FORM_strp | DW_FORM_line_strp | DW_FORM_strp_sup | DW_FORM_strx | DW_FORM_strx1
            | DW_FORM_strx2 | DW_FORM_strx3 | DW_FORM_strx4 | DW_FORM_GNU_str_index | DW_FORM_GNU_strp_alt => &[String],
            _ => &[],
        })
    }
}

/// Whether an attribute's constant is an index in the line table's file names.
pub fn names_a_file(attribute: DwAt) -> bool {
    matches!(attribute, DW_AT_decl_file | DW_AT_call_file)
}

/// For an attribute of opdwarf's proposals, the attribute that the unit's root DIE must have. Without
/// it, the code may be another vendor's.
pub fn required_by(attribute: DwAt) -> Option<DwAt> {
    match attribute {
        DW_AT_VLIW_op_masks | DW_AT_VLIW_entry_op => Some(DW_AT_VLIW_version),
        DW_AT_VIEW_masks => Some(DW_AT_VIEW_version),
        _ => None,
    }
}

#[rustfmt::skip]
const KNOWN: &[(&[Class], &[DwAt])] = &[
    (&[Address], &[DW_AT_low_pc, DW_AT_call_return_pc, DW_AT_call_pc]),
    (&[Address, Constant], &[DW_AT_high_pc, DW_AT_entry_pc]),
    (&[Address, Flag, Reference, String], &[DW_AT_trampoline]),
    (&[Block], &[DW_AT_discr_list, DW_AT_VLIW_op_masks, DW_AT_VIEW_masks]),
    (&[Block, Constant, String], &[DW_AT_const_value]),
    (&[Constant], &[
        DW_AT_ordering, DW_AT_language, DW_AT_discr_value, DW_AT_visibility, DW_AT_inline, DW_AT_accessibility,
        DW_AT_address_class, DW_AT_calling_convention, DW_AT_decl_column, DW_AT_decl_file, DW_AT_decl_line,
        DW_AT_encoding, DW_AT_identifier_case, DW_AT_virtuality, DW_AT_call_column, DW_AT_call_file,
        DW_AT_call_line, DW_AT_binary_scale, DW_AT_decimal_scale, DW_AT_decimal_sign, DW_AT_digit_count,
        DW_AT_endianity, DW_AT_data_bit_offset, DW_AT_alignment, DW_AT_defaulted, DW_AT_string_length_bit_size,
        DW_AT_string_length_byte_size, DW_AT_language_name, DW_AT_language_version, DW_AT_GNU_discriminator,
        DW_AT_GNU_entry_view, DW_AT_GNU_dwo_id, DW_AT_GNU_odr_signature, DW_AT_GNU_bias, DW_AT_VLIW_version,
        DW_AT_VLIW_entry_op, DW_AT_VIEW_version,
    ]),
    (&[Constant, Exprloc], &[DW_AT_rank]),
    (&[Constant, Exprloc, Loclist], &[DW_AT_data_member_location]),
    (&[Constant, Exprloc, Reference], &[
        DW_AT_byte_size, DW_AT_bit_offset, DW_AT_bit_size, DW_AT_lower_bound, DW_AT_bit_stride, DW_AT_upper_bound,
        DW_AT_count, DW_AT_allocated, DW_AT_associated, DW_AT_byte_stride,
    ]),
    (&[Constant, Flag, Reference], &[DW_AT_default_value]),
    (&[Constant, Rnglist], &[DW_AT_start_scope]),
    (&[Exprloc], &[
        DW_AT_data_location, DW_AT_call_value, DW_AT_call_target, DW_AT_call_target_clobbered,
        DW_AT_call_data_location, DW_AT_call_data_value, DW_AT_GNU_call_site_value,
        DW_AT_GNU_call_site_data_value, DW_AT_GNU_call_site_target, DW_AT_GNU_call_site_target_clobbered,
    ]),
    (&[Exprloc, Loclist], &[
        DW_AT_location, DW_AT_frame_base, DW_AT_segment, DW_AT_static_link, DW_AT_use_location,
        DW_AT_vtable_elem_location, DW_AT_return_addr,
    ]),
    (&[Exprloc, Loclist, Reference], &[DW_AT_string_length]),
    (&[Flag], &[
        DW_AT_is_optional, DW_AT_prototyped, DW_AT_artificial, DW_AT_declaration, DW_AT_external,
        DW_AT_variable_parameter, DW_AT_use_UTF8, DW_AT_mutable, DW_AT_threads_scaled, DW_AT_explicit,
        DW_AT_elemental, DW_AT_pure, DW_AT_recursive, DW_AT_main_subprogram, DW_AT_const_expr, DW_AT_enum_class,
        DW_AT_reference, DW_AT_rvalue_reference, DW_AT_call_all_calls, DW_AT_call_all_source_calls,
        DW_AT_call_all_tail_calls, DW_AT_call_tail_call, DW_AT_noreturn, DW_AT_export_symbols, DW_AT_deleted,
        DW_AT_GNU_vector, DW_AT_GNU_tail_call, DW_AT_GNU_all_tail_call_sites, DW_AT_GNU_all_call_sites,
        DW_AT_GNU_all_source_call_sites, DW_AT_GNU_deleted, DW_AT_GNU_pubnames, DW_AT_GNU_pubtypes,
        DW_AT_PART_outlined,
    ]),
    (&[Offset], &[
        DW_AT_stmt_list, DW_AT_macro_info, DW_AT_macros, DW_AT_str_offsets_base, DW_AT_addr_base,
        DW_AT_rnglists_base, DW_AT_loclists_base, DW_AT_GNU_macros, DW_AT_GNU_addr_base, DW_AT_GNU_ranges_base,
        DW_AT_GNU_locviews, DW_AT_LLVM_stmt_sequence,
    ]),
    // The standard's table gives `call_origin` as exprloc. Its text (§3.4.1) and all producers differ.
    (&[Reference], &[
        DW_AT_sibling, DW_AT_discr, DW_AT_import, DW_AT_common_reference, DW_AT_containing_type,
        DW_AT_abstract_origin, DW_AT_base_types, DW_AT_friend, DW_AT_namelist_item, DW_AT_priority,
        DW_AT_specification, DW_AT_type, DW_AT_extension, DW_AT_small, DW_AT_object_pointer, DW_AT_signature,
        DW_AT_call_parameter, DW_AT_call_origin, DW_AT_GNAT_descriptive_type,
    ]),
    (&[Rnglist], &[DW_AT_ranges]),
    (&[String], &[
        DW_AT_name, DW_AT_comp_dir, DW_AT_producer, DW_AT_description, DW_AT_picture_string, DW_AT_linkage_name,
        DW_AT_dwo_name, DW_AT_MIPS_linkage_name, DW_AT_GNU_dwo_name, DW_AT_GNU_template_name,
    ]),
];

/// The classes that each known attribute may have, by its code.
pub fn known_classes() -> HashMap<u16, Classes> {
    let each = |&(classes, attributes): &(&[Class], &'static [DwAt])| {
        let classes = Classes::of(classes);
        attributes
            .iter()
            .map(move |attribute| (attribute.0, classes))
    };
    KNOWN.iter().flat_map(each).collect()
}
