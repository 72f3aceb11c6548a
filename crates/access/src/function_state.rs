//! Runs a function's blocks until what is known at their starts stops changing, and keeps the answers.

use std::collections::{BTreeSet, HashMap};

use crate::answer::{Target, Unknown};
use crate::block::BasicBlock;
use crate::file::FileContext;
use crate::flow::ControlFlow;
use crate::function::Function;
use crate::locals::Locals;
use crate::values::Values;

/// In a function with more blocks, each block starts with nothing known.
const MAX_BLOCKS: usize = 20_000;

/// The same holds for a function whose instructions would have to run more often than this on average.
const MAX_ROUNDS: usize = 24;

/// By the instruction's index, what each load or store touches.
type Targets = HashMap<usize, Result<Target, Unknown>>;

/// One function's decoded instructions, and what they touch.
pub struct FunctionState<'s, 'a> {
    pub function: Function<'s, 'a>,
    flow: ControlFlow,
    /// None until the first query.
    targets: Option<Targets>,
}

impl<'s, 'a> FunctionState<'s, 'a> {
    pub fn new(file: &FileContext<'s, 'a>, function: Function<'s, 'a>) -> Self {
        Self {
            flow: ControlFlow::new(file, &function),
            function,
            targets: None,
        }
    }

    /// Whether the instruction with this index can be reached other than from the one before it.
    pub fn starts_block(&self, index: usize) -> bool {
        self.flow.nodes[index].starts_block
    }

    /// What the load or store with this index touches. None if it is another instruction.
    pub fn target(
        &mut self,
        file: &mut FileContext<'s, 'a>,
        index: usize,
    ) -> Option<Result<Target, Unknown>> {
        self.function.instructions[index].memory?;
        let solve = || Solver::new(&self.function, &self.flow).solve(file);
        self.targets.get_or_insert_with(solve).get(&index).cloned()
    }
}

/// A forward data flow analysis. A block is named by the index of its first instruction.
struct Solver<'f, 's, 'a> {
    function: &'f Function<'s, 'a>,
    flow: &'f ControlFlow,
    blocks: Vec<usize>,
    locals: Locals<'s, 'a>,
    /// What all the paths so far agree on, at the start of each block that one has reached.
    starts: HashMap<usize, Values<'s, 'a>>,
    /// The same for the jumps through a register.
    anywhere: Option<Values<'s, 'a>>,
    pending: BTreeSet<usize>,
    /// How many more instructions may be run, or blocks be reached through a register.
    budget: usize,
    targets: Targets,
}

impl<'f, 's, 'a> Solver<'f, 's, 'a> {
    fn new(function: &'f Function<'s, 'a>, flow: &'f ControlFlow) -> Self {
        let indexes = 0..flow.nodes.len();
        let blocks = Vec::from_iter(indexes.filter(|&index| flow.nodes[index].starts_block));
        let rounds = if blocks.len() > MAX_BLOCKS {
            0
        } else {
            MAX_ROUNDS
        };
        Self {
            function,
            flow,
            blocks,
            locals: Locals::default(),
            starts: HashMap::new(),
            anywhere: None,
            pending: BTreeSet::new(),
            budget: rounds * flow.nodes.len(),
            targets: Targets::new(),
        }
    }

    fn solve(mut self, file: &mut FileContext<'s, 'a>) -> Targets {
        let (nothing, blocks) = (Values::new(file.image.machine), self.blocks.clone());
        for &entry in &self.flow.entries {
            self.reach(entry, &nothing);
        }
        self.settle(file);
        // A loop that nothing leads to is entered in a way that the code does not show.
        for &block in &blocks {
            if !self.starts.contains_key(&block) {
                self.reach(block, &nothing);
                self.settle(file);
            }
        }
        if self.budget == 0 {
            for block in blocks {
                self.run(file, block, nothing.clone());
            }
        }
        self.targets
    }

    /// Runs the pending blocks in sweeps of rising addresses, so that one run serves many changes.
    fn settle(&mut self, file: &mut FileContext<'s, 'a>) {
        let mut next = 0;
        while self.budget > 0
            && let Some(&block) = (self.pending.range(next..).next()).or(self.pending.first())
        {
            self.pending.remove(&block);
            self.run(file, block, self.starts[&block].clone());
            next = block + 1;
        }
    }

    /// Adds a path to a block, which must run again if less is then known at its start.
    fn reach(&mut self, block: usize, values: &Values<'s, 'a>) {
        if self.budget > 0
            && let Some(merged) = narrowed(self.starts.get(&block), values)
        {
            self.starts.insert(block, merged);
            self.pending.insert(block);
        }
    }

    fn reach_all(&mut self, values: &Values<'s, 'a>) {
        if self.budget > 0
            && let Some(merged) = narrowed(self.anywhere.as_ref(), values)
        {
            for block in self.blocks.clone() {
                self.reach(block, &merged);
            }
            self.budget = self.budget.saturating_sub(self.blocks.len());
            self.anywhere = Some(merged);
        }
    }

    /// Runs one block. The answers of its last run stand, since that starts from what all paths agree on.
    fn run(&mut self, file: &mut FileContext<'s, 'a>, start: usize, values: Values<'s, 'a>) {
        let (function, nodes) = (self.function, &self.flow.nodes);
        let mut block = BasicBlock::new(values);
        for (index, node) in nodes.iter().enumerate().skip(start) {
            if index > start && node.starts_block {
                return self.reach(index, block.values());
            }
            self.budget = self.budget.saturating_sub(1);
            let instruction = &function.instructions[index];
            block.arrive(file, function, &mut self.locals, instruction);
            if let Some(memory) = &instruction.memory {
                let object = block.object(file, memory);
                self.targets
                    .insert(index, object.map(|object| object.target()));
            }
            if !node.is_warning {
                block.execute(file, instruction, node.stored);
            }
            if let Some(target) = node.target {
                self.reach(target, block.values());
            }
            if node.goes_anywhere {
                self.reach_all(block.values());
            }
            if !node.goes_on {
                return;
            }
        }
    }
}

/// What is known once a path is added to those that are `known`. None if that changes nothing.
fn narrowed<'s, 'a>(
    known: Option<&Values<'s, 'a>>,
    path: &Values<'s, 'a>,
) -> Option<Values<'s, 'a>> {
    let merged = known.unwrap_or(path).merge(path);
    (!known.is_some_and(|known| merged.is_unchanged_from(known))).then_some(merged)
}
