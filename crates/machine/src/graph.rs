//! A function's instructions in basic blocks.

use std::ops::Range;

use crate::image::Image;
use crate::step::{Control, Step};

/// Instructions that run one after another. A call ends a block, since it may not return.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its indexes in [`Graph::steps`]. There is at least one.
    pub steps: Range<usize>,
    /// The block that follows it, unless it ends with a jump, a return or a trap.
    pub next: Option<usize>,
    /// The block that its branch or jump goes to. None if that is outside the graph, inside an
    /// instruction or not known.
    pub target: Option<usize>,
    is_target: bool,
}

impl Block {
    /// The blocks that can run next.
    pub fn successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.next.into_iter().chain(self.target)
    }
}

/// A control flow graph. It can be filled again, which saves allocations.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Every instruction, as decoded one after another from the start of each range. They are in the
    /// order of their addresses.
    pub steps: Vec<Step>,
    /// The blocks, in the same order.
    pub blocks: Vec<Block>,
    /// Whether a jump has no known target. It may be a tail call, or go to any block through a table.
    pub has_indirect_jump: bool,
    /// The block of each step.
    block_of: Vec<u32>,
    /// Each step that jumps to another, with that other.
    jumps: Vec<(usize, usize)>,
}

impl Graph {
    /// The graph of the code in these ranges, which are sorted and do not overlap.
    pub fn new(image: &Image<'_>, ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        let mut graph = Self::default();
        graph.fill(image, ranges);
        graph
    }

    /// Replaces the graph with that of other ranges.
    pub fn fill(&mut self, image: &Image<'_>, ranges: impl IntoIterator<Item = Range<u64>>) {
        self.steps.clear();
        for range in ranges {
            image.steps(range, &mut self.steps);
        }
        self.mark_block_starts();
        self.blocks.clear();
        for (index, mark) in self.block_of.iter_mut().enumerate() {
            match self.blocks.last_mut() {
                Some(block) if *mark == 0 => block.steps.end += 1,
                _ => self.blocks.push(Block {
                    steps: index..index + 1,
                    next: None,
                    target: None,
                    is_target: false,
                }),
            }
            *mark = self.blocks.len() as u32 - 1;
        }
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let last = &self.steps[block.steps.end - 1];
            let goes_on = matches!(
                last.control,
                Control::Next | Control::Branch(_) | Control::Call(_) | Control::SystemCall
            );
            let following = self.steps.get(block.steps.end);
            let is_adjacent = following.is_some_and(|step| step.address == last.end());
            block.next = (goes_on && is_adjacent).then_some(index + 1);
        }
        for &(from, to) in &self.jumps {
            self.blocks[self.block_of[from] as usize].target = Some(self.block_of[to] as usize);
            self.blocks[self.block_of[to] as usize].is_target = true;
        }
    }

    /// Sets `block_of` to 1 where a block starts and to 0 elsewhere, and lists the jumps.
    fn mark_block_starts(&mut self) {
        self.block_of.clear();
        self.block_of.resize(self.steps.len(), 0);
        self.jumps.clear();
        self.has_indirect_jump = false;
        let mut expected = None;
        for (index, step) in self.steps.iter().enumerate() {
            if expected != Some(step.address) {
                self.block_of[index] = 1;
            }
            expected = (step.control == Control::Next).then(|| step.end());
            if let Control::Branch(target) | Control::Jump(target) = step.control {
                self.has_indirect_jump |= target.is_none();
                if let Some(to) = target.and_then(|target| self.step_at(target)) {
                    self.block_of[to] = 1;
                    self.jumps.push((index, to));
                }
            }
        }
    }

    /// The index of the step that starts at this address.
    #[inline]
    pub fn step_at(&self, address: u64) -> Option<usize> {
        // Where every instruction has 4 bytes, no search is needed.
        let guess = (address.checked_sub(self.steps.first()?.address)? / 4) as usize;
        if self
            .steps
            .get(guess)
            .is_some_and(|step| step.address == address)
        {
            return Some(guess);
        }
        self.steps
            .binary_search_by_key(&address, |step| step.address)
            .ok()
    }

    /// Whether a branch or jump goes to the block with this index.
    pub fn is_jump_target(&self, block: usize) -> bool {
        self.blocks[block].is_target
    }

    /// The index of the step that has a byte at this address.
    pub fn step_around(&self, address: u64) -> Option<usize> {
        let index = self.steps.partition_point(|step| step.end() <= address);
        (self.steps.get(index)?.address <= address).then_some(index)
    }

    /// The index of the block that holds the step with this index.
    #[inline]
    pub fn block_of(&self, step: usize) -> usize {
        self.block_of[step] as usize
    }
}
