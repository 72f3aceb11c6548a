//! Compares each row of an FDE with the state in which execution arrives there.

use opdwarf_dwarf::tables::frames::{Cie, FrameRow, RegisterRule};
use opdwarf_machine::{
    Arrival, CodeFde, Control, Execution, Image, Machine, Register, RegisterSet, StackChange,
    State, Step, Value,
};

use super::fault::{Claim, Fault, Found, Kind};
use super::whole_function;
use crate::rules::code::callees::{NEVER_RETURNING, PRESERVING};
use crate::rules::code::program_code::ProgramCode;
use crate::rules::code::targets::{Target, resolve};

/// How many instructions a fault shows before its own.
const PATH_LENGTH: usize = 3;

/// What the checks of all the instructions in one row share.
#[derive(Clone, Copy, Default)]
struct RowSummary {
    /// The row's number in its FDE.
    index: Option<usize>,
    /// The CFA's register and offset, if they can be followed.
    cfa: Option<(Register, i64)>,
    /// The registers that the function must restore, and that the row says are unchanged.
    unruled: RegisterSet,
    /// Whether the row says that some register is saved in another.
    has_register_rule: bool,
}

impl RowSummary {
    #[inline(never)]
    fn new(machine: Machine, row: &FrameRow<'_>, index: usize) -> Self {
        let (mut unruled, mut has_register_rule) = (machine.restored(), false);
        for (register, rule) in row.rules {
            has_register_rule |= matches!(rule, RegisterRule::Register(_));
            if let Ok(register) = Register::try_from(*register)
                && !matches!(rule, RegisterRule::SameValue)
            {
                unruled.remove(register);
            }
        }
        let base = (row.cfa.register).filter(|&base| base < 32 && row.cfa.expression.is_none());
        Self {
            index: Some(index),
            cfa: base.map(|base| (base as Register, row.cfa.offset)),
            unruled,
            has_register_rule,
        }
    }
}

pub struct Judge<'j, 'a> {
    code: ProgramCode<'j, 'a>,
    image: &'j Image<'a>,
    machine: Machine,
    /// The latest step whose row rightly counts the CFA from neither the stack nor the frame pointer.
    unusual_base_at: Option<usize>,
    /// Go's functions preserve no register, and its rows leave out where the link register is saved.
    checks_only_cfa: bool,
    return_address: u64,
    execution: &'j Execution,
    /// The row of the latest arrival.
    row: RowSummary,
    /// The first fault of each kind.
    faults: Vec<Fault>,
}

impl<'j, 'a> Judge<'j, 'a> {
    pub fn new(
        code: ProgramCode<'j, 'a>,
        image: &'j Image<'a>,
        cie: &Cie<'_>,
        execution: &'j Execution,
    ) -> Self {
        Self {
            code,
            image,
            unusual_base_at: None,
            machine: image.machine,
            checks_only_cfa: image.is_go,
            return_address: cie.return_address_register.value,
            execution,
            row: RowSummary::default(),
            faults: Vec::new(),
        }
    }

    /// The first fault of each kind. Slots count from the CFA, so a wrong CFA is the only fault.
    pub fn faults(mut self, fde: &CodeFde) -> impl Iterator<Item = Fault> + use<> {
        self.execution.arrivals(|arrival| self.check(&arrival));
        let whole = [
            whole_function::wrong_entry(self.code, self.image, self.execution),
            whole_function::unstated_signing(self.code, self.image, fde, self.execution),
        ];
        for fault in whole.into_iter().flatten() {
            if self.faults.iter().all(|known| known.kind != fault.kind) {
                self.faults.push(fault);
            }
        }
        let has_wrong_cfa = self.faults.iter().any(|fault| fault.kind == Kind::Cfa);
        (self.faults.into_iter()).filter(move |fault| !has_wrong_cfa || fault.kind == Kind::Cfa)
    }

    #[inline]
    fn check(&mut self, arrival: &Arrival<'_>) {
        let (machine, graph) = (self.machine, self.execution.graph());
        let (last, next) = (&graph.steps[arrival.from], &graph.steps[arrival.to]);
        // Compilers put no row before padding, or before a trap that marks code as unreachable.
        if next.is_padding || matches!(next.control, Control::Trap | Control::Invalid) {
            return;
        }
        let is_same_row = self.execution.share_row(arrival.from, arrival.to) && !last.is_padding;
        // Within a row, only what the last instruction changed needs another look.
        let stores_on_stack = last.transfer.is_some_and(|transfer| {
            let is_stack = |(base, _)| matches!(arrival.state.register(base), Value::Cfa(_));
            transfer.is_store && transfer.place.is_some_and(is_stack)
        });
        let checks_slots = !is_same_row || stores_on_stack;
        // On PowerPC a `nop` follows the call.
        let call = &graph.steps[arrival.from.saturating_sub(last.is_padding.into())];
        let is_call = matches!(call.control, Control::Call(_));
        if !checks_slots && !is_call && last.written == RegisterSet::default() {
            return;
        }
        let index = self.execution.row_index(arrival.to);
        if self.row.index != Some(index) {
            self.row = RowSummary::new(machine, &self.execution.row(arrival.to), index);
        }
        let Some((base, offset)) = self.row.cfa else {
            return;
        };
        let found = arrival.state.register(base);
        let is_usual = base == machine.stack_pointer() || base == machine.frame_pointer();
        if !is_usual && matches!(found, Value::Cfa(_)) {
            self.unusual_base_at = Some(arrival.to);
        }
        let was_right = !is_usual
            && (self.unusual_base_at)
                .is_some_and(|step| self.execution.share_row(step, arrival.to));
        let is_right = match found {
            Value::Cfa(distance) => offset.checked_add(distance.into()) == Some(0),
            Value::Unknown if base == machine.stack_pointer() => {
                if let Some(found) = self.unfollowed_change(arrival, offset) {
                    return self.add(Kind::Cfa, arrival, Claim::Cfa(base, offset), found);
                }
                true
            }
            Value::Entry(_) if base == machine.frame_pointer() => false,
            // A caller passes no address in a preserved register.
            Value::Entry(held) if held == base && machine.restored().contains(base) => false,
            Value::Entry(_) | Value::Other if was_right && last.written.contains(base) => false,
            Value::Unknown if was_right && is_call && self.is_clobbered(base, call) => {
                return self.add(
                    Kind::Cfa,
                    arrival,
                    Claim::Cfa(base, offset),
                    Found::Clobbered,
                );
            }
            // A frame pointer that is computed just before its row may be right.
            Value::Other if base == machine.frame_pointer() && self.is_cfa_base(base, arrival) => {
                false
            }
            Value::Unknown if base == machine.frame_pointer() => true,
            // `longjmp` and its like describe the frame that they go to, from a register of their choice.
            _ => return,
        };
        if !is_right {
            self.add(Kind::Cfa, arrival, Claim::Cfa(base, offset), found);
        } else if !self.checks_only_cfa {
            let checks_rules = checks_slots || self.row.has_register_rule;
            if checks_rules {
                self.check_rules(arrival, checks_slots);
            }
            if checks_rules || is_call || last.written.meets(machine.restored()) {
                self.check_unruled(arrival);
            }
            if is_call && call.target() != Some(call.end()) {
                self.check_call(&self.execution.row(arrival.to), arrival, call);
            }
        }
    }

    /// What contradicts a CFA at `offset` from the stack pointer, if the last instruction moved that by
    /// a register or aligned it.
    #[cold]
    fn unfollowed_change(&self, arrival: &Arrival<'_>, offset: i64) -> Option<Found> {
        let (graph, pointer) = (self.execution.graph(), self.machine.stack_pointer());
        let (last, before) = (
            &graph.steps[arrival.from],
            self.execution.row(arrival.from).cfa,
        );
        if !last.written.contains(pointer)
            || before.register != Some(pointer.into())
            || before.expression.is_some()
        {
            return None;
        }
        let previous = (arrival.from.checked_sub(1))
            .filter(|&step| graph.block_of(step) == graph.block_of(arrival.from))
            .map(|step| &graph.steps[step]);
        let is_unchanged = before.offset == offset;
        match StackChange::of(self.image, previous, last)? {
            StackChange::Constant(added) => {
                let distance = added.checked_sub(before.offset.try_into().ok()?)?;
                (-i64::from(distance) != offset).then_some(Value::Cfa(distance).into())
            }
            // A new offset may be right, since the register may hold a constant.
            StackChange::Variable => {
                // `__builtin_eh_return` ends so, and its row then describes the frame that it goes to.
                let mut next = graph.steps[arrival.to..].iter().take(2);
                let leaves =
                    next.any(|step| matches!(step.control, Control::Return | Control::Jump(None)));
                (is_unchanged && !leaves).then_some(Found::Moved)
            }
            // The psABIs align the CFA to 16 bytes, so rounding to no more than that has a fixed result.
            StackChange::Aligned(size @ ..=16) => {
                (is_unchanged && offset % size as i64 != 0).then_some(Found::Moved)
            }
            StackChange::Aligned(_) => Some(Found::Moved),
        }
    }

    /// Whether a call goes to another file, and so may overwrite all that the psABI allows.
    #[cold]
    fn is_foreign(&self, call: &Step) -> bool {
        call.target().is_some_and(|address| {
            let target = resolve(self.code, address);
            matches!(target, Target::Linked(Some(_), None))
                && !target.has_name(self.code, &PRESERVING)
        })
    }

    fn is_clobbered(&self, register: Register, call: &Step) -> bool {
        u16::from(register) < self.machine.general_registers()
            && self.machine.preserved() >> register & 1 == 0
            && self.is_foreign(call)
    }

    /// Finds a rule that names a register or a slot which the callee was free to overwrite.
    fn check_call(&mut self, row: &FrameRow<'_>, arrival: &Arrival<'_>, call: &Step) {
        let pointer = arrival.state.stack_pointer().map_or(i64::MIN, i64::from);
        for (register, rule) in row.rules {
            let register = *register;
            let claim = match *rule {
                RegisterRule::Offset(offset) if offset < pointer => {
                    let is_pushed_over = self.machine.pushed_by_call() > 0 && offset == pointer - 8;
                    if !is_pushed_over && !self.is_foreign(call) {
                        continue;
                    }
                    Claim::InSlot(register as Register, offset as i32)
                }
                RegisterRule::Register(holder @ 0..32)
                    if self.is_clobbered(holder as Register, call) =>
                {
                    Claim::InRegister(register as Register, holder as Register)
                }
                _ => continue,
            };
            if Register::try_from(register).is_ok_and(|register| self.machine.is_saved(register)) {
                let kind = if register == self.return_address {
                    Kind::ReturnAddress
                } else {
                    Kind::SavedRegister
                };
                self.add(kind, arrival, claim, Found::Clobbered);
            }
        }
    }

    /// Whether an arrival's block directly follows a call of a function that never returns, and no
    /// branch leads to it. Its bytes may then be data.
    fn follows_final_call(&self, arrival: &Arrival<'_>) -> bool {
        let graph = self.execution.graph();
        let block = graph.block_of(arrival.from);
        let before = graph.blocks[block].steps.start.checked_sub(1);
        let Some(Control::Call(Some(address))) = before.map(|step| graph.steps[step].control)
        else {
            return false;
        };
        !graph.has_indirect_jump
            && !graph.is_jump_target(block)
            && resolve(self.code, address).has_name(self.code, &NEVER_RETURNING)
    }

    /// Whether the CFA counted from this register before the last instruction too.
    fn is_cfa_base(&self, register: Register, arrival: &Arrival<'_>) -> bool {
        let before = self.execution.row(arrival.from).cfa;
        before.register == Some(register.into())
            && self.execution.graph().steps[arrival.from]
                .written
                .contains(register)
    }

    fn check_rules(&mut self, arrival: &Arrival<'_>, checks_slots: bool) {
        let (machine, state) = (self.machine, arrival.state);
        for (register, rule) in self.execution.row(arrival.to).rules {
            let Ok(register) = Register::try_from(*register) else {
                continue;
            };
            if (checks_slots || matches!(rule, RegisterRule::Register(_)))
                && machine.is_saved(register)
                && let Some((claim, found)) = contradiction(machine, register, rule, state)
            {
                let is_return_address = u64::from(register) == self.return_address;
                let kind = if is_return_address {
                    Kind::ReturnAddress
                } else {
                    Kind::SavedRegister
                };
                self.add(kind, arrival, claim, found);
            }
        }
    }

    /// Checks the registers that the row says are unchanged.
    fn check_unruled(&mut self, arrival: &Arrival<'_>) {
        let (machine, state) = (self.machine, arrival.state);
        for register in state.changed_among(self.row.unruled).iter() {
            let found = state.register(register);
            let claim = Claim::InRegister(register, register);
            if u64::from(register) == self.return_address {
                self.add(Kind::ReturnAddress, arrival, claim, found);
            } else if state.slot_of(register).is_some() && register != machine.return_address() {
                self.add(Kind::MissingRule, arrival, claim, found);
            }
        }
    }

    /// Whether execution falls into a block that other paths reach with another frame, the one that its
    /// row describes. Compilers leave such an edge where they know that it is not taken, as after
    /// `__builtin_unreachable`.
    fn falls_off_dead_end(&self, arrival: &Arrival<'_>, claim: Claim) -> bool {
        let graph = self.execution.graph();
        let starts_block = graph.block_of(arrival.from) != graph.block_of(arrival.to);
        if arrival.to != arrival.from + 1 || !starts_block {
            return false;
        }
        let merged = self.execution.state_before(arrival.to);
        merged.is_some_and(|merged| match claim {
            Claim::Cfa(base, offset) => {
                matches!(merged.register(base), Value::Cfa(distance) if -i64::from(distance) == offset)
            }
            Claim::InRegister(_, holder) => merged.register(holder) == Value::Unknown,
            Claim::InSlot(..) => false,
        })
    }

    #[cold]
    fn add(&mut self, kind: Kind, arrival: &Arrival<'_>, claim: Claim, found: impl Into<Found>) {
        // Nothing unwinds past a row whose return address is undefined.
        let return_address = self.execution.row(arrival.to).rule(self.return_address);
        if self.faults.iter().any(|fault| fault.kind == kind)
            || return_address == Some(&RegisterRule::Undefined)
        {
            return;
        }
        let found = found.into();
        // Only a value that is known can be compared with that of other paths.
        let may_be_dead_end = matches!(found, Found::Value(_));
        if may_be_dead_end && self.falls_off_dead_end(arrival, claim)
            || self.follows_final_call(arrival)
        {
            return;
        }
        let graph = self.execution.graph();
        let block_start = graph.blocks[graph.block_of(arrival.from)].steps.start;
        let first = block_start.max((arrival.from + 1).saturating_sub(PATH_LENGTH));
        let saved_at = match claim {
            Claim::Cfa(..) => None,
            _ if matches!(found, Found::Clobbered) => None,
            Claim::InSlot(register, _) | Claim::InRegister(register, _) => {
                arrival.state.slot_of(register)
            }
        };
        self.faults.push(Fault {
            kind,
            address: graph.steps[arrival.to].address,
            path: graph.steps[first..=arrival.from]
                .iter()
                .map(|step| step.address)
                .collect(),
            claim,
            found,
            saved_at,
        });
    }
}

/// Whether a value is known not to be a register's entry value.
fn is_other_than(value: Value, register: Register) -> bool {
    value != Value::Unknown && value != Value::Entry(register)
}

/// A rule's claim and what is really there, if they differ.
fn contradiction(
    machine: Machine,
    register: Register,
    rule: &RegisterRule,
    state: &State,
) -> Option<(Claim, Value)> {
    let (claim, found) = match *rule {
        RegisterRule::Offset(offset) if !state.is_stored_elsewhere(register) => {
            let offset = offset.try_into().ok()?;
            (Claim::InSlot(register, offset), state.slot(offset))
        }
        RegisterRule::Register(holder) if holder < machine.general_registers().into() => {
            let holder = holder as Register;
            (Claim::InRegister(register, holder), state.register(holder))
        }
        _ => return None,
    };
    is_other_than(found, register).then_some((claim, found))
}
