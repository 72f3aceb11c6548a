//! Finds the data that `asm` statements put among a function's packets.
//!
//! A disassembler takes data for code, and may then join it with the packet that follows.

use std::ops::Range;

use crate::assembly::{AsmStep, Item};
use crate::target::Target;

/// The most bytes of directives that are kept as the text of one run of data.
const MAX_TEXT: usize = 80;

pub struct Data {
    /// The offsets in bytes from the function's start. Both are multiples of the word size.
    pub range: Range<u64>,
    /// The index of its `asm` statement among the function's steps.
    pub step: usize,
    /// The directives that wrote the data.
    pub text: String,
}

/// Walks the function's assembly and its code together. None if the two do not end together.
pub fn find(
    steps: &[AsmStep<'_>],
    code: &[u8],
    address: u64,
    target: &dyn Target,
) -> Option<Vec<Data>> {
    if !steps.iter().any(AsmStep::has_data) {
        return Some(Vec::new());
    }
    let mut walk = Walk {
        code,
        target,
        offset: 0,
        found: Vec::new(),
    };
    for (index, step) in steps.iter().enumerate() {
        let AsmStep::InlineAssembly(items) = step else {
            walk.skip_packet()?;
            continue;
        };
        // The assembler may have aligned the statement with padding, unless that is its own first word.
        if !items
            .first()
            .is_some_and(|first| is_padding_as_data(first, target))
        {
            walk.skip_padding();
        }
        for (position, item) in items.iter().enumerate() {
            match *item {
                Item::Packet(_) => walk.skip_packet()?,
                Item::Padding
                    if items
                        .get(position + 1)
                        .is_some_and(|next| is_padding_as_data(next, target)) => {}
                Item::Padding => walk.skip_padding(),
                Item::Data { size, text } => walk.record_data(size?, text, index)?,
                Item::Align { bytes, text } => {
                    let here = address.checked_add(walk.offset)?;
                    let size = here.checked_next_multiple_of(bytes)? - here;
                    let is_in_data = walk
                        .found
                        .last()
                        .is_some_and(|last| last.range.end == walk.offset);
                    // Among packets, the assembler aligns with padding.
                    if is_in_data || walk.packet().is_none_or(|(_, is_padding)| !is_padding) {
                        walk.record_data(size, text, index)?;
                    } else {
                        walk.offset += size;
                    }
                }
            }
        }
    }
    walk.skip_padding();
    let word = target.description().word_size as u64;
    let is_whole =
        |data: &Data| data.range.start.is_multiple_of(word) && data.range.end.is_multiple_of(word);
    (walk.offset == code.len() as u64 && walk.found.iter().all(is_whole)).then_some(walk.found)
}

/// Whether the item spells a packet of padding as a number.
fn is_padding_as_data(item: &Item<'_>, target: &dyn Target) -> bool {
    let Item::Data { text, .. } = item else {
        return false;
    };
    let value = text
        .split_whitespace()
        .nth(1)
        .and_then(opdwarf_yaml::parse_integer);
    value.is_some_and(|value| {
        value
            .to_le_bytes()
            .starts_with(target.description().padding_packet)
    })
}

struct Walk<'w> {
    code: &'w [u8],
    target: &'w dyn Target,
    offset: u64,
    found: Vec<Data>,
}

impl Walk<'_> {
    /// The size of the packet here, and whether it is only padding.
    fn packet(&self) -> Option<(usize, bool)> {
        self.target
            .packet_at(self.code.get(self.offset as usize..)?)
    }

    fn skip_padding(&mut self) {
        while let Some((size, true)) = self.packet() {
            self.offset += size as u64;
        }
    }

    fn skip_packet(&mut self) -> Option<()> {
        self.skip_padding();
        self.offset += self.packet()?.0 as u64;
        Some(())
    }

    fn record_data(&mut self, size: u64, text: &str, step: usize) -> Option<()> {
        let range = self.offset..self.offset.checked_add(size)?;
        self.offset = range.end;
        let text = text.replace('\t', " ");
        match self.found.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.range.end == range.start && last.step == step => {
                last.range.end = range.end;
                if last.text.len() + text.len() < MAX_TEXT {
                    last.text.extend(["; ", &text]);
                } else if !last.text.ends_with("...") {
                    last.text.push_str("; ...");
                }
            }
            _ => self.found.push(Data { range, step, text }),
        }
        Some(())
    }
}
