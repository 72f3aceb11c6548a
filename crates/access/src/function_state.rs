//! What is kept of one function between queries, so that their order does not matter to the cost.

use std::collections::{HashMap, HashSet};

use crate::answer::{Target, Unknown};
use crate::block::BasicBlock;
use crate::file::FileContext;
use crate::function::Function;
use crate::locals::Locals;

/// One function's decoded instructions, and how far its blocks have been run.
pub struct FunctionState<'s, 'a> {
    pub function: Function<'s, 'a>,
    locals: Locals<'s, 'a>,
    /// The block of the last query, with the index of the instruction that it has arrived at.
    paused: Option<(usize, BasicBlock<'s, 'a>)>,
    /// The first instructions of the blocks that have been run.
    started: HashSet<usize>,
    /// By the instruction's index, for the blocks that were asked about out of order.
    targets: HashMap<usize, Result<Target, Unknown>>,
}

impl<'s, 'a> FunctionState<'s, 'a> {
    pub fn new(function: Function<'s, 'a>) -> Self {
        Self {
            function,
            locals: Locals::default(),
            paused: None,
            started: HashSet::new(),
            targets: HashMap::new(),
        }
    }

    /// What the load or store with this index touches. None if it is another instruction.
    pub fn target(
        &mut self,
        file: &mut FileContext<'s, 'a>,
        index: usize,
    ) -> Option<Result<Target, Unknown>> {
        self.function.instructions[index].memory?;
        if let Some(target) = self.targets.get(&index) {
            return Some(target.clone());
        }
        let paused = self.paused.take();
        let resumes = |at: usize| paused.as_ref().is_some_and(|(reached, _)| *reached == at);
        let stops = |&at: &usize| resumes(at) || self.function.starts_block(file.symbolizer, at);
        let start = (0..=index).rev().find(stops).unwrap_or(0);
        let mut block = match paused {
            Some((reached, block)) if reached == start => block,
            _ if self.started.insert(start) => self.start_block(file, start),
            _ => {
                self.record_block(file, start);
                return self.targets.get(&index).cloned();
            }
        };
        for at in start..index {
            self.step(file, &mut block, at);
        }
        let target = self.target_in(file, &mut block, index);
        self.paused = Some((index, block));
        target
    }

    /// Answers for all of a block at once, so that it is not run a third time.
    fn record_block(&mut self, file: &mut FileContext<'s, 'a>, start: usize) {
        let mut block = self.start_block(file, start);
        for at in start.. {
            let target = self.target_in(file, &mut block, at);
            self.targets.extend(target.map(|target| (at, target)));
            let is_last = at + 1 == self.function.instructions.len();
            if is_last || self.function.starts_block(file.symbolizer, at + 1) {
                break;
            }
            self.step(file, &mut block, at);
        }
    }

    fn start_block(&mut self, file: &FileContext<'s, 'a>, start: usize) -> BasicBlock<'s, 'a> {
        let mut block = BasicBlock::new();
        let first = &self.function.instructions[start];
        block.arrive(file, &self.function, &mut self.locals, first);
        block
    }

    /// Goes from the instruction with this index to the next.
    fn step(&mut self, file: &mut FileContext<'s, 'a>, block: &mut BasicBlock<'s, 'a>, at: usize) {
        let instructions = &self.function.instructions;
        block.execute(file, &instructions[at]);
        block.arrive(
            file,
            &self.function,
            &mut self.locals,
            &instructions[at + 1],
        );
    }

    fn target_in(
        &self,
        file: &mut FileContext<'s, 'a>,
        block: &mut BasicBlock<'s, 'a>,
        at: usize,
    ) -> Option<Result<Target, Unknown>> {
        let memory = self.function.instructions[at].memory?;
        Some(block.object(file, &memory).map(|object| object.target()))
    }
}
