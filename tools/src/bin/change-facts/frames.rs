//! Changes to `.eh_frame` and `.eh_frame_hdr`.

use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::frames::{
    CallFrameInstruction, PlacedInstruction, RegisterRule, SearchTable,
};

use crate::change::{Changes, Stored};

const SECTION: &str = ".eh_frame";

pub fn add(changes: &mut Changes<'_>, units: &Units<'_>) -> Option<()> {
    let sections = units.frame_sections();
    let (section, _) = sections.iter().find(|(section, _)| section.is_eh_frame())?;
    let step = changes.build.step();
    for entry in section.entries().flatten() {
        let Some(cie_offset) = entry.cie_offset else {
            continue;
        };
        let cie = section
            .cie(&section.entry_at(cie_offset as usize).ok()?)
            .ok()?;
        let fde = section.fde(&entry, &cie).ok()?;
        // The linker's own FDEs, for its stubs, have no symbol to repeat their ranges.
        let start = fde.addresses?.start;
        if !units
            .symbols()
            .within(start..=start)
            .iter()
            .any(|symbol| symbol.size > 0)
        {
            continue;
        }
        let moved = changes.near(fde.initial_location.value, step) & u64::from(u32::MAX);
        changes.add(
            "FDE: start",
            &Stored::fixed(SECTION, fde.initial_location.place),
            moved,
            true,
        );
        let length = changes.near(fde.address_range.value, step);
        changes.add(
            "FDE: length",
            &Stored::fixed(SECTION, fde.address_range.place),
            length,
            true,
        );
        let instructions: Vec<_> = section
            .instructions(&cie, fde.instructions.clone())
            .collect();
        let ends = instructions.iter().skip(1).map(|next| next.offset);
        for (instruction, end) in instructions.iter().zip(ends.chain([fde.instructions.end])) {
            change_instruction(
                changes,
                instruction,
                end,
                cie.data_alignment_factor.value as i64,
            );
        }
    }
    change_search_table(changes, units)
}

/// The code's own instructions say where the stack pointer is, and where each register is saved.
fn change_instruction(
    changes: &mut Changes<'_>,
    placed: &PlacedInstruction,
    end: usize,
    factor: i64,
) -> Option<()> {
    let whole = Stored::fixed(SECTION, placed.offset..end);
    let opcode = Stored::fixed(SECTION, placed.offset..placed.offset + 1);
    let operand = Stored {
        section: SECTION,
        place: placed.offset + 1..end,
        is_leb128: true,
    };
    match (placed.opcode, placed.instruction.as_ref().ok()?) {
        (DW_CFA_def_cfa_offset, &CallFrameInstruction::DefineCfaOffset(offset)) => {
            let other = changes.near(offset as u64, 8);
            changes.add("Frame rule: CFA offset", &operand, other, true);
            // `DW_CFA_nop` is 0.
            changes.add("Frame rule: CFA offset, dropped", &whole, 0, true)
        }
        (DW_CFA_offset, &CallFrameInstruction::SetRule(register, RegisterRule::Offset(offset))) => {
            let slot = changes.near((offset / factor) as u64, (8 / factor).unsigned_abs());
            changes.add("Frame rule: saved register's slot", &operand, slot, true);
            changes.add("Frame rule: saved register, dropped", &whole, 0, true);
            let kept_by_callees: &[u64] = if changes.build.is_aarch64 {
                &[19, 20, 21, 22, 23, 24]
            } else {
                &[3, 6, 12, 13, 14, 15]
            };
            let other = changes.pick(kept_by_callees)?;
            changes.add(
                "Frame rule: saved register's number",
                &opcode,
                u64::from(DW_CFA_offset.0) | other,
                other != register,
            )
        }
        _ => None,
    }
}

/// Each FDE repeats its entry.
fn change_search_table(changes: &mut Changes<'_>, units: &Units<'_>) -> Option<()> {
    const TABLE: &str = ".eh_frame_hdr";
    let (_, address, bytes) = changes.build.section(TABLE)?;
    for entry in SearchTable::read(Slice::new(bytes, units.endian()), address, 8)
        .ok()?
        .entries?
    {
        for (kind, field) in [
            ("Search table: code address", entry.initial_location),
            ("Search table: FDE address", entry.fde_address),
        ] {
            let moved = changes.near(field.value.wrapping_sub(address), 4) & u64::from(u32::MAX);
            changes.add(kind, &Stored::fixed(TABLE, field.place), moved, true);
        }
    }
    Some(())
}
