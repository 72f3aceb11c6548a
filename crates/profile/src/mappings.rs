//! The code that perf's mmap events put at each address.

use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Mapping {
    pub end: u64,
    /// What to subtract from an address, to get an offset in the file or the kernel's own address.
    pub bias: u64,
    pub path: Rc<str>,
    pub process: Option<u32>,
    /// The mapped file has the profiled file's name, and no other build id.
    pub is_profiled_file: bool,
    /// The mapped file has the profiled file's build id.
    pub is_same_build: bool,
    /// Another process has other code at some of these addresses, and one of the two is the
    /// profiled file.
    pub is_contested: bool,
}

/// Mappings that do not overlap, by their start addresses.
#[derive(Default)]
pub struct Mappings(BTreeMap<u64, Mapping>);

impl Mappings {
    /// A later mapping takes the place of those that it overlaps.
    pub fn insert(&mut self, start: u64, mut new: Mapping) {
        self.split_at(start);
        self.split_at(new.end);
        while let Some((&old_start, old)) = self.0.range(start..new.end).next() {
            let differs = old.is_profiled_file != new.is_profiled_file
                || (new.is_profiled_file && old.bias != new.bias);
            new.is_contested |= old.is_contested || (differs && old.process != new.process);
            self.0.remove(&old_start);
        }
        self.0.insert(start, new);
    }

    fn split_at(&mut self, address: u64) {
        if let Some((_, mapping)) = self.0.range_mut(..address).next_back()
            && mapping.end > address
        {
            let rest = mapping.clone();
            mapping.end = address;
            self.0.insert(address, rest);
        }
    }

    pub fn at(&self, address: u64) -> Option<&Mapping> {
        let (_, mapping) = self.0.range(..=address).next_back()?;
        (address < mapping.end).then_some(mapping)
    }
}
