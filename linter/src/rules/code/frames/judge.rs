//! Compares each row of an FDE with the state in which execution arrives there.

use opdwarf_dwarf::tables::frames::{Cie, FrameRow, RegisterRule};
use opdwarf_machine::{
    Arrival, Control, Execution, Image, Machine, Register, RegisterSet, State, Value,
};

/// The rule that reports a fault.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Cfa,
    ReturnAddress,
    SavedRegister,
    MissingRule,
}

/// What a row states.
#[derive(Clone, Copy)]
pub enum Claim {
    /// The CFA is this register plus this offset.
    Cfa(Register, i64),
    /// The register's entry value is at this offset from the CFA.
    InSlot(Register, i32),
    /// The first register's entry value is in the second, which is itself if it has no rule.
    InRegister(Register, Register),
}

/// A row's claim that is not true.
pub struct Fault {
    pub kind: Kind,
    /// The instruction before which it is not true.
    pub address: u64,
    /// The last instructions on the way there, in the order in which they run.
    pub path: Vec<u64>,
    pub claim: Claim,
    /// What the register or slot that the claim names really holds.
    pub found: Value,
    /// The slot that really holds the entry value that the claim is about.
    pub saved_at: Option<i32>,
}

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

pub struct Judge<'j> {
    machine: Machine,
    /// Go's functions preserve no register, and its rows leave out where the link register is saved.
    checks_only_cfa: bool,
    return_address: u64,
    execution: &'j Execution,
    /// The row of the latest arrival.
    row: RowSummary,
    /// The first fault of each kind.
    faults: Vec<Fault>,
}

impl<'j> Judge<'j> {
    pub fn new(image: &Image<'_>, cie: &Cie<'_>, execution: &'j Execution) -> Self {
        Self {
            machine: image.machine,
            checks_only_cfa: image.is_go,
            return_address: cie.return_address_register.value,
            execution,
            row: RowSummary::default(),
            faults: Vec::new(),
        }
    }

    /// The first fault of each kind. Slots count from the CFA, so a wrong CFA is the only fault.
    pub fn faults(mut self) -> impl Iterator<Item = Fault> {
        self.execution.arrivals(|arrival| self.check(&arrival));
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
        let is_call = matches!(last.control, Control::Call(_));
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
        let is_right = match found {
            Value::Cfa(distance) => offset.checked_add(distance.into()) == Some(0),
            Value::Unknown if base == machine.stack_pointer() => true,
            Value::Entry(_) if base == machine.frame_pointer() => false,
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
        }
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
                && let Some((claim, found)) = contradiction(register, rule, state)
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
    fn add(&mut self, kind: Kind, arrival: &Arrival<'_>, claim: Claim, found: Value) {
        // Nothing unwinds past a row whose return address is undefined.
        let return_address = self.execution.row(arrival.to).rule(self.return_address);
        if self.faults.iter().any(|fault| fault.kind == kind)
            || return_address == Some(&RegisterRule::Undefined)
        {
            return;
        }
        if self.falls_off_dead_end(arrival, claim) {
            return;
        }
        let graph = self.execution.graph();
        let block_start = graph.blocks[graph.block_of(arrival.from)].steps.start;
        let first = block_start.max((arrival.from + 1).saturating_sub(PATH_LENGTH));
        let saved_at = match claim {
            Claim::Cfa(..) => None,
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
fn contradiction(register: Register, rule: &RegisterRule, state: &State) -> Option<(Claim, Value)> {
    let (claim, found) = match *rule {
        RegisterRule::Offset(offset) if !state.is_stored_elsewhere(register) => {
            let offset = offset.try_into().ok()?;
            (Claim::InSlot(register, offset), state.slot(offset))
        }
        RegisterRule::Register(holder @ 0..32) => {
            let holder = holder as Register;
            (Claim::InRegister(register, holder), state.register(holder))
        }
        _ => return None,
    };
    is_other_than(found, register).then_some((claim, found))
}
