//! Reads types as perf and SystemTap do, which is less completely than the standard allows.

use gimli::constants::*;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::meaning::{Die, Units};

/// Anonymous members nest two or three deep in real code.
const MAX_MEMBER_VISITS: usize = 4096;

/// One of the DIE's own attributes, if it is an unsigned constant.
pub fn number(die: Die<'_, '_>, name: DwAt) -> Option<u64> {
    die.entry()?.unsigned(name)
}

/// The tag of the type's own DIE, before any typedef or qualifier is removed.
pub fn tag(ty: Type<'_, '_>) -> Option<DwTag> {
    Some(ty.die()?.entry()?.tag())
}

/// Whether the type is a C++ reference.
pub fn is_reference(ty: Type<'_, '_>) -> bool {
    matches!(
        tag(ty.peeled()),
        Some(DW_TAG_reference_type | DW_TAG_rvalue_reference_type)
    )
}

/// perf and SystemTap look through typedefs, `const`, `volatile` and `restrict`. This is the tag of
/// any other wrapper around the type, such as `_Atomic`.
pub fn hidden_qualifier<'u, 'a>(units: &'u Units<'a>, mut ty: Type<'u, 'a>) -> Option<DwTag> {
    // A loop of wrappers has no peeled type, so this ends.
    let peeled = ty.peeled().die()?.key();
    while ty.die()?.key() != peeled {
        match tag(ty)? {
            DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_restrict_type => {
                ty = Type::of(units, ty.die()?);
            }
            other => return Some(other),
        }
    }
    None
}

/// perf and SystemTap take a size only from this attribute, which arrays and LLVM's pointers lack.
pub fn stated_size<'u, 'a>(units: &'u Units<'a>, ty: Type<'u, 'a>) -> Option<u64> {
    if hidden_qualifier(units, ty).is_some() {
        return None;
    }
    number(ty.peeled().die()?, DW_AT_byte_size)
}

/// Whether the type has a signed encoding, for which perf writes `s32` and not `x32`.
pub fn is_signed(ty: Type<'_, '_>) -> bool {
    let encoding = ty
        .peeled()
        .die()
        .and_then(|die| number(die, DW_AT_encoding));
    [DW_ATE_signed, DW_ATE_signed_char, DW_ATE_signed_fixed]
        .iter()
        .any(|signed| encoding == Some(signed.0.into()))
}

/// The member's DIE where perf looks for it: in the type and its anonymous members.
pub fn own_member<'u, 'a>(
    units: &'u Units<'a>,
    ty: Type<'u, 'a>,
    name: &str,
) -> Option<Die<'u, 'a>> {
    let mut waiting = vec![ty.die()?];
    for _ in 0..MAX_MEMBER_VISITS {
        for (_, die) in waiting
            .pop()?
            .children()
            .filter(|(tag, _)| *tag == DW_TAG_member)
        {
            match die.declaration(units).name() {
                Some(own) if own == name => return Some(die),
                Some(_) => {}
                None => waiting.extend(Type::of(units, die).peeled().die()),
            }
        }
    }
    None
}
