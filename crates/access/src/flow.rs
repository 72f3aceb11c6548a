//! Where execution can go after each instruction of a function.

use std::collections::BTreeSet;

use opdwarf_machine::{Control, Graph, Register, Step};

use crate::file::FileContext;
use crate::function::Function;

/// One instruction's place in the control flow graph.
#[derive(Clone, Default)]
pub struct Node {
    /// Whether it can be reached other than from the instruction before it.
    pub starts_block: bool,
    /// Whether the next instruction can run after it.
    pub goes_on: bool,
    /// The index of the instruction that it can jump to.
    pub target: Option<usize>,
    /// Whether it jumps through a register, and so may go to any block.
    pub goes_anywhere: bool,
    /// Whether it is a trap that a kernel returns from with the registers unchanged, as for `WARN`.
    pub is_warning: bool,
    /// The registers whose whole values it stores.
    pub stored: [Option<Register>; 2],
    is_padding: bool,
}

/// A function's control flow graph, by the indexes of its instructions.
pub struct ControlFlow {
    pub nodes: Vec<Node>,
    /// The blocks that are entered from outside, or by a way that the code does not show.
    pub entries: BTreeSet<usize>,
}

impl ControlFlow {
    pub fn new(file: &FileContext<'_, '_>, function: &Function<'_, '_>) -> Self {
        let instructions = &function.instructions;
        let runs = instructions.chunk_by(|before, after| before.end() == after.address);
        let graph = Graph::new(
            &file.image,
            runs.map(|run| run[0].address..run[run.len() - 1].end()),
        );
        let mut nodes = vec![Node::default(); instructions.len()];
        let mut entries = BTreeSet::from([0]);
        entries.extend(
            function
                .entry()
                .and_then(|entry| function.index_of(entry).ok()),
        );
        for (index, instruction) in instructions.iter().enumerate() {
            let node = &mut nodes[index];
            node.starts_block = function.starts_block(file.symbolizer, index);
            let Some(number) = graph.step_at(instruction.address) else {
                continue;
            };
            let (step, block) = (&graph.steps[number], &graph.blocks[graph.block_of(number)]);
            let is_last = number + 1 == block.steps.end;
            let is_adjacent =
                (instructions.get(index + 1)).is_some_and(|next| next.address == instruction.end());
            node.is_warning = step.control == Control::Trap && file.image.is_kernel;
            node.goes_on = is_adjacent && (!is_last || block.next.is_some() || node.is_warning);
            let target = match step.control {
                Control::Branch(target) | Control::Jump(target) => target,
                _ => None,
            };
            let patched = || file.static_branches.get(&step.address).copied();
            let local = |address: u64| function.index_of(address).ok();
            node.target = target.or_else(patched).and_then(local);
            // A static branch that is a jump in the file may be patched to a `nop`.
            node.goes_on |= is_adjacent && target.is_some() && patched().is_some();
            node.goes_anywhere =
                matches!(step.control, Control::Branch(None) | Control::Jump(None));
            node.is_padding =
                instruction.memory.is_none() && (step.is_padding || step.control == Control::Trap);
            node.stored = stored(step);
            if let Control::Call(Some(callee)) = step.control {
                entries.extend(local(callee));
            }
        }
        let targets = Vec::from_iter(nodes.iter().filter_map(|node| node.target));
        for &target in &targets {
            nodes[target].starts_block = true;
            // A trap before a label is more often a `BUG`, which does not return.
            if let Some(before) = nodes[..target].last_mut() {
                before.goes_on &= !before.is_warning;
            }
        }
        let mut flow = Self { nodes, entries };
        flow.add_hidden_entries(&targets.into_iter().collect());
        flow
    }

    /// Makes an entry of all code that nothing leads to, such as a landing pad. Padding is no code.
    fn add_hidden_entries(&mut self, targets: &BTreeSet<usize>) {
        let has_table = self.nodes.iter().any(|node| node.goes_anywhere);
        let mut is_reached = false;
        for (index, node) in self.nodes.iter_mut().enumerate() {
            is_reached |= targets.contains(&index) || self.entries.contains(&index);
            if !is_reached && !node.is_padding {
                node.starts_block = true;
                is_reached = true;
                if !has_table {
                    self.entries.insert(index);
                }
            }
            node.starts_block |= self.entries.contains(&index);
            node.goes_on &= is_reached;
            is_reached = node.goes_on;
        }
    }
}

fn stored(step: &Step) -> [Option<Register>; 2] {
    let store = step.transfer.filter(|transfer| transfer.is_store);
    store.map_or([None; 2], |transfer| transfer.registers)
}
