//! Where a function's instructions start, and which of them transfer control.
//!
//! An [`Outline`] is small enough to keep for all of a unit's functions. Making one also judges whether
//! the bytes are a function at all, and not data, zeros or a test's arbitrary filling.

pub mod hexagon;

use std::ops::Range;

use crate::aarch64;
use crate::image::Image;
use crate::machine::Machine;
use crate::step::{Control, Step};

const X86_LOCK: u8 = 0xf0;

/// An instruction set that has an [`Outline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// One whose instructions can also be decoded in full.
    Decoded(Machine),
    /// Hexagon, where a whole packet counts as one instruction.
    Hexagon,
}

impl InstructionSet {
    /// Whether every address that is a multiple of 4 starts an instruction.
    pub fn starts_at_every_word(self) -> bool {
        self == Self::Decoded(Machine::Aarch64)
    }
}

/// How an instruction leaves the straight line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// The instruction calls a function.
    Call,
    /// The instruction always jumps.
    Jump,
    /// The instruction may jump.
    Branch,
    /// It returns to the caller.
    Return,
    /// It raises an exception.
    Trap,
}

/// An instruction that transfers control.
#[derive(Clone, Copy, Debug)]
pub struct ControlTransfer {
    /// The instruction's address.
    pub address: u64,
    /// The address after it.
    pub end: u64,
    /// What it does.
    pub kind: TransferKind,
    /// Where it leads. None if a register or memory holds that.
    pub target: Option<u64>,
}

/// What an instruction is, as far as an outline cares.
#[derive(Clone, Copy)]
enum Shape {
    Plain,
    /// It may follow a function's last real instruction.
    Padding,
    Transfer(TransferKind, Option<u64>),
    /// A word that is no instruction, such as an entry of a jump table.
    Data,
    /// A word of zeros, which starts 64-bit PowerPC's traceback table and is no instruction on AArch64.
    EndOfCode,
}

/// Whether a step does nothing that a program can see: a `nop`, a landing pad, a barrier that stops
/// speculation, or PowerPC's reload of r2 after a call.
pub fn is_filler(machine: Machine, step: &Step, bytes: &[u8]) -> bool {
    let word = || {
        bytes
            .first_chunk()
            .map_or(0, |&word| u32::from_le_bytes(word))
    };
    step.is_padding
        || match machine {
            Machine::X86 => bytes.starts_with(&[0xf3, 0x0f, 0x1e, 0xfa]), // endbr64
            // `bti j`, `dsb sy`, `isb` and `sb`.
            Machine::Aarch64 => matches!(
                word(),
                0xd503_249f | 0xd503_3f9f | 0xd503_3fdf | 0xd503_30ff
            ),
            Machine::Power { .. } => step
                .transfer
                .is_some_and(|load| !load.is_store && load.registers[0] == Some(2)),
        }
}

/// None for a step that shows that the bytes are no function.
#[inline]
fn shape(machine: Machine, step: &Step, bytes: &[u8]) -> Option<Shape> {
    use TransferKind::*;
    Some(match step.control {
        // Two zeros are `add %al,(%rax)`, which no compiler writes.
        Control::Next if machine == Machine::X86 && bytes.starts_with(&[0, 0]) => return None,
        Control::Invalid if machine == Machine::X86 => return None,
        Control::Invalid | Control::Trap if bytes.starts_with(&[0; 4]) => Shape::EndOfCode,
        Control::Invalid => Shape::Data,
        Control::Next if is_filler(machine, step, bytes) => Shape::Padding,
        Control::Next | Control::SystemCall => Shape::Plain,
        Control::Branch(target) => Shape::Transfer(Branch, target),
        Control::Jump(target) => Shape::Transfer(Jump, target),
        Control::Call(target) => Shape::Transfer(Call, target),
        Control::Return => Shape::Transfer(Return, None),
        Control::Trap => Shape::Transfer(Trap, None),
    })
}

/// The instruction boundaries and transfers of one function.
#[derive(Debug)]
pub struct Outline {
    code: Range<u64>,
    /// A bit for each byte of `code`, which is set where an instruction starts.
    starts: Vec<u64>,
    transfers: Vec<ControlTransfer>,
    /// For each 64 bytes, a bit for each at which a transfer starts, and the number of earlier transfers.
    transfer_starts: Vec<(u64, usize)>,
    /// The addresses in `code` that its own jumps and branches lead to. Sorted.
    labels: Vec<u64>,
    last: ControlTransfer,
}

impl Outline {
    /// Outlines the function that has these `bytes` and these `steps`. None unless they look like a
    /// function: each instruction is valid, the last transfers control, and no jump leads into an
    /// instruction.
    pub fn of_steps(machine: Machine, bytes: &[u8], steps: &[Step]) -> Option<Self> {
        let start = steps.first()?.address;
        if machine != Machine::X86 && !start.is_multiple_of(4) {
            return None;
        }
        let mut steps = steps.iter();
        let outline = Self::scan(bytes, start, |rest, _| {
            let step = steps.next()?;
            Some((step.length.into(), shape(machine, step, rest)?))
        })?;
        // glibc jumps past a `lock` prefix while a process has one thread.
        outline.with_labels(|offset| machine == Machine::X86 && bytes[offset] == X86_LOCK)
    }

    /// Outlines the function whose `bytes` lie at `start` in an image, on the terms of [`Self::of_steps`].
    pub fn of_code(image: &Image<'_>, bytes: &[u8], start: u64) -> Option<Self> {
        if image.machine != Machine::Aarch64 {
            let mut steps = Vec::with_capacity(bytes.len() / 4);
            image.steps(start..start.checked_add(bytes.len() as u64)?, &mut steps);
            return Self::of_steps(image.machine, bytes, &steps);
        }
        // Four bits show that most instructions transfer no control, so only the others are decoded.
        let outline = Self::scan(bytes, start, |rest, address| {
            let word = *rest.first_chunk()?;
            if aarch64::step::is_plain(word) {
                return Some((4, Shape::Plain));
            }
            let mut steps = [aarch64::step::step(word, address)];
            image.relocations.apply_to_steps(&mut steps);
            Some((4, shape(Machine::Aarch64, &steps[0], rest)?))
        });
        outline
            .filter(|_| start.is_multiple_of(4))?
            .with_labels(|_| false)
    }

    /// Outlines the Hexagon function whose `bytes` lie at `address`, on the terms of [`Self::of_steps`].
    pub fn of_packets(bytes: &[u8], address: u64) -> Option<Self> {
        let outline =
            Self::scan(bytes, address, hexagon::step).filter(|_| address.is_multiple_of(4))?;
        outline.with_labels(|_| false)
    }

    /// Checks that each label starts an instruction, or follows a first byte that `may_skip` accepts
    /// by its offset. Such a label then counts as a start.
    fn with_labels(mut self, may_skip: impl Fn(usize) -> bool) -> Option<Self> {
        for &label in &self.labels {
            let offset = (label - self.code.start) as usize;
            if !(self.is_start(label) || (self.is_start(label - 1) && may_skip(offset - 1))) {
                return None;
            }
            self.starts[offset / 64] |= 1 << (offset % 64);
        }
        Some(self)
    }

    /// `step` gives the length and the shape of the instruction at the start of some bytes.
    #[inline]
    fn scan(
        bytes: &[u8],
        start: u64,
        mut step: impl FnMut(&[u8], u64) -> Option<(usize, Shape)>,
    ) -> Option<Self> {
        start.checked_add(bytes.len() as u64)?;
        let mut starts = vec![0_u64; bytes.len().div_ceil(64)];
        let mut transfers = Vec::with_capacity(bytes.len() / 16);
        let (mut offset, mut ends_in_transfer) = (0, false);
        while offset < bytes.len() {
            let address = start + offset as u64;
            let (length, shape) = step(&bytes[offset..], address)?;
            match shape {
                Shape::EndOfCode => break,
                Shape::Data if !ends_in_transfer => return None,
                Shape::Data | Shape::Padding => {}
                Shape::Plain => ends_in_transfer = false,
                Shape::Transfer(kind, target) => {
                    ends_in_transfer = true;
                    let end = address + length as u64;
                    transfers.push(ControlTransfer {
                        address,
                        end,
                        kind,
                        target,
                    });
                }
            }
            starts[offset / 64] |= 1 << (offset % 64);
            offset += length;
        }
        let last = *transfers.last().filter(|_| ends_in_transfer)?;
        let code = start..start + offset as u64;
        let jumps = transfers
            .iter()
            .filter(|transfer| transfer.kind != TransferKind::Call);
        let targets = jumps.filter_map(|jump| jump.target);
        let mut labels: Vec<u64> = targets.filter(|target| code.contains(target)).collect();
        labels.sort_unstable();
        let mut transfer_starts = vec![(0_u64, 0); starts.len()];
        for transfer in &transfers {
            let offset = (transfer.address - start) as usize;
            let (bits, count) = &mut transfer_starts[offset / 64];
            (*bits, *count) = (*bits | 1 << (offset % 64), *count + 1);
        }
        let mut total = 0;
        for (_, count) in &mut transfer_starts {
            total += std::mem::replace(count, total);
        }
        Some(Self {
            code,
            starts,
            transfers,
            transfer_starts,
            labels,
            last,
        })
    }

    /// The addresses of the instructions. Data after the last is left out.
    pub fn code(&self) -> Range<u64> {
        self.code.clone()
    }

    /// The instructions that transfer control, in the order of their addresses.
    pub fn transfers(&self) -> &[ControlTransfer] {
        &self.transfers
    }

    /// The function's last instruction before any padding.
    pub fn last(&self) -> ControlTransfer {
        self.last
    }

    /// The transfers that start in a range.
    #[inline]
    pub fn transfers_in(&self, range: Range<u64>) -> &[ControlTransfer] {
        let end = self.count_before(range.end);
        &self.transfers[self.count_before(range.start).min(end)..end]
    }

    /// The last transfer that starts before an address.
    pub fn transfer_before(&self, address: u64) -> Option<&ControlTransfer> {
        self.transfers[..self.count_before(address)].last()
    }

    /// How many transfers start before an address.
    #[inline]
    fn count_before(&self, address: u64) -> usize {
        let offset = address.clamp(self.code.start, self.code.end) - self.code.start;
        match self.transfer_starts.get((offset / 64) as usize) {
            Some(&(bits, earlier)) => {
                earlier + (bits & !(!0 << (offset % 64))).count_ones() as usize
            }
            None => self.transfers.len(),
        }
    }

    /// Whether an instruction starts at this address.
    #[inline]
    pub fn is_start(&self, address: u64) -> bool {
        let offset = address.wrapping_sub(self.code.start) as usize;
        self.code.contains(&address) && self.starts[offset / 64] >> (offset % 64) & 1 == 1
    }

    /// The bytes of the instruction that holds an address.
    pub fn instruction_at(&self, address: u64) -> Option<Range<u64>> {
        if !self.code.contains(&address) {
            return None;
        }
        let start = (self.code.start..=address).rfind(|&at| self.is_start(at))?;
        let end = (address + 1..self.code.end).find(|&at| self.is_start(at));
        Some(start..end.unwrap_or(self.code.end))
    }

    /// Whether one of the function's own jumps or branches leads to an address in this range.
    pub fn has_label_in(&self, range: Range<u64>) -> bool {
        let next = self
            .labels
            .get(self.labels.partition_point(|&label| label < range.start));
        next.is_some_and(|label| range.contains(label))
    }

    /// Whether execution falls to an address from the function's start or from a label. Other bytes
    /// are data, or are reached only through a table.
    pub fn is_reached(&self, address: u64) -> bool {
        let earlier = &self.transfers[..self
            .transfers
            .partition_point(|transfer| transfer.end <= address)];
        let stop = earlier
            .iter()
            .rfind(|transfer| !matches!(transfer.kind, TransferKind::Call | TransferKind::Branch));
        stop.is_none_or(|stop| self.has_label_in(stop.end..address + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn x86(bytes: &[u8]) -> Option<Outline> {
        outline(Machine::X86, bytes)
    }

    fn outline(machine: Machine, bytes: &[u8]) -> Option<Outline> {
        let mut steps = Vec::new();
        machine.steps(bytes, 0x1000, &mut steps);
        Outline::of_steps(machine, bytes, &steps)
    }

    #[test]
    fn an_address_leads_to_the_instruction_around_it() {
        // push %rbp; call .+5; pop %rbp; ret; nop
        let outline = x86(&[0x55, 0xe8, 0, 0, 0, 0, 0x5d, 0xc3, 0x90]).unwrap();
        assert_eq!(outline.instruction_at(0x1003), Some(0x1001..0x1006));
        assert_eq!(
            outline.transfer_before(0x1006).unwrap().kind,
            TransferKind::Call
        );
        assert!(outline.is_reached(0x1007) && !outline.is_reached(0x1008));
    }

    #[test]
    fn zeros_and_data_are_no_function() {
        assert!(x86(&[0, 0, 0xc3]).is_none());
        assert!(x86(&[0x48, 0x89, 0xe5]).is_none());
        // A jump over one byte of data, which would swallow the instructions after it.
        assert!(x86(&[0xeb, 1, 0xb8, 0x90, 0x90, 0x90, 0x90, 0xc3]).is_none());
        assert!(outline(Machine::Aarch64, &[0; 16]).is_none());
        assert!(Outline::of_packets(&[0; 16], 0x1000).is_none());
    }

    #[test]
    fn a_jump_may_skip_a_lock_prefix() {
        // je .+3; lock decl (%rdi); ret
        assert!(
            x86(&[0x74, 1, 0xf0, 0xff, 0x0f, 0xc3])
                .unwrap()
                .is_start(0x1003)
        );
    }
}
