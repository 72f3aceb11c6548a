//! The text of the PowerPC instructions that make frames and calls. Any other is shown as a number.

use super::instruction;
use super::step::{MFLR, MTLR, WITHOUT_RT};
use super::word::Word;
use crate::instruction::Flow;

pub fn text(
    bytes: &[u8],
    address: u64,
    is_big_endian: bool,
    name: &dyn Fn(u64) -> String,
) -> String {
    let word = Word::read(bytes, is_big_endian).unwrap_or(Word(0));
    let (rt, ra, rb, d) = (word.rt(), word.ra(), word.rb(), word.d());
    let (opcode, extended) = (word.field(26, 6), word.field(1, 10));
    let link = if word.field(0, 1) == 1 { "l" } else { "" };
    let update = if word.field(0, 1) == 1 { "u" } else { "" };
    let width = if rt & 1 == 1 { "d" } else { "w" };
    let target = || match instruction::decode(bytes, address, is_big_endian).map(|raw| raw.flow) {
        Some(Flow::Branch(Some(to)) | Flow::Jump(Some(to)) | Flow::Call(Some(to))) => name(to),
        _ => String::new(),
    };
    match (opcode, extended) {
        (10, _) => format!("cmpl{width}i cr{},r{ra},{}", rt >> 2, word.field(0, 16)),
        (11, _) => format!("cmp{width}i cr{},r{ra},{d}", rt >> 2),
        (31, 0) => format!("cmp{width} cr{},r{ra},r{rb}", rt >> 2),
        (31, 32) => format!("cmpl{width} cr{},r{ra},r{rb}", rt >> 2),
        (14, _) if ra == 0 => format!("li r{rt},{d}"),
        (14, _) => format!("addi r{rt},r{ra},{d}"),
        (15, _) if ra == 0 => format!("lis r{rt},{d}"),
        (15, _) => format!("addis r{rt},r{ra},{d}"),
        (16, _) => format!("bc{link} {rt},{ra},{}", target()),
        (17, _) if word.field(0, 2) == 2 => "sc".to_owned(),
        (18, _) => format!("b{link} {}", target()),
        (19, 16) if rt == 20 => format!("blr{link}"),
        (19, 16) => format!("bclr{link} {rt},{ra}"),
        (19, 528) if rt == 20 => format!("bctr{link}"),
        (24, _) if word.0 == 0x6000_0000 => "nop".to_owned(),
        (24, _) => format!("ori r{ra},r{rt},{}", word.field(0, 16)),
        (31, _) if word.0 & WITHOUT_RT == MFLR => format!("mflr r{rt}"),
        (31, _) if word.0 & WITHOUT_RT == MTLR => format!("mtlr r{rt}"),
        (31, 181) => format!("stdux r{rt},r{ra},r{rb}"),
        (31, 266) if link.is_empty() => format!("add r{rt},r{ra},r{rb}"),
        (31, 444) if rt == rb => format!("mr{} r{ra},r{rt}", link.replace('l', ".")),
        (32, _) => format!("lwz r{rt},{d}(r{ra})"),
        (34, _) => format!("lbz r{rt},{d}(r{ra})"),
        (36, _) => format!("stw r{rt},{d}(r{ra})"),
        (38, _) => format!("stb r{rt},{d}(r{ra})"),
        (50, _) => format!("lfd f{rt},{d}(r{ra})"),
        (54, _) => format!("stfd f{rt},{d}(r{ra})"),
        (58, _) if d & 2 == 0 => format!("ld{update} r{rt},{}(r{ra})", d & !3),
        (62, _) if d & 2 == 0 => format!("std{update} r{rt},{}(r{ra})", d & !3),
        _ => format!(".long {:#010x}", word.0),
    }
}
