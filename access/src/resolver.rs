//! Answers for an address: finds its function and block, and runs the block up to it.

use std::fmt::Write;

use opdwarf_reader::{Address, Symbolizer};
use opdwarf_variables::internal::{Cfi, Definitions, register_name};

use crate::answer::{Access, Cause, Error, Unknown};
use crate::block::{Block, File};
use crate::decode::{Base, Memory, Segment};
use crate::function::{Function, extent};
use crate::globals::Globals;
use crate::image::Image;
use crate::locals::Locals;

/// Finds what the loads and stores of one file touch. It is fastest when asked in the order of addresses.
pub struct Resolver<'s, 'a> {
    file: File<'s, 'a>,
    last: Option<Visit<'s, 'a>>,
}

/// The function that was last asked about.
struct Visit<'s, 'a> {
    function: Function,
    locals: Locals<'s, 'a>,
    /// With the index of the instruction that it has arrived at.
    block: Option<(usize, Block<'s, 'a>)>,
}

impl std::fmt::Debug for Resolver<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}

impl<'s, 'a> Resolver<'s, 'a> {
    /// Finds the file's code, and reads its relocations.
    pub fn new(symbolizer: &'s Symbolizer<'a>) -> Result<Self, Error> {
        let units = symbolizer.units();
        let file = File {
            symbolizer,
            image: Image::new(units)?,
            cfi: Cfi::new(units),
            definitions: Definitions::new(units),
            globals: Globals::new(units),
        };
        Ok(Self { file, last: None })
    }

    /// The load or store that starts at this address, or why there is none.
    pub fn access(&mut self, address: &Address<'a>) -> Result<Access<'a>, Unknown> {
        let layout = self.file.symbolizer.units().layout();
        let (pc, visit) = visit(&self.file, &mut self.last, address)?;
        let index = visit.function.index_of(pc).map_err(|around| {
            let message = match around {
                Some(it) => format!(
                    "the address is inside the instruction at {}",
                    layout.display(it.address)
                ),
                None => "the code ends before this instruction does".to_owned(),
            };
            Unknown::new(Cause::NoInstruction, message)
        })?;
        visit.access(&mut self.file, index)
    }

    /// Every load and store of the function that holds this address, in the order of addresses.
    pub fn accesses_in_function(
        &mut self,
        address: &Address<'a>,
    ) -> Result<Vec<Access<'a>>, Unknown> {
        let (_, visit) = visit(&self.file, &mut self.last, address)?;
        let indexes = 0..visit.function.instructions.len();
        Ok(indexes
            .filter_map(|index| visit.access(&mut self.file, index).ok())
            .collect())
    }
}

fn visit<'v, 's, 'a>(
    file: &File<'s, 'a>,
    last: &'v mut Option<Visit<'s, 'a>>,
    address: &Address<'a>,
) -> Result<(u64, &'v mut Visit<'s, 'a>), Unknown> {
    let is_code = |&pc: &u64| file.image.section_at(pc).is_some_and(|it| it.is_code);
    let pc = address.placed().filter(is_code);
    let pc = pc.ok_or_else(|| {
        Unknown::new(
            Cause::NoInstruction,
            "the address is not in the file's code",
        )
    })?;
    let ranges = extent(file.symbolizer, pc);
    let visit = match last.take().filter(|it| it.function.ranges == ranges) {
        Some(visit) => visit,
        None => Visit {
            function: Function::new(file.symbolizer, &file.image, &file.cfi, ranges)?,
            locals: Locals::default(),
            block: None,
        },
    };
    Ok((pc, last.insert(visit)))
}

impl<'s, 'a> Visit<'s, 'a> {
    fn access(&mut self, file: &mut File<'s, 'a>, index: usize) -> Result<Access<'a>, Unknown> {
        let instruction = self.function.instructions[index];
        let memory = instruction
            .memory
            .ok_or_else(|| match instruction.is_known {
                true => Unknown::new(Cause::NoAccess, "the instruction is no load or store"),
                false => Unknown::new(
                    Cause::NoInstruction,
                    "the decoder does not know this instruction",
                ),
            })?;
        let object = self.run_to(file, index).object(file, &memory);
        Ok(Access {
            address: file.symbolizer.address_at(instruction.address),
            direction: memory.direction,
            size: memory.size,
            operand: operand(file, &memory),
            target: object.map(|object| object.target()),
        })
    }

    fn run_to(&mut self, file: &mut File<'s, 'a>, index: usize) -> &mut Block<'s, 'a> {
        let (function, earlier) = (&self.function, self.block.take());
        let resumes = |at: usize| earlier.as_ref().is_some_and(|(reached, _)| *reached == at);
        let stops = |&at: &usize| resumes(at) || function.starts_block(file.symbolizer, at);
        let start = (0..=index).rev().find(stops).unwrap_or(0);
        let mut block = match earlier {
            Some((reached, block)) if reached == start => block,
            _ => {
                let mut block = Block::new();
                block.arrive(
                    file,
                    function,
                    &mut self.locals,
                    &function.instructions[start],
                );
                block
            }
        };
        for pair in function.instructions[start..=index].windows(2) {
            block.execute(file, &pair[0]);
            block.arrive(file, function, &mut self.locals, &pair[1]);
        }
        &mut self.block.insert((index, block)).1
    }
}

fn operand(file: &File<'_, '_>, memory: &Memory) -> String {
    let (units, sum) = (file.symbolizer.units(), memory.address);
    let name = |register: u8| register_name(units.machine(), register.into());
    let address = sum.offset as u64;
    let (mut terms, mut offset) = (Vec::new(), 0);
    match (
        sum.base,
        file.image.relocations.undefined(address),
        file.image.section_at(address),
    ) {
        (Base::Unknown, ..) => return "?".to_owned(),
        (Base::Register(register), ..) => (terms, offset) = (vec![name(register)], sum.offset),
        (Base::File, Some((name, start)), _) => {
            (terms, offset) = (vec![name.to_owned()], address.wrapping_sub(start) as i64);
        }
        (Base::File, _, Some(section)) if units.layout().is_relocatable => {
            terms.push(format!("{}+{:#x}", section.name, address - section.address));
        }
        (Base::File | Base::Zero, ..) => terms.push(format!("{address:#x}")),
    }
    terms.extend(sum.index.map(|(register, scale)| match scale {
        1 => name(register),
        _ => format!("{}*{scale}", name(register)),
    }));
    let mut text = terms.join("+");
    if offset != 0 {
        _ = write!(text, "{offset:+}");
    }
    match memory.segment {
        Some(Segment::Fs) => format!("fs:{text}"),
        Some(Segment::Gs) => format!("gs:{text}"),
        None if memory.is_through_got => format!("{text}@got"),
        None => text,
    }
}
