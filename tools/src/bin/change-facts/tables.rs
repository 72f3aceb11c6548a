//! Changes to line tables and to `.debug_aranges`.

use gimli::SectionId;
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::contributions;
use opdwarf_dwarf::tables::line_program::{LineOpcode, LineProgram};

use crate::change::{Changes, Stored};

/// Each change moves the end of a sequence, which the end of its last function repeats.
pub fn add_lines(changes: &mut Changes<'_>, unit: &Unit<'_>) -> Option<()> {
    const SECTION: &str = ".debug_line";
    let header = unit.line_header().ok()??;
    let (mut program, step) = (LineProgram::new(header), changes.build.step());
    while let Some(executed) = program.step().ok()? {
        match executed.opcode {
            LineOpcode::Extended(gimli::DW_LNE_set_address) => {
                let moved = changes.near(program.registers.address, step);
                changes.add(
                    "Lines: start of a sequence",
                    &Stored::fixed(SECTION, program.extended.place.clone()),
                    moved,
                    true,
                );
            }
            LineOpcode::Special { operations, .. } => {
                // Adding `line_range` to a special opcode advances by one more operation (§6.2.5.1).
                let operations_per_step = step / u64::from(header.minimum_instruction_length);
                let change = changes.pick(&[-2, -1, 1, 2])? * operations_per_step as i64;
                let opcode = i64::from(header.section[executed.place.start])
                    + change * i64::from(header.line_range);
                if i64::from(operations) + change >= 0 {
                    changes.add(
                        "Lines: one advance",
                        &Stored::fixed(SECTION, executed.place),
                        opcode as u64,
                        true,
                    );
                }
            }
            _ => {}
        }
    }
    Some(())
}

/// The unit's own ranges repeat each tuple.
pub fn add_address_ranges(changes: &mut Changes<'_>, units: &Units<'_>) -> Option<()> {
    for contribution in contributions(units.section(SectionId::DebugAranges)) {
        let set = AddressRangeSet::read(contribution.ok()?).ok()?;
        for tuple in set.tuples().ok()?.filter(|tuple| tuple.length.value > 0) {
            let is_code = units.layout().code_at(tuple.address.value).is_some();
            let length = changes.near(tuple.length.value, changes.build.step());
            if is_code {
                changes.add(
                    "Address table: length",
                    &Stored::fixed(".debug_aranges", tuple.length.place),
                    length,
                    true,
                );
            }
        }
    }
    Some(())
}
