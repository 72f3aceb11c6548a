//! The faults of an FDE that no single edge shows.

use opdwarf_dwarf::tables::frames::{CallFrameInstruction, RegisterRule};
use opdwarf_machine::{CodeFde, Control, Execution, Image, Machine, Value};

use super::fault::{Claim, Fault, Found, Kind};
use crate::rules::code::program_code::ProgramCode;

/// `paciasp` and `pacibsp`, which differ in this word's bit 6.
const PACIASP: u32 = 0xd503_233f;
/// The column of AArch64's `RA_SIGN_STATE`.
const RA_SIGN_STATE: u64 = 34;

/// A first row that has a frame already, in code that is entered by a call. The cold part of a function
/// starts so too, but it has no global symbol, and gives up that frame before it returns.
pub fn wrong_entry(
    code: ProgramCode<'_, '_>,
    image: &Image<'_>,
    execution: &Execution,
) -> Option<Fault> {
    let (machine, graph) = (image.machine, execution.graph());
    let first = graph.steps.iter().position(|step| !step.is_padding)?;
    let (row, pointer, pushed) = (
        execution.row(first),
        machine.stack_pointer(),
        machine.pushed_by_call(),
    );
    let is_pushed_address = |(register, rule): &(u64, RegisterRule)| {
        pushed > 0
            && *register == u64::from(machine.return_address())
            && *rule == RegisterRule::Offset(-8)
    };
    if row.cfa.offset == i64::from(pushed)
        || row.cfa.register != Some(pointer.into())
        || row.cfa.expression.is_some()
        || !row.rules.iter().all(is_pushed_address)
    {
        return None;
    }
    let start = graph.steps[0].address;
    let symbols = code.symbols().within(start..=start);
    // libgcc's `__morestack` describes its caller's frame as its own on purpose.
    if symbols
        .iter()
        .any(|symbol| symbol.name.starts_with("__morestack"))
    {
        return None;
    }
    let returns_with_frame = |step: usize| {
        graph.steps[step].control == Control::Return
            && execution.row(step).cfa == row.cfa
            && execution.state_before(step).is_some()
    };
    let is_called = symbols
        .iter()
        .any(|symbol| symbol.is_function && !symbol.is_local)
        || (first..graph.steps.len()).any(returns_with_frame);
    is_called.then(|| Fault {
        kind: Kind::Cfa,
        address: graph.steps[first].address,
        path: Vec::new(),
        claim: Claim::Cfa(pointer, row.cfa.offset),
        found: Value::Cfa(-pushed).into(),
        saved_at: None,
    })
}

/// An AArch64 function that signs its return address in its first block, though its FDE never says
/// that the address is signed (DWARF for the Arm 64-bit Architecture §4.4).
pub fn unstated_signing(
    code: ProgramCode<'_, '_>,
    image: &Image<'_>,
    fde: &CodeFde,
    execution: &Execution,
) -> Option<Fault> {
    if image.machine != Machine::Aarch64 {
        return None;
    }
    let (graph, link) = (execution.graph(), image.machine.return_address());
    let words = image.bytes(fde.code.start).as_chunks().0.iter();
    let signing = (words.take(graph.blocks.first()?.steps.end))
        .position(|word| u32::from_le_bytes(*word) & !(1 << 6) == PACIASP)?;
    let next = graph.steps.get(signing + 1)?;
    let fdes = code.file.fdes();
    let negates = |instruction| {
        matches!(
            instruction,
            CallFrameInstruction::WindowSaveOrNegateRaState
                | CallFrameInstruction::NegateRaStateWithPc
        )
    };
    let states_it = |step| execution.row(step).rule(RA_SIGN_STATE).is_some();
    let row = execution.row(signing + 1);
    let is_excused = fdes.instructions(fde).any(negates)
        || (0..graph.steps.len()).any(states_it)
        || row.rule(link.into()) == Some(&RegisterRule::Undefined);
    (!is_excused).then(|| Fault {
        kind: Kind::ReturnAddress,
        address: next.address,
        path: vec![graph.steps[signing].address],
        claim: Claim::InRegister(link, link),
        found: Found::Signed,
        saved_at: None,
    })
}
