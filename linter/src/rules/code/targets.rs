//! The function that a direct call leads to, through any stub of the linker's.

use std::iter::successors;

use opdwarf_dwarf::container::{RelocationSymbol, Symbol};
use opdwarf_machine::{Base, Flow, Source};

use super::program_code::ProgramCode;

/// How many instructions a linker's stub may have.
const MAX_STUB_LENGTH: usize = 8;

/// Parts of the names that linkers give their stubs.
const STUB_NAMES: [&str; 6] = [
    "_veneer",
    "Thunk_",
    ".plt_",
    "__plt_",
    "long_branch",
    "plt_call",
];

/// Where a direct call or jump leads.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// To code in the file.
    Local(u64),
    /// To another file, or through a linker's stub to the function of this name or address.
    Linked(Option<&'a str>, Option<u64>),
}

impl<'a> Target<'a> {
    /// The function's address, if the file defines it.
    pub fn address(self) -> Option<u64> {
        match self {
            Self::Local(address) => Some(address),
            Self::Linked(_, address) => address,
        }
    }

    /// The symbols that name the function.
    pub fn names<'f>(
        self,
        code: ProgramCode<'f, 'a>,
    ) -> impl Iterator<Item = &'a str> + Clone + use<'f, 'a> {
        let imported = match self {
            Self::Linked(name, _) => name,
            Self::Local(_) => None,
        };
        let symbols = self
            .address()
            .map_or(&[][..], |address| code.entered_at(address));
        symbols
            .iter()
            .map(|symbol: &Symbol<'a>| symbol.name)
            .chain(imported)
    }

    /// Whether one of its names has one of these starts.
    pub fn has_name(self, code: ProgramCode<'_, 'a>, starts: &[&str]) -> bool {
        self.names(code)
            .any(|name| starts.iter().any(|start| name.starts_with(start)))
    }
}

fn is_stub_name(name: &str) -> bool {
    // One pass for the first 4 bytes of all the parts rules out nearly every name.
    let starts_part = |bytes: &[u8]| {
        STUB_NAMES
            .iter()
            .any(|part| part.as_bytes()[..4] == bytes[..4])
    };
    name.as_bytes().windows(4).any(starts_part) && STUB_NAMES.iter().any(|part| name.contains(part))
}

/// Sees through the stub, if there is one at the address that a call leads to.
pub fn resolve<'a>(code: ProgramCode<'_, 'a>, address: u64) -> Target<'a> {
    let Some(image) = code.image else {
        return Target::Local(address);
    };
    if let Some(name) = image.undefined(address) {
        return Target::Linked(Some(name), None);
    }
    let symbols = code.entered_at(address);
    if !symbols.is_empty() && !symbols.iter().any(|symbol| is_stub_name(symbol.name)) {
        return Target::Local(address);
    }
    let (mut page, mut slot) = (None, None);
    let run = successors(image.decode(address), |before| image.decode(before.end()));
    for instruction in run.take(MAX_STUB_LENGTH) {
        if let Some(memory) = instruction.memory {
            slot = match memory.address.base {
                Base::File => Some(memory.address.offset as u64),
                _ => page.map(|page: u64| page.wrapping_add_signed(memory.address.offset)),
            };
        } else if let Some((_, Source::Sum(sum))) = instruction.assigned.filter(|_| page.is_none())
        {
            page = (sum.base == Base::File).then_some(sum.offset as u64);
        }
        match instruction.flow {
            Flow::Next => {}
            Flow::Jump(None) => {
                return match slot.and_then(|slot| code.file.linked_symbol(slot)) {
                    Some(RelocationSymbol::External { name, .. }) => {
                        Target::Linked(Some(name), None)
                    }
                    Some(RelocationSymbol::Defined { address, .. }) => {
                        Target::Linked(None, Some(address))
                    }
                    _ => Target::Linked(None, None),
                };
            }
            Flow::Jump(Some(target)) if !symbols.is_empty() => return Target::Local(target),
            _ => break,
        }
    }
    Target::Local(address)
}
