//! What PowerPC's instructions do to memory and to the general registers.

use super::indexed;
use super::word::{Data, Transfer, Word, transfer};
use crate::instruction::Direction::{Load, Store};
use crate::instruction::{Flow, Instruction, Source, Sum};

pub fn decode(bytes: &[u8], address: u64, is_big_endian: bool) -> Option<Instruction> {
    let read = |at: usize| Word::read(bytes.get(at..)?, is_big_endian);
    let word = read(0)?;
    let is_prefix = word.field(26, 6) == 1;
    let mut decoded = Instruction::new(address, if is_prefix { 8 } else { 4 });
    let known = if is_prefix {
        prefixed(word, read(4)?, &mut decoded)
    } else {
        plain(word, &mut decoded)
    };
    Some(known.map_or(Instruction::unknown(address, decoded.length), |()| decoded))
}

fn d_form(opcode: u32) -> Option<Transfer> {
    use Data::*;
    let (direction, data) = match opcode & !1 {
        32 => (Load, General(4)),      // lwz
        34 => (Load, General(1)),      // lbz
        36 => (Store, General(4)),     // stw
        38 => (Store, General(1)),     // stb
        40 | 42 => (Load, General(2)), // lhz, lha
        44 => (Store, General(2)),     // sth
        48 => (Load, Other(4)),        // lfs
        50 => (Load, Other(8)),        // lfd
        52 => (Store, Other(4)),       // stfs
        54 => (Store, Other(8)),       // stfd
        _ => return None,
    };
    Some((direction, data, opcode & 1 == 1))
}

/// The DS and DQ forms, with the low bits that are no part of the displacement.
fn ds_form(word: Word) -> Option<(Transfer, i64)> {
    use Data::*;
    Some(match (word.field(26, 6), word.field(0, 2)) {
        (58, low @ (0 | 1)) => ((Load, General(8), low == 1), 3), // ld, ldu
        (58, 2) => ((Load, General(4), false), 3),                // lwa
        (62, low @ (0 | 1)) => ((Store, General(8), low == 1), 3), // std, stdu
        (62, 2) => ((Store, Changed(16), false), 3),              // stq
        (56, _) => ((Load, Changed(16), false), 15),              // lq
        (57, 2) => ((Load, Other(8), false), 3),                  // lxsd
        (57, 3) => ((Load, Other(4), false), 3),                  // lxssp
        (61, 2) => ((Store, Other(8), false), 3),                 // stxsd
        (61, 3) => ((Store, Other(4), false), 3),                 // stxssp
        (61, 1) if word.field(2, 1) == 0 => ((Load, Other(16), false), 15), // lxv
        (61, 1) => ((Store, Other(16), false), 15),               // stxv
        (6, 0) => ((Load, Other(32), false), 15),                 // lxvp
        (6, 1) => ((Store, Other(32), false), 15),                // stxvp
        _ => return None,
    })
}

fn plain(word: Word, decoded: &mut Instruction) -> Option<()> {
    let (opcode, rt, ra) = (word.field(26, 6), word.rt(), word.ra());
    if let Some((how, low)) = d_form(opcode).map(|how| (how, 0)).or(ds_form(word)) {
        transfer(decoded, word, word.based(word.d() & !low), how);
        return Some(());
    }
    let scaled = |shift: u32| Source::Narrow(Sum::scaled(rt, 1 << shift));
    match opcode {
        // Comparisons and floating point.
        10 | 11 | 59 | 63 => {}
        // A trap that is taken does not change the registers of the code after it.
        2 | 3 => {}
        // Of the vector instructions, a few write RT.
        4 | 8 | 60 => decoded.write(rt),
        7 if word.d() > 0 => decoded.assign(rt, Source::Narrow(Sum::scaled(ra, word.d() as u64))),
        7 => decoded.write(rt),
        12 | 13 => decoded.assign(rt, Source::Sum(Sum::register(ra, word.d()))), // addic
        14 => decoded.assign(rt, Source::Sum(word.based(word.d()))),             // addi
        15 => decoded.assign(rt, Source::Sum(word.based(word.d() << 16))),       // addis
        16 | 18 | 19 => return branch(word, decoded),
        17 => decoded.written = !0,                // sc
        24..=27 if rt == ra && word.d() == 0 => {} // nop
        // `slwi`, `sldi`, `rldic` and `clrldi` of the upper half.
        21 if word.field(11, 5) + word.field(1, 5) == 31 && word.field(6, 5) == 0 => {
            decoded.assign(ra, scaled(word.field(11, 5)))
        }
        // Any other `rlwinm` whose mask does not wrap around, and `andi.`.
        21 if word.field(6, 5) <= word.field(1, 5) => {
            let mask = (u32::MAX >> word.field(6, 5)) & (u32::MAX << (31 - word.field(1, 5)));
            decoded.assign(ra, Source::Masked(mask.into()))
        }
        28 => decoded.assign(ra, Source::Masked(word.field(0, 16).into())),
        30 => {
            let shift = word.field(11, 5) | word.field(1, 1) << 5;
            let mask = word.field(6, 5) | word.field(5, 1) << 5;
            match word.field(2, 3) {
                0 if (shift, mask) == (0, 32) => decoded.assign(ra, scaled(0)),
                0 if mask > 0 => decoded.assign(ra, Source::Masked(u64::MAX >> mask)), // rldicl
                1 if shift + mask == 63 => decoded.assign(ra, scaled(shift)),
                // `rldic` of fewer bits than an `int` has.
                2 if (33..=63).contains(&(shift + mask)) => {
                    decoded.assign(ra, Source::Masked((u64::MAX >> mask) & (u64::MAX << shift)))
                }
                2 if shift + mask <= 63 => decoded.assign(ra, scaled(shift)),
                _ => decoded.write(ra),
            }
        }
        20 | 21 | 23..=29 => decoded.write(ra),
        31 => return indexed::decode(word, decoded),
        _ => return None,
    }
    Some(())
}

fn branch(word: Word, decoded: &mut Instruction) -> Option<()> {
    let from = if word.field(1, 1) == 1 {
        0
    } else {
        decoded.address
    };
    let target = |offset: i64| Some(from.wrapping_add_signed(offset & !3));
    let is_always = word.rt() & 0b10100 == 0b10100;
    let (target, is_always) = match (word.field(26, 6), word.field(1, 10)) {
        (18, _) => (target(((word.0 << 6) as i32 >> 6).into()), true),
        (16, _) => (target(word.d()), is_always),
        // bclr
        (_, 16) if word.field(0, 1) == 0 => {
            decoded.flow = if is_always { Flow::Return } else { Flow::Next };
            return Some(());
        }
        (_, 16 | 528 | 560) => (None, is_always),
        // The condition register's logic, and isync.
        (_, 0 | 33 | 129 | 150 | 193 | 225 | 257 | 289 | 417 | 449) => return Some(()),
        // Returns from interrupts.
        (_, 18 | 82 | 274) => {
            decoded.flow = Flow::Return;
            return Some(());
        }
        _ => return None,
    };
    decoded.flow = match (word.field(0, 1), is_always) {
        (1, _) => Flow::Call(target),
        (_, true) => Flow::Jump(target),
        (_, false) => Flow::Branch(target),
    };
    Some(())
}

/// The 8LS and MLS forms (§1.6.3), whose displacement has 34 bits.
fn prefixed(prefix: Word, word: Word, decoded: &mut Instruction) -> Option<()> {
    use Data::*;
    let offset = (i64::from(prefix.field(0, 18)) << 16 | i64::from(word.field(0, 16))) << 30 >> 30;
    let address = match prefix.field(20, 1) {
        0 => word.based(offset),
        _ => Sum::address(decoded.address.wrapping_add_signed(offset)),
    };
    let how = match (prefix.field(23, 3), word.field(26, 6)) {
        (4, 14) => {
            decoded.assign(word.rt(), Source::Sum(address)); // paddi
            return Some(());
        }
        (4, opcode) => d_form(opcode).filter(|(.., updates)| !updates)?,
        (0, 41) => (Load, General(4), false),      // plwa
        (0, 57) => (Load, General(8), false),      // pld
        (0, 61) => (Store, General(8), false),     // pstd
        (0, 42) => (Load, Other(8), false),        // plxsd
        (0, 43) => (Load, Other(4), false),        // plxssp
        (0, 46) => (Store, Other(8), false),       // pstxsd
        (0, 47) => (Store, Other(4), false),       // pstxssp
        (0, 50 | 51) => (Load, Other(16), false),  // plxv
        (0, 54 | 55) => (Store, Other(16), false), // pstxv
        _ => return None,
    };
    transfer(decoded, word, address, how);
    Some(())
}
