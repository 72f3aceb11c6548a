//! The steps that the frame rules follow on AArch64 and PowerPC, against llvm-objdump's text.

use opdwarf_machine::{Base, Control, Direction, Machine, Step};

use super::text::{Said, number, starts};

/// An instruction as LLVM prints it.
pub struct Printed<'t> {
    pub mnemonic: &'t str,
    pub operands: &'t str,
    pub target: Option<u64>,
}

/// The part of the step that differs from the text, if one does.
pub fn difference(
    machine: Machine,
    step: &Step,
    printed: &Printed<'_>,
    said: &Said,
) -> Option<&'static str> {
    let checks = [
        ("control", has_control(machine, step, printed)),
        ("written", has_written(machine, step, said)),
        ("transfer", has_transfer(step, said)),
        ("assigned", has_assignment(machine, step, printed, said)),
    ];
    checks
        .into_iter()
        .find_map(|(part, is_same)| (!is_same).then_some(part))
}

fn has_control(machine: Machine, step: &Step, printed: &Printed<'_>) -> bool {
    let (name, target) = (printed.mnemonic, printed.target);
    let expected = match (machine, name) {
        (_, "b") | (Machine::Aarch64, "b.al" | "b.nv" | "bc.al" | "bc.nv") => Control::Jump(target),
        (_, "bl") => Control::Call(target),
        (Machine::Aarch64, "svc" | "hvc" | "smc") => Control::SystemCall,
        (Machine::Aarch64, _) if starts(name, "b. bc. cb tbz tbnz") => Control::Branch(target),
        (Machine::Aarch64, _) if starts(name, "blr") => Control::Call(None),
        (Machine::Aarch64, _) if name == "br" || starts(name, "braa brab") => Control::Jump(None),
        (Machine::Aarch64, _) if starts(name, "ret eret drps") => Control::Return,
        (Machine::Aarch64, _) if starts(name, "hlt udf dcps tcancel") || name == "brk" => {
            Control::Trap
        }
        (Machine::Aarch64, _) => Control::Next,
        (_, "blr") => Control::Return,
        (_, "bctr") => Control::Jump(None),
        (_, "bctrl" | "blrl") => Control::Call(None),
        (_, "sc" | "scv") => Control::SystemCall,
        (_, "trap" | "twu" | "twui" | "tdu" | "tdui") => Control::Trap,
        (_, "bt" | "bf" | "bt+" | "bf+" | "bt-" | "bf-" | "bdz" | "bdnz") => {
            Control::Branch(target)
        }
        // The rarer branches have too many spellings. A floating-point word may be taken for data.
        _ if starts(name, "b rf hrf urf") || step.control == Control::Invalid => return true,
        _ => Control::Next,
    };
    step.control == expected
}

fn has_written(machine: Machine, step: &Step, said: &Said) -> bool {
    let expected = said
        .written
        .iter()
        .fold(0, |set, register| set | 1 << register);
    let written = step.written.to_general();
    let is_plain = !matches!(step.control, Control::Invalid | Control::Trap);
    // No compiler computes PowerPC's r1 with a vector instruction's opcode, so steps rule that out.
    let ruled_out = if machine == Machine::Aarch64 {
        0
    } else {
        1 << 1
    };
    !is_plain || written == expected || step.is_opaque && expected & !written & !ruled_out == 0
}

fn has_transfer(step: &Step, said: &Said) -> bool {
    let (Some(transfer), Some((address, size, direction))) = (step.transfer, said.memory) else {
        return step.transfer.is_none() || said.memory.is_some();
    };
    let is_at_place = transfer.place.is_none_or(|(base, offset)| {
        (address.base, address.index, address.offset) == (Base::Register(base), None, offset.into())
    });
    let has_size = size.is_none_or(|size| size == u32::from(transfer.size));
    transfer.is_store == (direction != Some(Direction::Load))
        && (transfer.size == 0 || is_at_place && has_size)
}

/// An assignment must be the one in the text, and a constant change of the stack pointer must be one.
fn has_assignment(machine: Machine, step: &Step, printed: &Printed<'_>, said: &Said) -> bool {
    let register = |text: &str| match text {
        "sp" => Some(31),
        _ => text.strip_prefix(['x', 'r'])?.parse::<u8>().ok(),
    };
    let operands: Vec<&str> = printed.operands.split(", ").collect();
    let expected = || match (printed.mnemonic, said.memory) {
        (_, Some((address, ..))) => {
            let (Base::Register(base), None) = (address.base, address.index) else {
                return None;
            };
            let after = printed.operands.split_once("], ");
            let offset = after.map_or(Some(address.offset), |(_, text)| number(text))?;
            let is_updated = after.is_some()
                || printed.operands.ends_with('!')
                || printed.mnemonic.ends_with('u');
            is_updated.then_some((base, base, offset))
        }
        ("mov" | "mr" | "mr.", _) => Some((register(operands[0])?, register(operands[1])?, 0)),
        (name @ ("add" | "adds" | "sub" | "subs" | "addi" | "addis" | "addic" | "addic."), _) => {
            let shift = match operands.get(3) {
                Some(text) => number(text.strip_prefix("lsl ")?)?,
                None if name == "addis" => 16,
                None => 0,
            };
            let sign = if name.starts_with("sub") { -1 } else { 1 };
            Some((
                register(operands[0])?,
                register(operands[1])?,
                sign * (number(operands[2])? << shift),
            ))
        }
        _ => None,
    };
    match (step.assigned, expected()) {
        (Some((target, source, offset)), Some(expected)) => {
            expected == (target, source, offset.into())
        }
        (None, Some((target, ..))) => {
            target != machine.stack_pointer()
                || step.is_opaque
                || step.transfer.is_none() && said.memory.is_some()
        }
        (Some((target, source, _)), None) => {
            // The link register's moves, and PowerPC's other ways to copy or add.
            machine != Machine::Aarch64
                && (target > 31 || source > 31 || starts(printed.mnemonic, "or paddi"))
        }
        (None, None) => true,
    }
}
