//! Finds the variables that `DATA` and `FRAME` ask for.

use std::collections::HashMap;

use gimli::DwAt;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::meaning::{Die, Unit, Units};
use opdwarf_dwarf::tables::expression::Operation;
use opdwarf_reader::Error;
use opdwarf_variables::description::LocationDescription;

use super::answer::Local;
use crate::module::Module;
use crate::paths::PathStyle;

/// LLVM's `DW_AT_LLVM_tag_offset`.
const TAG_OFFSET: DwAt = DwAt(0x3e03);

/// The file and line of each variable with static storage, by its address.
pub(crate) type Declarations = HashMap<u64, (String, u64)>;

/// Reads every unit, since no table leads from the address of data to its unit.
pub(crate) fn declarations(module: &Module) -> Declarations {
    let mut found = Declarations::new();
    module.loader.with_symbolizer(|symbolizer| {
        let units = symbolizer.units();
        for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
            let split = units.split_file_of(unit);
            match split.and_then(|(file, skeleton)| units.split_files()[file].pair(skeleton).ok()) {
                Some((units, unit)) => add_declarations(units, &unit, &mut found),
                None => add_declarations(units, unit, &mut found),
            }
        }
    });
    found
}

fn add_declarations<'a>(units: &Units<'a>, unit: &Unit<'a>, found: &mut Declarations) {
    for entry in unit
        .entries()
        .flatten()
        .filter(|entry| entry.tag() == gimli::DW_TAG_variable)
    {
        if entry
            .value(gimli::DW_AT_location)
            .is_some_and(|value| value.expression().is_some())
            && let [operations] = &expressions(units, entry.die(), gimli::DW_AT_location)[..]
            && let Some(address) = static_address(unit, operations)
            && let (Some(file), line) = PathStyle::Whole.declared(units, entry.die())
        {
            found.insert(address, (file, line));
        }
    }
}

/// The address that a location consists of. LLVM adds an offset where it has merged variables.
fn static_address(unit: &Unit<'_>, operations: &[Operation]) -> Option<u64> {
    let (first, rest) = operations.split_first()?;
    let address = match first.standard_opcode() {
        gimli::DW_OP_addr => first.operands[0],
        gimli::DW_OP_addrx => unit.indexed_address(first.operands[0]).ok()?,
        _ => return None,
    };
    match rest {
        [] => Some(address),
        [plus] if plus.opcode == gimli::DW_OP_plus_uconst => address.checked_add(plus.operands[0]),
        _ => None,
    }
}

/// Every variable under the innermost subprogram or inlined call at `pc`, in the order of the DIEs.
pub(super) fn locals(module: &Module, pc: u64, op_index: u8) -> Result<Vec<Local>, Error> {
    module.loader.with_symbolizer(|symbolizer| {
        let chain = symbolizer.lookup(&symbolizer.address_at(pc), op_index)?;
        let sources = symbolizer.frame_sources(&chain);
        let Some((units, function)) = sources.first().and_then(|source| source.function) else {
            return Ok(Vec::new());
        };
        let frame_base = expressions(units, function, gimli::DW_AT_frame_base);
        let base_register = frame_base
            .first()
            .and_then(|operations| operations.first()?.register());
        let mut locals = Vec::new();
        let mut open = vec![(function, function.children())];
        while let Some((owner, children)) = open.last_mut() {
            let owner = *owner;
            match children.next() {
                None => drop(open.pop()),
                Some((gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter, die)) => {
                    locals.push(local(units, owner, die, base_register));
                }
                Some((gimli::DW_TAG_inlined_subroutine, die)) => open.push((die, die.children())),
                Some((
                    gimli::DW_TAG_lexical_block | gimli::DW_TAG_GNU_formal_parameter_pack,
                    die,
                )) => {
                    open.push((owner, die.children()));
                }
                Some(_) => {}
            }
        }
        Ok(locals)
    })
}

fn local<'u, 'a>(
    units: &'u Units<'a>,
    function: Die<'u, 'a>,
    die: Die<'u, 'a>,
    base_register: Option<u64>,
) -> Local {
    let name = |die: Die<'u, 'a>| {
        let [name, _] = die.declaration(units).stored_names();
        Some(String::from_utf8_lossy(name?).into_owned())
    };
    let (file, line) = PathStyle::Whole.declared(units, die);
    let locations = expressions(units, die, gimli::DW_AT_location);
    Local {
        function: name(function),
        name: name(die),
        file,
        line,
        frame_offset: locations
            .iter()
            .find_map(|operations| frame_offset(operations, base_register)),
        size: Type::of(units, die).never_void().size(),
        tag_offset: die.value(TAG_OFFSET).and_then(|value| value.unsigned()),
    }
}

/// The offset from the frame base of a stack slot, which holds the variable or its address.
fn frame_offset(operations: &[Operation], base_register: Option<u64>) -> Option<i64> {
    let slot = match operations {
        [slot] => slot,
        [slot, deref] if deref.opcode == gimli::DW_OP_deref => slot,
        _ => return None,
    };
    if slot.opcode == gimli::DW_OP_fbreg {
        return Some(slot.operands[0].cast_signed());
    }
    let (register, offset) = slot.register_offset()?;
    (Some(register) == base_register).then_some(offset)
}

/// The operations of an attribute's expression, or of each in its location list, if they decode.
fn expressions<'a>(units: &Units<'a>, die: Die<'_, 'a>, attribute: DwAt) -> Vec<Vec<Operation>> {
    match LocationDescription::of(units, die, attribute) {
        Ok(LocationDescription::Single(expression)) => Vec::from_iter(expression.operations()),
        Ok(LocationDescription::List(entries)) => entries
            .iter()
            .flat_map(|entry| entry.expression.operations())
            .collect(),
        _ => Vec::new(),
    }
}
