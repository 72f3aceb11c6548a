//! Tells whether a frame of a call graph is a return address, or an instruction that was interrupted.

use std::collections::HashMap;

use opdwarf_oops::{AddressKind, entry_points};
use opdwarf_reader::Image;

use crate::location::SampleLocation;
use crate::placement::{FilePosition, Placement};
use crate::samples::Samples;

/// Whether a sampled address is that of an instruction or a return address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressRole {
    /// The sampled instruction.
    Sample,
    /// A caller's own instruction: one that was interrupted, or the call itself.
    Instruction,
    /// The instruction after a call.
    Return,
    /// Either `Instruction` or `Return`.
    Unknown,
}

impl AddressRole {
    /// How many bytes before the address its instruction may lie, the likeliest first.
    pub fn distances(self, image: &Image<'_>) -> Vec<u8> {
        match self {
            Self::Sample | Self::Instruction => vec![0],
            Self::Return => image.call_distances.to_vec(),
            Self::Unknown => [image.call_distances, &[0]].concat(),
        }
    }
}

/// Decides the role of each caller in the call graphs.
pub struct Callers<'c, 'a> {
    image: &'c Image<'a>,
    samples: &'c Samples,
    placement: &'c Placement,
    /// The callers are the calls themselves, as with `perf record --call-graph lbr`.
    has_branch_sources: bool,
    /// The roles that were already decided, by caller and callee.
    roles: HashMap<(usize, usize), AddressRole>,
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
        let mut is_caller = vec![false; samples.locations.len()];
        for stack in samples.stacks.keys() {
            for &location in &stack.locations[1..] {
                is_caller[location] = true;
            }
        }
        let locations = (0..is_caller.len())
            .filter(|&location| is_caller[location] && !callers.is_in_kernel(location));
        let addresses: Vec<u64> = locations
            .filter_map(|location| callers.address(location))
            .take(100)
            .collect();
        let calls = addresses
            .iter()
            .filter(|&&address| image.starts_call(address));
        callers.has_branch_sources = calls.count() * 2 > addresses.len().max(2);
        callers
    }

    /// The role of a caller, given the frame inside it. Both are indexes of `Samples::locations`.
    pub fn role(&mut self, caller: usize, callee: usize) -> AddressRole {
        let Some(address) = self.address(caller) else {
            return AddressRole::Return;
        };
        if let Some(&role) = self.roles.get(&(caller, callee)) {
            return role;
        }
        let role = self.decide(caller, callee, address);
        self.roles.insert((caller, callee), role);
        role
    }

    fn decide(&self, caller: usize, callee: usize, address: u64) -> AddressRole {
        let inner = self.symbol(callee).unwrap_or("");
        let symbols = self.image.symbolizer.units().symbols();
        let mut starting_here = symbols.within(address..=address).iter();
        if starting_here
            .any(|symbol| is_signal_return(symbol.name) || entry_points::is_uncalled(symbol.name))
        {
            return AddressRole::Instruction;
        }
        match (self.is_in_kernel(caller), self.is_in_kernel(callee)) {
            (true, _) => match entry_points::kind_after(inner) {
                Some(AddressKind::Exact) => AddressRole::Instruction,
                Some(_) if !entry_points::is_new_entry(self.symbol(caller).unwrap_or("")) => {
                    AddressRole::Unknown
                }
                _ => AddressRole::Return,
            },
            // The program either made a system call, or was interrupted.
            (false, true) if inner.contains("SYSCALL") || inner.contains("system_call") => {
                AddressRole::Return
            }
            (false, true)
                if !inner.starts_with("asm_") && self.image.follows_system_call(address) =>
            {
                AddressRole::Unknown
            }
            (false, true) => AddressRole::Instruction,
            // Only some unwinders find the instruction that a signal interrupted.
            (false, false) if is_signal_return(inner) => AddressRole::Unknown,
            (false, false) if self.has_branch_sources => AddressRole::Instruction,
            (false, false) => AddressRole::Return,
        }
    }

    fn address(&self, location: usize) -> Option<u64> {
        match self.placement.positions.get(&location)? {
            FilePosition::Inside { address, .. } => Some(*address),
            _ => None,
        }
    }

    fn is_in_kernel(&self, location: usize) -> bool {
        match &self.samples.locations[location].0 {
            SampleLocation::Elsewhere { is_in_kernel, .. } => *is_in_kernel,
            SampleLocation::Sampled(sampled) => sampled.is_in_kernel,
            _ => false,
        }
    }

    /// perf's name for a frame, or else the profiled file's.
    fn symbol(&self, location: usize) -> Option<&'c str> {
        let own = || {
            Some(
                self.image
                    .symbolizer
                    .units()
                    .symbols()
                    .at(self.address(location)?)?
                    .name,
            )
        };
        match &self.samples.locations[location].0 {
            SampleLocation::Elsewhere { symbol, .. } => symbol.as_deref(),
            SampleLocation::Sampled(sampled) => sampled.symbol.as_deref().or_else(own),
            _ => None,
        }
    }
}
