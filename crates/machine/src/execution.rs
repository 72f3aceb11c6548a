//! Follows a function's registers and stack slots along every path, from the first row of its FDE.
//!
//! Paths that disagree merge to [`Value::Unknown`]. Jump tables and exception
//! tables are not read: a block that only they reach starts from its own row.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use opdwarf_dwarf::tables::frames::{FrameRow, FrameRows, RegisterRule};

use crate::fdes::{CodeFde, Fdes};
use crate::graph::Graph;
use crate::image::Image;
use crate::instruction::Register;
use crate::machine::Machine;
use crate::state::{State, cfa_of};
use crate::step::{Control, RegisterSet, Step};
use crate::value::Value;

/// Real code settles in a few passes. One that has not after this many is left unknown.
const MAX_PASSES: usize = 64;
/// Each block keeps a state, so a larger function would take hundreds of megabytes.
const MAX_BLOCKS: usize = 1 << 18;

/// How many instructions are followed from a call to find out whether it returns.
const MAX_STEPS_TO_RETURN: usize = 256;

/// Execution reaches an instruction by one edge of the graph.
pub struct Arrival<'e> {
    /// The index of the step that ran last.
    pub from: usize,
    /// The index of the step that runs next.
    pub to: usize,
    /// The state between them, on the paths through this edge.
    pub state: &'e State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unreached,
    Pending,
    Settled,
}

/// The code of one FDE with its rows, and the state at the start of each block. It can be run again for
/// another FDE, which saves allocations.
#[derive(Default)]
pub struct Execution {
    graph: Graph,
    rows: FrameRows,
    /// The index in `rows` for each step.
    row_of: Vec<u32>,
    /// For each row, the register and offset of its CFA, if they can be followed.
    cfas: Vec<Option<(Register, i32)>>,
    /// By block. There may be more, from an earlier function.
    states: Vec<State>,
    progress: Vec<Progress>,
    /// For each block, its first step that runs. That is not its first if it starts from its own row.
    starts: Vec<usize>,
    /// For each block, whether it ends with a call that is taken not to return.
    stops: Vec<bool>,
    /// The blocks that are `Progress::Pending`.
    pending: BinaryHeap<Reverse<usize>>,
}

impl Execution {
    /// Decodes and follows the code of an FDE. False, and no step has a state, if the FDE is damaged or
    /// is that of a signal frame, or if the function is too large.
    pub fn run(&mut self, image: &Image<'_>, fdes: &Fdes<'_>, fde: &CodeFde) -> bool {
        self.graph.fill(image, [fde.code.clone()]);
        let count = self.graph.blocks.len();
        self.progress.clear();
        self.progress.resize(count, Progress::Unreached);
        let augmentation = fdes.cie(fde).augmentation;
        let is_signal_frame = augmentation.contains(&b'S');
        if is_signal_frame || count > MAX_BLOCKS || !fdes.rows(fde, &mut self.rows) {
            return false;
        }
        self.prepare(image.machine);
        let has_settled = self.settle(image.machine, augmentation.contains(&b'L'));
        if !has_settled {
            self.progress.fill(Progress::Unreached);
        }
        has_settled
    }

    /// The function's instructions and blocks.
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The FDE's row for the step with this index, after a `run` that succeeded.
    #[inline]
    pub fn row(&self, step: usize) -> FrameRow<'_> {
        self.rows.get(self.row_index(step))
    }

    /// The number of that row among the FDE's.
    #[inline]
    pub fn row_index(&self, step: usize) -> usize {
        self.row_of[step] as usize
    }

    /// Whether two steps lie in one row.
    #[inline]
    pub fn share_row(&self, a: usize, b: usize) -> bool {
        self.row_of[a] == self.row_of[b]
    }

    /// Whether the step with this index is a call that is taken not to return, since another row follows.
    pub fn never_returns(&self, step: usize) -> bool {
        let block = self.graph.block_of(step);
        self.stops[block] && self.graph.blocks[block].steps.end == step + 1
    }

    /// The state before the step with this index. None if no known path reaches it. It takes time in
    /// proportion to the step's place in its block.
    pub fn state_before(&self, step: usize) -> Option<State> {
        let block = self.graph.block_of(step);
        if self.progress[block] == Progress::Unreached || step < self.starts[block] {
            return None;
        }
        let mut state = self.states[block].clone();
        for index in self.starts[block]..step {
            self.trust_row(index, &mut state);
            state.apply(&self.graph.steps[index]);
        }
        self.trust_row(step, &mut state);
        Some(state)
    }

    /// Visits each edge between two instructions that a known path takes, in the order of `from`.
    pub fn arrivals(&self, mut visit: impl FnMut(Arrival<'_>)) {
        let Some(mut state) = self.states.first().cloned() else {
            return;
        };
        for (index, block) in self.graph.blocks.iter().enumerate() {
            if self.progress[index] == Progress::Unreached {
                continue;
            }
            state.clone_from(&self.states[index]);
            for from in self.starts[index]..block.steps.end {
                self.trust_row(from, &mut state);
                state.apply(&self.graph.steps[from]);
                if from + 1 < block.steps.end {
                    visit(Arrival {
                        from,
                        to: from + 1,
                        state: &state,
                    });
                }
            }
            for successor in self.successors(index) {
                let (from, to) = (
                    block.steps.end - 1,
                    self.graph.blocks[successor].steps.start,
                );
                visit(Arrival {
                    from,
                    to,
                    state: &state,
                });
            }
        }
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let block = &self.graph.blocks[index];
        block
            .next
            .filter(|_| !self.stops[index])
            .into_iter()
            .chain(block.target)
    }

    #[inline(always)]
    fn trust_row(&self, step: usize, state: &mut State) {
        // A row over padding may be left from the code before it.
        if !self.graph.steps[step].is_padding
            && let Some(cfa) = self.cfas[self.row_index(step)]
        {
            state.trust(cfa);
        }
    }

    fn prepare(&mut self, machine: Machine) {
        let (steps, blocks) = (&self.graph.steps, &self.graph.blocks);
        self.cfas.clear();
        self.cfas
            .extend((0..self.rows.len()).map(|row| cfa_of(&self.rows.get(row))));
        let (mut row, mut end) = (0, self.rows.get(0).addresses.end);
        self.row_of.clear();
        self.row_of.extend(steps.iter().map(|step| {
            while end <= step.address && row + 1 < self.rows.len() {
                row += 1;
                end = self.rows.get(row).addresses.end;
            }
            row as u32
        }));
        if self.states.len() < blocks.len() {
            self.states.resize(blocks.len(), State::unknown(machine));
        }
        self.starts.clear();
        self.starts
            .extend(blocks.iter().map(|block| block.steps.start));
        let mut stops = std::mem::take(&mut self.stops);
        stops.clear();
        stops.extend(
            blocks
                .iter()
                .map(|block| self.is_dead_end(block.steps.end - 1)),
        );
        self.stops = stops;
    }

    /// A call leaves the frame as it was. So if another row follows it and its padding, that code is
    /// reached from elsewhere.
    fn is_dead_end(&self, index: usize) -> bool {
        let steps = &self.graph.steps;
        match steps[index].control {
            Control::Call(target) if target == Some(steps[index].end()) => return false,
            Control::Call(Some(target)) if self.keeps_return_address(index, target) => return true,
            Control::Call(_) | Control::SystemCall => {}
            _ => return false,
        }
        let Some(after) = (index + 1..steps.len()).find(|&after| !steps[after].is_padding) else {
            return true;
        };
        let row = self.row(index);
        if !self.share_row(index, after) && !row.has_rules_of(&self.row(after)) {
            return true;
        }
        // GCC may leave saves after such a call. They can add rules, but cannot end one.
        let only_stores = |step: &Step| {
            step.transfer.is_some_and(|transfer| transfer.is_store)
                && step.written == RegisterSet::default()
        };
        let mut rest =
            (after..steps.len()).skip_while(|&at| steps[at].is_padding || only_stores(&steps[at]));
        rest.next().is_some_and(|later| {
            let is_ended = |(register, _): &(u64, _)| self.row(later).rule(*register).is_none();
            !self.share_row(index, later) && row.rules.iter().any(is_ended)
        })
    }

    /// Whether a call goes further into its own function, where the row counts the pushed address as a
    /// part of the frame. Such a call is a jump, and the bytes after it may be data.
    fn keeps_return_address(&self, call: usize, target: u64) -> bool {
        let steps = &self.graph.steps;
        if target < steps[call].end() || target >= steps[steps.len() - 1].end() {
            return false;
        }
        let there = self.rows.at(target).and_then(|row| cfa_of(&row));
        let here = cfa_of(&self.row(call));
        here.is_some_and(|(base, offset)| there == Some((base, offset.saturating_add(8))))
    }

    /// Whether the call that ends a block returns although another row follows it. It does if nothing
    /// else has reached the next instruction, and the code from there undoes just this path's frame
    /// and returns.
    fn returns_after_all(&self, machine: Machine, index: usize, state: &mut State) -> bool {
        let (steps, blocks) = (&self.graph.steps, &self.graph.blocks);
        let mut later = (blocks[index].steps.end..steps.len()).take(MAX_STEPS_TO_RETURN);
        let after = later.find(|&step| !steps[step].is_padding);
        if !after
            .is_some_and(|after| self.progress[self.graph.block_of(after)] == Progress::Unreached)
        {
            return false;
        }
        state.clone_from(&self.states[index]);
        let rest = self.starts[index]..blocks[index].steps.end;
        for (position, step) in rest.clone().zip(&steps[rest]) {
            self.trust_row(position, state);
            state.apply(step);
        }
        let (mut next, mut count) = (blocks[index].next, 0);
        while let Some(current) = next.filter(|&current| !self.stops[current]) {
            let block = &blocks[current];
            count += block.steps.len();
            if count > MAX_STEPS_TO_RETURN {
                break;
            }
            for step in &steps[block.steps.clone()] {
                state.apply(step);
            }
            if steps[block.steps.end - 1].control == Control::Return {
                let is_restored = |register| state.register(register) == Value::Entry(register);
                return state.stack_pointer() == Some(-machine.pushed_by_call())
                    && machine.restored().iter().all(is_restored);
            }
            next = block.next.or(block.target);
        }
        false
    }

    fn settle(&mut self, machine: Machine, has_landing_pads: bool) -> bool {
        let is_code = |step: &Step| !step.is_padding;
        let Some(first) = self.graph.steps.iter().position(is_code) else {
            return false;
        };
        let is_entry = is_initial(machine, &self.row(first));
        // The cold part of a function is entered at many places from the other part.
        let has_other_entries = has_landing_pads || self.graph.has_indirect_jump || !is_entry;
        let mut state = State::unknown(machine);
        let mut budget = MAX_PASSES * (self.graph.steps.len() + self.graph.blocks.len());
        self.start_at(first, is_entry, &mut state);
        if !self.propagate(self.graph.block_of(first), &mut state, &mut budget) {
            return false;
        }
        for index in 0..self.graph.blocks.len() {
            if self.stops[index]
                && self.progress[index] == Progress::Settled
                && self.returns_after_all(machine, index, &mut state)
            {
                self.stops[index] = false;
                if !self.propagate(index, &mut state, &mut budget) {
                    return false;
                }
            }
        }
        if !has_other_entries {
            return true;
        }
        for index in 0..self.graph.blocks.len() {
            let mut steps = self.graph.blocks[index].steps.clone();
            if self.graph.steps[steps.end - 1].control == Control::Invalid {
                // After data, the bounds of instructions of varying length are not known.
                if machine == Machine::X86 {
                    break;
                }
            } else if self.progress[index] == Progress::Unreached
                && let Some(start) = steps.find(|&step| is_code(&self.graph.steps[step]))
            {
                self.start_at(start, false, &mut state);
                if !self.propagate(index, &mut state, &mut budget) {
                    return false;
                }
            }
        }
        true
    }

    fn start_at(&mut self, step: usize, is_entry: bool, state: &mut State) {
        let block = self.graph.block_of(step);
        state.assume(&self.row(step), is_entry);
        self.states[block].clone_from(state);
        (self.starts[block], self.progress[block]) = (step, Progress::Pending);
    }

    /// Runs the pending block `first` and all that it changes, lowest address first. False if that takes
    /// more steps than `budget`.
    fn propagate(&mut self, first: usize, state: &mut State, budget: &mut usize) -> bool {
        self.pending.clear();
        self.pending.push(Reverse(first));
        while let Some(Reverse(index)) = self.pending.pop() {
            let steps = self.starts[index]..self.graph.blocks[index].steps.end;
            let Some(left) = budget.checked_sub(steps.len() + 1) else {
                return false;
            };
            (*budget, self.progress[index]) = (left, Progress::Settled);
            state.clone_from(&self.states[index]);
            for step in steps {
                self.trust_row(step, state);
                state.apply(&self.graph.steps[step]);
            }
            for successor in self.successors(index) {
                let is_due = match self.progress[successor] {
                    Progress::Unreached => {
                        self.states[successor].clone_from(state);
                        true
                    }
                    progress => {
                        self.states[successor].merge(state) && progress == Progress::Settled
                    }
                };
                if is_due {
                    self.progress[successor] = Progress::Pending;
                    self.pending.push(Reverse(successor));
                }
            }
        }
        true
    }
}

/// Whether a row is that of a function's first instruction.
fn is_initial(machine: Machine, row: &FrameRow<'_>) -> bool {
    let pushed = machine.pushed_by_call();
    let is_plain = |(register, rule): &(u64, RegisterRule)| match rule {
        RegisterRule::SameValue | RegisterRule::Undefined => true,
        _ => pushed != 0 && *register == u64::from(machine.return_address()),
    };
    cfa_of(row) == Some((machine.stack_pointer(), pushed)) && row.rules.iter().all(is_plain)
}
