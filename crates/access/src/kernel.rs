//! Linux's conventions for the current task and for each processor's own data.

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_machine::{Instruction, Machine};
use opdwarf_reader::Point;
use opdwarf_variables::cache::DieId;

use crate::answer::Origin;
use crate::file::FileContext;
use crate::placement::Placement;
use crate::results;

/// arm64's `mrs xN, tpidr_el1`, without the bits of N.
const READ_TPIDR_EL1: u32 = 0xd538_d080;

/// One of the kernel's own structures. A unit that uses one only for its stack canary does not describe
/// it, so the scheduler's unit is the second choice.
pub fn structure<'u, 'a>(
    file: &FileContext<'u, 'a>,
    point: Point<'u, 'a>,
    name: &'static str,
) -> Option<Type<'u, 'a>> {
    let in_unit = |point: Point<'u, 'a>| {
        let key = (DieId::of(point.unit.root()), name);
        *file
            .kernel_types
            .get(key, || results::structure(point, name))
    };
    in_unit(point).or_else(|| {
        let symbols = file.symbolizer.units().symbols().named("schedule");
        let symbol = symbols.first()?;
        // A function's DWARF may start after its symbol does.
        in_unit(
            file.symbolizer
                .point_at(symbol.address.checked_add(symbol.size / 2)?, 0)?,
        )
    })
}

/// Whether the instruction reads the distance to the processor's own copies of per-CPU objects. A copy
/// has its object's type, so that distance can count as 0.
pub fn reads_per_cpu_offset(file: &FileContext<'_, '_>, instruction: &Instruction) -> bool {
    let word = file.image.bytes(instruction.address).first_chunk();
    file.image.is_kernel
        && file.image.machine == Machine::Aarch64
        && word.is_some_and(|word| u32::from_le_bytes(*word) & !31 == READ_TPIDR_EL1)
}

/// Whether the object holds such a distance.
pub fn is_per_cpu_offset(file: &FileContext<'_, '_>, object: &Placement<'_, '_>) -> bool {
    file.image.is_kernel
        && match &object.fact.origin {
            Origin::Global(name) => name == "__per_cpu_offset" || name == "this_cpu_off",
            Origin::Register(_) => object.touched.leaves[0].path.text == "data_offset",
            _ => false,
        }
}
