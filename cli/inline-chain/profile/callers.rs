//! Tells whether a frame of a call graph is a return address, or an instruction that was interrupted.

use std::collections::HashMap;

use opdwarf_reader::Image;

use super::loaded::Spot;
use super::placement::{Placement, Position};
use super::samples::Samples;
use crate::oops::labels::{self, Kind};

/// What a sampled address is the address of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The sampled instruction.
    Sample,
    /// A caller's own instruction: one that was interrupted, or the call itself.
    Instruction,
    Return,
    /// Either of the last two.
    Unknown,
}

impl Role {
    /// How many bytes before the address its instruction may lie, the likeliest first.
    pub fn distances(self, image: &Image<'_>) -> Vec<u8> {
        match self {
            Self::Sample | Self::Instruction => vec![0],
            Self::Return => image.call_distances.to_vec(),
            Self::Unknown => [image.call_distances, &[0]].concat(),
        }
    }
}

pub struct Callers<'c, 'a> {
    image: &'c Image<'a>,
    samples: &'c Samples,
    placement: &'c Placement,
    /// The callers are the calls themselves, as with `perf record --call-graph lbr`.
    has_branch_sources: bool,
    /// By caller and callee.
    roles: HashMap<(usize, usize), Role>,
}

/// The C library's and the kernel's code to which a signal's handler returns.
fn is_signal_return(symbol: &str) -> bool {
    symbol.starts_with("__restore") || symbol.ends_with("sigreturn") || symbol.contains("sigtramp")
}

impl<'c, 'a> Callers<'c, 'a> {
    pub fn new(image: &'c Image<'a>, samples: &'c Samples, placement: &'c Placement) -> Self {
        let mut callers = Self {
            image,
            samples,
            placement,
            has_branch_sources: false,
            roles: HashMap::new(),
        };
        let mut is_caller = vec![false; samples.spots.len()];
        for stack in samples.stacks.keys() {
            for &spot in &stack.spots[1..] {
                is_caller[spot] = true;
            }
        }
        let spots =
            (0..is_caller.len()).filter(|&spot| is_caller[spot] && !callers.is_in_kernel(spot));
        let addresses: Vec<u64> = spots
            .filter_map(|spot| callers.address(spot))
            .take(100)
            .collect();
        let calls = addresses
            .iter()
            .filter(|&&address| image.starts_call(address));
        callers.has_branch_sources = calls.count() * 2 > addresses.len().max(2);
        callers
    }

    /// The role of a frame, given the one inside it. Both are indexes of spots.
    pub fn role(&mut self, caller: usize, callee: usize) -> Role {
        let Some(address) = self.address(caller) else {
            return Role::Return;
        };
        if let Some(&role) = self.roles.get(&(caller, callee)) {
            return role;
        }
        let role = self.decide(caller, callee, address);
        self.roles.insert((caller, callee), role);
        role
    }

    fn decide(&self, caller: usize, callee: usize, address: u64) -> Role {
        let inner = self.symbol(callee).unwrap_or("");
        let symbols = self.image.symbolizer.units().symbols();
        let mut starting_here = symbols.within(address..=address).iter();
        if starting_here
            .any(|symbol| is_signal_return(symbol.name) || labels::is_uncalled(symbol.name))
        {
            return Role::Instruction;
        }
        match (self.is_in_kernel(caller), self.is_in_kernel(callee)) {
            (true, _) => match labels::kind_after(inner) {
                Some(Kind::Exact) => Role::Instruction,
                Some(_) if !labels::is_new_entry(self.symbol(caller).unwrap_or("")) => {
                    Role::Unknown
                }
                _ => Role::Return,
            },
            // The program either made a system call, or was interrupted.
            (false, true) if inner.contains("SYSCALL") || inner.contains("system_call") => {
                Role::Return
            }
            (false, true)
                if !inner.starts_with("asm_") && self.image.follows_system_call(address) =>
            {
                Role::Unknown
            }
            (false, true) => Role::Instruction,
            // Only some unwinders find the instruction that a signal interrupted.
            (false, false) if is_signal_return(inner) => Role::Unknown,
            (false, false) if self.has_branch_sources => Role::Instruction,
            (false, false) => Role::Return,
        }
    }

    fn address(&self, spot: usize) -> Option<u64> {
        match self.placement.positions.get(&spot)? {
            Position::Inside { address, .. } => Some(*address),
            _ => None,
        }
    }

    fn is_in_kernel(&self, spot: usize) -> bool {
        match &self.samples.spots[spot].0 {
            Spot::Elsewhere { is_in_kernel, .. } => *is_in_kernel,
            Spot::Sampled(sampled) => sampled.is_in_kernel,
            _ => false,
        }
    }

    /// perf's name for a frame, or else our file's.
    fn symbol(&self, spot: usize) -> Option<&'c str> {
        let own = || {
            Some(
                self.image
                    .symbolizer
                    .units()
                    .symbols()
                    .at(self.address(spot)?)?
                    .name,
            )
        };
        match &self.samples.spots[spot].0 {
            Spot::Elsewhere { symbol, .. } => symbol.as_deref(),
            Spot::Sampled(sampled) => sampled.symbol.as_deref().or_else(own),
            _ => None,
        }
    }
}
