//! x86-64, by iced-x86.

pub mod instruction;
pub mod step;

use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter};

/// The instruction in AT&T syntax.
pub fn text(bytes: &[u8], address: u64, name: &dyn Fn(u64) -> String) -> String {
    let raw = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
    let (mut formatter, mut text) = (GasFormatter::new(), String::new());
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_rip_relative_addresses(true);
    if raw.op0_kind() == iced_x86::OpKind::NearBranch64 {
        formatter.format_mnemonic(&raw, &mut text);
        return format!("{text} {}", name(raw.near_branch64()));
    }
    formatter.format(&raw, &mut text);
    text
}
