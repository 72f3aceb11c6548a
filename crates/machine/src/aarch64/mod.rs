//! AArch64. Its instructions are little-endian whatever the data is.

pub mod instruction;
pub mod step;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

/// The instruction in Arm's syntax, or as a number if yaxpeax-arm does not know it.
pub fn text(bytes: &[u8], address: u64, name: &dyn Fn(u64) -> String) -> String {
    let word = bytes
        .first_chunk()
        .map_or(0, |word| u32::from_le_bytes(*word));
    let raw = InstDecoder::default().decode(&mut U8Reader::new(bytes));
    let Some(raw) = raw.ok().filter(|raw| raw.opcode != Opcode::Invalid) else {
        return format!(".inst {word:#010x}");
    };
    let text = raw.to_string();
    let offset = raw.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) if raw.opcode != Opcode::ADRP => Some(*offset),
        _ => None,
    });
    match offset.zip(text.split_once('$')) {
        Some((offset, (start, _))) => start.to_owned() + &name(address.wrapping_add_signed(offset)),
        None => text,
    }
}
