use foldhash::HashSet;
use gimli::constants::*;

use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::bundles::split_bundle;
use crate::context::Context;
use crate::coverage::AddressPairs;
use crate::lists::{ListEntry, Lists};
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::columns::Column;

pub static RULE: Rule = Rule {
    name: "address-inside-instruction",
    severity: Severity::Warning,
    summary: "A range's bound, an entry point or a label lies inside an instruction, or inside a \
        Hexagon packet.",
    why: "A breakpoint there corrupts the instruction, and a scope or location that starts or ends \
        there is wrong for it.",
    details: "This covers `DW_AT_low_pc`, `DW_AT_high_pc`, `DW_AT_entry_pc`, and the entries of range \
        lists and location lists. A location may start or end at the last byte of a call or \
        jump, where GCC puts what holds during a call. In GCC's units it may do so for any \
        instruction, since a linker may have rewritten the call. Functions are decoded as for \
        `row-inside-instruction`, and there is one finding for each.",
    reference: "DWARF 5 §2.6.2, §2.17 and §2.18",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(code) = ProgramCode::of(context) else {
        return;
    };
    let (outlines, mut reported) = (context.analysis::<Outlines>(), HashSet::default());
    let is_gcc = (context.unit.producer()).is_some_and(|producer| producer.starts_with("GNU "));
    // A bit for each remainder by 4 that needs no look at the code, for locations and for the rest.
    let sound_remainders = |is_location: bool| match code.set.starts_at_every_word() {
        true if is_location && is_gcc => 0b1001_u8,
        true => 0b0001,
        false => 0,
    };
    let is_sound = |address: u64, remainders: u8| remainders >> (address % 4) & 1 == 1;
    // The instruction that an address splits, unless that is allowed or its function has a finding.
    let mut split = |address: u64, is_location: bool| {
        if is_sound(address, sound_remainders(is_location)) {
            return None;
        }
        let (outline, instruction) = outlines.split_by(context, code.set, address)?;
        let is_during_call = is_location
            && address + 1 == instruction.end
            && (is_gcc || !outline.transfers_in(instruction.clone()).is_empty());
        let has_other_rule =
            !is_location && context.unit.has_op_masks() && split_bundle(context, address).is_some();
        (!is_during_call && !has_other_rule && reported.insert(outline.code().start))
            .then_some(instruction)
    };

    let mut stated = Vec::new();
    for &(id, begin, end) in &context.analysis::<AddressPairs>().list {
        if !is_sound(begin | end, sound_remainders(false)) {
            stated.extend([(id, DW_AT_low_pc, begin), (id, DW_AT_high_pc, end)]);
        }
    }
    let is_address = |name: DwAt, _| matches!(name, DW_AT_entry_pc | DW_AT_low_pc);
    let is_entry = |column: &Column| {
        let is_suspect = |_, address| !is_sound(address, sound_remainders(false));
        (column.name == DW_AT_entry_pc || matches!(column.tag, DW_TAG_label | DW_TAG_entry_point))
            && (column.form != DW_FORM_addr || context.values().any_number(column, is_suspect))
    };
    context
        .values()
        .each_suspect(is_address, is_entry, |die, value| {
            let low = || context.address_in(die, die.value(DW_AT_low_pc)?);
            let from_low = || low()?.checked_add(value.unsigned()?);
            if let Some(address) = context.address_in(die, value).or_else(from_low)
                && !context.is_discarded(die)
            {
                stated.push((die.id, value.name, address));
            }
        });
    for (id, attribute, address) in stated {
        if let Some(instruction) = split(address, false) {
            let die = context.tree.node(id);
            let message = format!(
                "{attribute} of {} is {}",
                context.mention(*die),
                code.inside(address, &instruction)
            );
            let finding = report.attribute(die, attribute, message, "no instruction starts here");
            code.show(finding, instruction.start, None);
        }
    }

    let lists = context.analysis::<Lists>();
    for list in lists.lists.iter().filter(|list| list.flaw.is_none()) {
        let remainders = sound_remainders(list.has_locations());
        let is_entry_sound =
            |entry: &ListEntry| is_sound(entry.begin, remainders) & is_sound(entry.end, remainders);
        if lists.entries(list).iter().all(is_entry_sound) {
            continue;
        }
        let die = context.tree.node(list.die);
        if context.is_discarded(die) {
            continue;
        }
        for entry in lists.entries(list) {
            let Some(range) = entry.code() else { continue };
            for (verb, address) in [("begins", range.start), ("ends", range.end)] {
                if let Some(instruction) = split(address, list.has_locations()) {
                    let message = format!(
                        "an entry in the {} of {} {verb} at {}",
                        list.noun(),
                        context.mention(*die),
                        code.inside(address, &instruction)
                    );
                    code.show(
                        list.report(context, report, entry.offset, message),
                        instruction.start,
                        None,
                    );
                }
            }
        }
    }
}
