use gimli::constants::*;
use opdwarf_dwarf::container::{Architecture, Container};
use opdwarf_dwarf::meaning::types::Type;

use super::size_bounds::is_constant;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "type-size-mismatch",
    severity: Severity::Warning,
    summary: "A type's stated size contradicts what the type is made of.",
    why: "A debugger reads too few or too many bytes for each object of that type.",
    details: "An array must hold its elements, and an enumeration has the size of its \
        underlying type. On x86, Arm, PowerPC, RISC-V and s390, a pointer without an address class \
        has the unit's address size, a floating type has the size of a known format, and C's \
        `char`, `short`, `int`, `long`, `long long`, `float` and `double` have the sizes of those ABIs. There is one \
        finding for a unit, with a count.",
    reference: "DWARF 5 §2.21, §5.1, §5.3, §5.5 and §5.9",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    use Architecture::*;
    let (values, mut faults) = (context.values(), FirstFault::default());
    let has_known_abi = matches!(
        context.units.architecture(),
        X86_64 | I386 | Aarch64 | Arm | Ppc | Ppc64 | RiscV | S390
    );
    let address_size = u64::from(context.unit.address_size());
    let columns = values.columns(|name, _| name == DW_AT_byte_size);
    for column in columns.filter(|column| is_constant(column.form)) {
        let judge = match column.tag {
            DW_TAG_array_type => array_fault,
            DW_TAG_enumeration_type => enumeration_fault,
            DW_TAG_base_type if has_known_abi => base_type_fault,
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type
                if has_known_abi && values.any_number(column, |_, size| size != address_size) =>
            {
                pointer_fault
            }
            _ => continue,
        };
        values.each_number(column, |id, size| {
            let die = context.tree.node(id);
            if let Some(cause) = judge(context, die, size) {
                faults.add(id, (die, size, cause));
            }
        });
    }
    if let Some(((die, size, cause), rest)) = faults.into_first() {
        let message = format!(
            "{} has {size} bytes, and {cause}{rest}",
            context.mention(*die)
        );
        report.attribute(die, DW_AT_byte_size, message, "this size");
    }
}

fn array_fault<'a>(context: &Context<'_, 'a>, die: Node<'_, 'a>, size: u64) -> Option<String> {
    // A packed array's elements may be smaller than their type.
    let is_packed = |die: Node<'_, 'a>| die.has(DW_AT_bit_stride) || die.has(DW_AT_byte_stride);
    if is_packed(die)
        || die.children().any(is_packed)
        || die.has(DW_AT_GNU_vector)
        || die.has(DW_AT_data_location)
    {
        return None;
    }
    let ty = Type::at(context.units, die.die());
    let needed = ty.count()?.checked_mul(ty.element()?.size()?)?;
    (needed > size).then(|| format!("its elements have {needed}"))
}

fn enumeration_fault<'a>(
    context: &Context<'_, 'a>,
    die: Node<'_, 'a>,
    size: u64,
) -> Option<String> {
    let stated = context.target(*die, DW_AT_type)?.unsigned(DW_AT_byte_size);
    let underlying = stated.or_else(|| Type::of(context.units, die.die()).size())?;
    (underlying != size).then(|| format!("its underlying type has {underlying}"))
}

fn pointer_fault<'a>(_: &Context<'_, 'a>, die: Node<'_, 'a>, size: u64) -> Option<String> {
    let address_size = die.unit.address_size();
    (size != u64::from(address_size) && !die.has(DW_AT_address_class))
        .then(|| format!("an address has {address_size}"))
}

fn base_type_fault<'a>(context: &Context<'_, 'a>, die: Node<'_, 'a>, size: u64) -> Option<String> {
    let is_float = die.unsigned(DW_AT_encoding) == Some(DW_ATE_float.0.into());
    if is_float && !matches!(size, 1 | 2 | 4 | 8 | 10 | 12 | 16) {
        return Some("no floating format has that size".to_owned());
    }
    let expected = match die.string(DW_AT_name)? {
        b"char" | b"signed char" | b"unsigned char" => 1,
        b"short" | b"short int" | b"unsigned short" | b"short unsigned int" => 2,
        // In a 64-bit PE file, `long` has 4 bytes for Windows and 8 for Cygwin.
        b"long" | b"long int" | b"unsigned long" | b"long unsigned int" => {
            match context.units.file.header().container {
                Container::Coff if size != 8 => 4,
                _ => die.unit.address_size().into(),
            }
        }
        b"_Bool" => 1,
        b"__int128" | b"unsigned __int128" | b"__int128 unsigned" => 16,
        b"int" | b"unsigned int" | b"float" => 4,
        b"long long"
        | b"long long int"
        | b"unsigned long long"
        | b"long long unsigned int"
        | b"double" => 8,
        _ => return None,
    };
    let is_c = || {
        matches!(
            context.unit.language(),
            Some(DW_LNAME_C | DW_LNAME_C_plus_plus)
        )
    };
    (size != expected && is_c()).then(|| format!("the ABI gives it {expected}"))
}
