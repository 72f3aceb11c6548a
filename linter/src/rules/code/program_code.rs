//! The file's code as the rules on a unit see it, on the decoded machines and on Hexagon.

use std::ops::Range;

use opdwarf_dwarf::container::{Architecture, Symbol, Symbols};
use opdwarf_machine::outline::hexagon::Packet;
use opdwarf_machine::outline::{self, ControlTransfer, InstructionSet, Outline, TransferKind};
use opdwarf_machine::{Control, Image, Machine, Step};
use opdwarf_variables::registers::register_name_in;

use crate::code::Code;
use crate::context::Context;
use crate::finding::Finding;

/// The most bytes by which a 64-bit PowerPC function's local entry follows its symbol (ELFv2 §3.4.1).
const MAX_LOCAL_ENTRY_OFFSET: u64 = 64;

/// Code whose bytes are at hand, and whose instructions can be told apart.
#[derive(Clone, Copy)]
pub struct ProgramCode<'f, 'a> {
    pub file: &'f Code<'f, 'a>,
    pub set: InstructionSet,
    /// None on Hexagon.
    pub image: Option<&'f Image<'a>>,
}

impl<'f, 'a> ProgramCode<'f, 'a> {
    /// None too where the unit's DIEs may have been misread, since their addresses then mean nothing.
    pub fn of(context: &Context<'f, 'a>) -> Option<Self> {
        let file = context.file.code.filter(|_| context.tree.is_whole())?;
        if context.units.architecture() == Architecture::Hexagon {
            return Some(Self {
                file,
                set: InstructionSet::Hexagon,
                image: None,
            });
        }
        let image = file.image().ok()?;
        Some(Self {
            file,
            set: InstructionSet::Decoded(image.machine),
            image: Some(image),
        })
    }

    /// None on Hexagon.
    pub fn machine(self) -> Option<Machine> {
        Some(self.image?.machine)
    }

    pub fn is_kernel(self) -> bool {
        self.image.is_some_and(|image| image.is_kernel)
    }

    pub fn symbols(self) -> &'f Symbols<'a> {
        self.file.symbols()
    }

    /// The code from an address to the end of its section.
    pub fn bytes(self, address: u64) -> &'a [u8] {
        match self.file.program().section_and_bytes_at(address) {
            Some((section, bytes)) if section.is_code => bytes,
            _ => &[],
        }
    }

    /// The steps of the whole instructions in a range.
    pub fn steps(self, range: Range<u64>) -> Vec<Step> {
        let mut steps = Vec::new();
        if let Some(image) = self.image {
            image.steps(range, &mut steps);
        }
        steps
    }

    /// The outline of the function at these addresses, if its bytes look like a function.
    pub fn outline(self, extent: Range<u64>) -> Option<Outline> {
        let size = usize::try_from(extent.end - extent.start).ok()?;
        let bytes = self.bytes(extent.start).get(..size)?;
        match self.image {
            Some(image) => Outline::of_code(image, bytes, extent.start),
            None => Outline::of_packets(bytes, extent.start),
        }
    }

    /// Whether a range holds whole instructions that are all traps or [fillers](outline::is_filler).
    pub fn is_filler(self, range: Range<u64>) -> bool {
        let (steps, Some(machine)) = (self.steps(range.clone()), self.machine()) else {
            return false;
        };
        let is_filler = |step: &Step| {
            step.control == Control::Trap
                || outline::is_filler(machine, step, self.bytes(step.address))
        };
        steps.last().is_some_and(|last| last.end() == range.end) && steps.iter().all(is_filler)
    }

    /// Where calls from the same file enter the function that starts at an address.
    pub fn local_entry(self, start: u64) -> u64 {
        match self.machine() {
            Some(Machine::Power { .. }) => self.file.program().local_entry(start),
            _ => start,
        }
    }

    /// The symbols of the function that a call of this address enters.
    pub fn entered_at(self, address: u64) -> &'f [Symbol<'a>] {
        let symbols = self.symbols();
        let own = symbols.within(address..=address);
        if !own.is_empty() || !matches!(self.machine(), Some(Machine::Power { .. })) {
            return own;
        }
        match symbols
            .within(address.saturating_sub(MAX_LOCAL_ENTRY_OFFSET)..=address)
            .last()
        {
            Some(symbol) if self.local_entry(symbol.address) == address => {
                symbols.within(symbol.address..=symbol.address)
            }
            _ => &[],
        }
    }

    pub fn register_name(self, register: u16) -> String {
        register_name_in(self.file.units, register)
    }

    /// An address and the instruction that it splits, as words for a message.
    pub fn inside(self, address: u64, instruction: &Range<u64>) -> String {
        let noun = if self.set == InstructionSet::Hexagon {
            "packet"
        } else {
            "instruction"
        };
        let layout = self.file.layout();
        let start = layout.display(instruction.start);
        format!(
            "{}, inside the {noun} at {start}{}",
            layout.display(address),
            self.by_symbol(instruction.start)
        )
    }

    /// A call as words for a message, such as "the call of `f` at 0x1011 (main+0x1)".
    pub fn describe_call(self, call: &ControlTransfer) -> String {
        let kind = if call.kind == TransferKind::Call {
            "call"
        } else {
            "tail call"
        };
        let name = call
            .target
            .and_then(|target| super::targets::resolve(self, target).names(self).last());
        let callee = name.map(|name| format!(" of `{name}`")).unwrap_or_default();
        let address = self.file.layout().display(call.address);
        format!(
            "the {kind}{callee} at {address}{}",
            self.by_symbol(call.address)
        )
    }

    fn by_symbol(self, address: u64) -> String {
        let place = self.symbols().at(address).map(|_| self.file.place(address));
        place.map(|place| format!(" ({place})")).unwrap_or_default()
    }

    /// Adds the instruction at an address to a finding's excerpt. A packet is shown as its words.
    pub fn show(self, finding: &mut Finding, address: u64, label: Option<&str>) {
        let text = match Packet::read(self.bytes(address)) {
            Some(packet) if self.set == InstructionSet::Hexagon => {
                let words: Vec<_> = packet.words().map(|word| format!("{word:08x}")).collect();
                format!("{{ {} }}", words.join(" "))
            }
            _ => self.file.text(address),
        };
        let layout = self.file.layout();
        let section = layout.code_at(address).filter(|_| layout.is_relocatable);
        finding.show(
            (address - section.map_or(0, |section| section.address)) as usize,
            text,
            label,
        );
    }
}
