//! Compares each row of an FDE with the state in which execution arrives there.

mod cfa;
mod record;
mod registers;

use opdwarf_dwarf::tables::frames::{Cie, FrameRow, RegisterRule};
use opdwarf_machine::{
    Arrival, CodeFde, Control, Doubles, Execution, Image, Machine, Register, RegisterSet, Step,
    Value,
};

use super::fault::{Fault, Kind};
use super::whole_function;
use crate::rules::code::callees::PRESERVING;
use crate::rules::code::program_code::ProgramCode;
use crate::rules::code::targets::{Target, resolve};

/// What the checks of all the instructions in one row share.
#[derive(Clone, Copy, Default)]
struct RowSummary {
    /// The row's number in its FDE.
    index: Option<usize>,
    /// The CFA's register and offset, if they can be followed.
    cfa: Option<(Register, i64)>,
    /// The registers that the function must restore, and that the row says are unchanged.
    unruled: RegisterSet,
    /// Those of AArch64's d8 to d15 that have a rule.
    ruled_doubles: Doubles,
    /// Whether the row says that some register is saved in another.
    has_register_rule: bool,
}

impl RowSummary {
    #[inline(never)]
    fn new(machine: Machine, row: &FrameRow<'_>, index: usize) -> Self {
        let (mut unruled, mut has_register_rule) = (machine.restored(), false);
        let mut unruled_doubles = Doubles::ALL;
        for (register, rule) in row.rules {
            has_register_rule |= matches!(rule, RegisterRule::Register(_));
            if let Ok(register) = Register::try_from(*register)
                && !matches!(rule, RegisterRule::SameValue)
            {
                unruled.remove(register);
                unruled_doubles = unruled_doubles.without(Doubles::of(register));
            }
        }
        let base = (row.cfa.register).filter(|&base| base < 32 && row.cfa.expression.is_none());
        Self {
            index: Some(index),
            cfa: base.map(|base| (base as Register, row.cfa.offset)),
            unruled,
            ruled_doubles: Doubles::ALL.without(unruled_doubles),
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
        if !checks_slots
            && !is_call
            && last.written == RegisterSet::default()
            && last.doubles.is_empty()
        {
            return;
        }
        let index = self.execution.row_index(arrival.to);
        if self.row.index != Some(index) {
            self.row = RowSummary::new(machine, &self.execution.row(arrival.to), index);
        }
        let Some((base, offset)) = self.row.cfa else {
            return;
        };
        if self.check_cfa(arrival, (base, offset), last, is_call.then_some(call))
            && !self.checks_only_cfa
        {
            let checks_rules = checks_slots || self.row.has_register_rule;
            if checks_rules {
                self.check_rules(arrival, checks_slots);
            }
            if checks_rules
                || is_call
                || last.written.meets(machine.restored())
                || !last.doubles.is_empty()
            {
                self.check_unruled(arrival);
            }
            if is_call && call.target() != Some(call.end()) {
                self.check_call(&self.execution.row(arrival.to), arrival, call);
            }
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
}
