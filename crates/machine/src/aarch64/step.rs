//! What AArch64's instructions do to control flow, registers and the stack, straight from the
//! encoding index of the Arm ARM (C4.1). A full decoder takes too long for a whole kernel.

use crate::instruction::Register;
use crate::step::{Control, DoubleUse, Doubles, RegisterSet, Step, Transfer};

/// Register 31 is the stack pointer in some operands, and the zero register in the others.
const SP: Register = 31;
/// The DWARF number of v0.
const V0: Register = 64;
const NOP: u32 = 0xd503_201f;

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn field(self, shift: u32, bits: u32) -> u32 {
        self.0 >> shift & ((1 << bits) - 1)
    }

    fn signed(self, shift: u32, bits: u32) -> i32 {
        (self.0 << (32 - shift - bits)) as i32 >> (32 - bits)
    }

    fn bit(self, shift: u32) -> bool {
        self.field(shift, 1) == 1
    }

    fn matches(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    /// The register in this field, where 31 is the stack pointer.
    fn or_sp(self, shift: u32) -> Register {
        self.field(shift, 5) as Register
    }

    /// The register in this field, or None for the zero register.
    fn or_zero(self, shift: u32) -> Option<Register> {
        Some(self.or_sp(shift)).filter(|&register| register != SP)
    }

    /// The register in this field of a load or store, which may be a vector register.
    fn data(self, shift: u32) -> Option<Register> {
        if self.bit(26) {
            Some(V0 + self.or_sp(shift))
        } else {
            self.or_zero(shift)
        }
    }
}

/// Decodes each whole word of `bytes`.
pub fn decode(bytes: &[u8], address: u64, steps: &mut Vec<Step>) {
    let words = bytes.as_chunks().0.iter().enumerate();
    steps.extend(words.map(|(index, &word)| step(word, address.wrapping_add(4 * index as u64))));
}

/// Whether an instruction is of a class that computes, loads or stores. Its step then has
/// `Control::Next`, and is no padding.
#[inline]
pub fn is_plain(word: [u8; 4]) -> bool {
    let class = Word(u32::from_le_bytes(word)).field(25, 4);
    !matches!(class, 0b0000 | 0b0001 | 0b0011 | 0b1010 | 0b1011)
}

/// The step of the instruction at `address`.
#[inline(always)]
pub fn step(word: [u8; 4], address: u64) -> Step {
    let (word, mut step) = (Word(u32::from_le_bytes(word)), Step::new(address, 4));
    match word.field(25, 4) {
        0b1000 | 0b1001 => with_immediate(word, &mut step),
        0b1010 | 0b1011 => branch_or_system(word, &mut step),
        0b0100 | 0b0110 | 0b1100 | 0b1110 => load_or_store(word, &mut step),
        0b0101 | 0b1101 => with_registers(word, &mut step),
        0b0111 | 0b1111 => floating_point(word, &mut step),
        0b0010 => scalable_vector(word, &mut step),
        0b0000 if word.bit(31) => step.doubles = Doubles::ALL, // SME
        0b0000 if word.0 >> 16 == 0 => step.control = Control::Trap, // udf
        _ => step.control = Control::Invalid,
    }
    step
}

fn write(step: &mut Step, register: Option<Register>) {
    if let Some(register) = register {
        step.written.insert(register);
    }
}

fn with_immediate(word: Word, step: &mut Step) {
    let may_write_sp = match word.field(23, 3) {
        0b010 => !word.bit(29),
        0b011 => !word.bit(22),
        0b100 => word.field(29, 2) != 3,
        _ => false,
    };
    let target = word.or_zero(0).or(may_write_sp.then_some(SP));
    match target {
        // `add` and `sub` of 64 bits.
        Some(target) if word.field(23, 3) == 0b010 && word.bit(31) => {
            let number = (word.field(10, 12) << (12 * word.field(22, 1))) as i32;
            let offset = if word.bit(30) { -number } else { number };
            step.assign(target, word.or_sp(5), offset);
        }
        _ => write(step, target),
    }
}

fn with_registers(word: Word, step: &mut Step) {
    let is_comparison = word.matches(0x1fe0_0000, 0x1a40_0000);
    let sets_only_flags = word.matches(0x3fe0_0000, 0x3a00_0000) && word.field(10, 6) != 0;
    if word.matches(0xffe0_ffe0, 0xaa00_03e0)
        && let Some((target, source)) = word.or_zero(0).zip(word.or_zero(16))
    {
        step.assign(target, source, 0); // mov
    } else if word.matches(0x3f20_0000, 0x0b20_0000) {
        step.written.insert(word.or_sp(0)); // `add` and `sub` of an extended register
    } else if !is_comparison && !sets_only_flags {
        write(step, word.or_zero(0));
        // A signed pointer still stands for the same address.
        step.is_opaque = word.matches(0xffff_0000, 0xdac1_0000);
    }
}

fn floating_point(word: Word, step: &mut Step) {
    let opcode = word.field(16, 3);
    let is_to_integer = word.matches(0x5f20_fc00, 0x1e20_0000) && !matches!(opcode, 2 | 3 | 7);
    let is_to_fixed_point = word.matches(0x5f20_0000, 0x1e00_0000) && opcode < 2;
    let is_from_lane = word.matches(0xbfe0_ec00, 0x0e00_2c00);
    if is_to_integer || is_to_fixed_point || is_from_lane {
        write(step, word.or_zero(0));
        step.is_opaque = true;
    } else if word.field(3, 2) == 1 && writes_low_half(word) {
        step.doubles = Doubles::of(V0 + word.or_sp(0));
        step.double_use = if is_copy(word) {
            DoubleUse::Copied
        } else {
            DoubleUse::Computed
        };
    }
}

/// Whether an instruction of the floating-point and SIMD class, which writes no general register, writes
/// the low 64 bits of the vector register in its lowest field.
fn writes_low_half(word: Word) -> bool {
    const OTHERS: [(u32, u32); 9] = [
        (0x5f20_3c00, 0x1e20_2000), // fcmp
        (0x5f20_0c00, 0x1e20_0400), // fccmp
        (0xffff_fc00, 0x9eaf_0000), // fmov to the high half
        (0xfff0_fc00, 0x4e10_1c00), // ins of a general register, in the high half
        (0xfff0_8400, 0x6e10_0400), // ins of an element, in the high half
        (0xdf20_dc00, 0x4e20_4000), // addhn2, subhn2 and their rounding forms
        (0xdf3f_bc00, 0x4e21_2800), // xtn2, sqxtun2, fcvtn2, fcvtxn2, bfcvtn2
        (0xdf3f_fc00, 0x4e21_4800), // sqxtn2, uqxtn2
        (0xffe0_fc00, 0x4e00_f400), // fcvtn2 to 8 bits
    ];
    // `shrn2` and its like share their encoding with the moves of immediates, whose `immh` is 0.
    let is_narrowing_shift = word.matches(0xdf80_e400, 0x4f00_8400) && word.field(19, 4) != 0;
    !is_narrowing_shift
        && !OTHERS
            .iter()
            .any(|&(mask, value)| word.matches(mask, value))
}

/// Whether such an instruction can pass on 64 bits of another register unchanged.
fn is_copy(word: Word) -> bool {
    const COPIES: [(u32, u32); 6] = [
        (0xffff_fc00, 0x1e60_4000), // fmov from a vector register
        (0xffff_fc00, 0x9e67_0000), // fmov from a general register
        (0xffe0_0c00, 0x1e60_0c00), // fcsel
        (0xbfe0_fc00, 0x0ea0_1c00), // mov, which is orr
        (0x8fe0_8400, 0x0e00_0400), // dup, ins
        (0x9f20_8400, 0x0e00_0000), // tbl, ext, zip, uzp, trn
    ];
    COPIES
        .iter()
        .any(|&(mask, value)| word.matches(mask, value))
}

/// Notes a load or a store of these vector registers, with `size` bytes for each.
#[inline]
fn transfer_vectors(step: &mut Step, registers: &[Register], size: u16, is_load: bool) {
    step.double_use = match size {
        8 => DoubleUse::Transferred,
        _ if !is_load => return,
        ..8 => DoubleUse::Computed,
        _ => DoubleUse::Unknown,
    };
    for register in registers {
        step.doubles.0 |= Doubles::of(V0 + register % 32).0;
    }
}

/// Of SVE's instructions, some in three groups write a general register. All there are taken to.
fn scalable_vector(word: Word, step: &mut Step) {
    (step.is_opaque, step.doubles) = (true, Doubles::ALL);
    if word.matches(0xffa0_f000, 0x0420_5000) {
        step.written.insert(word.or_sp(0)); // addvl, addpl
    } else if matches!(word.0 >> 24, 0x04 | 0x05 | 0x25) {
        write(step, word.or_zero(0));
    } else if word.field(29, 3) == 0b111 {
        step.transfer = Some(Transfer::store(Some((word.or_sp(5), 0)), 0, [None; 2]));
    }
}

fn branch_or_system(word: Word, step: &mut Step) {
    let address = step.address;
    let target =
        |shift, bits| Some(address.wrapping_add_signed(4 * i64::from(word.signed(shift, bits))));
    step.control = match word.0 >> 24 {
        0x14..=0x17 => Control::Jump(target(0, 26)),
        0x94..=0x97 => Control::Call(target(0, 26)),
        0x34 | 0x35 | 0xb4 | 0xb5 => Control::Branch(target(5, 19)), // cbz, cbnz
        0x36 | 0x37 | 0xb6 | 0xb7 => Control::Branch(target(5, 14)), // tbz, tbnz
        0x74 | 0x75 | 0xf4 | 0xf5 => Control::Branch(target(5, 9)),  // cb<cc>
        0x54 if word.field(1, 3) == 0b111 => Control::Jump(target(5, 19)), // b.al
        0x54 => Control::Branch(target(5, 19)),
        0x55 => Control::Return, // retaasppc
        0xd4 if word.field(21, 3) == 0 => {
            step.may_write(RegisterSet::of(&[0, 1, 2, 3]));
            Control::SystemCall
        }
        0xd4 => Control::Trap,
        0xd5 => {
            // `mrs` and `sysl`. Hints that sign or check x30 leave the address that it stands for.
            write(step, word.or_zero(0).filter(|_| word.bit(21)));
            (step.is_opaque, step.is_padding) = (true, word.0 == NOP);
            Control::Next
        }
        0xd6 | 0xd7 => match word.field(21, 3) {
            0 => Control::Jump(None),
            1 => Control::Call(None),
            _ => Control::Return,
        },
        _ => Control::Invalid,
    };
}

fn load_or_store(word: Word, step: &mut Step) {
    let is_vector = word.bit(26);
    match word.field(28, 2) {
        0b11 => single(word, step),
        0b10 => pair(word, step),
        0b01 if word.bit(24) => tags_or_copy(word, step),
        // A literal, unless it is only prefetched.
        0b01 if is_vector => {
            (step.doubles, step.double_use) =
                (Doubles::of(V0 + word.or_sp(0)), DoubleUse::Computed);
        }
        0b01 => write(step, word.or_zero(0).filter(|_| word.field(30, 2) != 3)),
        // Structures of vectors.
        _ if is_vector => {
            if !word.bit(22) {
                step.transfer = Some(Transfer::store(Some((word.or_sp(5), 0)), 0, [None; 2]));
            }
            // A load fills up to four registers in a row.
            let registers = [0, 1, 2, 3].map(|index| word.or_sp(0) + index);
            transfer_vectors(step, &registers, 16, word.bit(22));
            write(step, word.bit(23).then(|| word.or_sp(5)));
            step.is_opaque = true;
        }
        _ if word.bit(24) => rare(word, step),
        _ => exclusive(word, step),
    }
}

/// The exclusive and ordered loads and stores, and `cas`.
fn exclusive(word: Word, step: &mut Step) {
    let (is_ordered, is_load, is_pair) = (word.bit(23), word.bit(22), word.bit(21));
    if is_pair && (is_ordered || !word.bit(31)) {
        write(step, word.or_zero(16));
        write(
            step,
            Word(word.0 | 1 << 16).or_zero(16).filter(|_| !is_ordered),
        );
    } else if is_load {
        write(step, word.or_zero(0));
        write(step, word.or_zero(10).filter(|_| is_pair));
    } else if !is_ordered {
        write(step, word.or_zero(16));
    }
}

/// The loads and stores of late extensions, such as `cpy`, `ldiapp`, `ldclrp` and `cast`. Each may
/// write any register that it names, and the second of a pair.
fn rare(word: Word, step: &mut Step) {
    let (first, base, second) = (word.or_sp(0), word.or_sp(5), word.or_sp(16));
    let mut written = RegisterSet::of(&[first, second, second | 1]);
    written.remove(SP);
    written.insert(base);
    step.may_write(written);
}

/// Memory tags, `cpy` and `set`, and the unscaled ordered loads and stores.
fn tags_or_copy(word: Word, step: &mut Step) {
    let (base, mode) = (word.or_sp(5), word.field(10, 2));
    if word.bit(26) {
        // With this bit, the instruction may be `ldapur` of a vector register.
        step.doubles = Doubles::of(V0 + word.or_sp(0));
    }
    if word.0 >> 24 == 0xd9 && word.bit(21) && mode != 0 {
        if mode != 2 {
            step.assign(base, base, 16 * word.signed(12, 9));
        }
    } else if mode != 0 || word.bit(21) && word.0 >> 24 != 0xd9 {
        rare(word, step);
    } else if !word.bit(26) && word.field(22, 2) != 0 {
        write(step, word.or_zero(0));
    }
}

/// Sets the transfer. `mode` is 1 if the base is updated afterwards, and 3 if beforehand.
fn indexed(word: Word, step: &mut Step, mode: u32, offset: i32, mut transfer: Transfer) {
    let base = word.or_sp(5);
    transfer.place = Some((base, if mode == 1 { 0 } else { offset }));
    step.transfer = Some(transfer);
    if mode & 1 == 1 {
        step.assign(base, base, offset);
    }
}

fn pair(word: Word, step: &mut Step) {
    let (opc, is_load) = (word.field(30, 2), word.bit(22));
    let (size, scale) = match (word.bit(26), opc) {
        (true, _) => (4 << opc.min(2), 4 << opc.min(2)),
        (false, 1) if !is_load => (8, 16), // stgp
        (false, 0 | 1) => (4, 4),
        (false, _) => (8, 8),
    };
    let registers = [word.data(0), word.data(10)].map(|register| register.filter(|_| size == 8));
    let transfer = if is_load {
        write(step, word.or_zero(0).filter(|_| !word.bit(26)));
        write(step, word.or_zero(10).filter(|_| !word.bit(26)));
        Transfer::load(None, 2 * size, registers)
    } else {
        Transfer::store(None, 2 * size, registers)
    };
    if word.bit(26) {
        transfer_vectors(step, &[word.or_sp(0), word.or_sp(10)], size, is_load);
    }
    // A whole vector register has a preserved value in its low half.
    step.is_opaque = size == 16;
    indexed(
        word,
        step,
        word.field(23, 2),
        scale * word.signed(15, 7),
        transfer,
    );
}

fn single(word: Word, step: &mut Step) {
    let (is_vector, opc, mode) = (word.bit(26), word.field(22, 2), word.field(10, 2));
    let has_no_offset = !word.bit(24) && word.bit(21);
    if word.matches(0xffe0_8c00, 0xf820_8000) && matches!(word.field(12, 3), 2 | 3 | 5) {
        // `st64bv` has a status, and `ld64b` loads eight registers.
        return step.may_write(RegisterSet::general(!(1 << SP)));
    }
    if has_no_offset && mode != 2 {
        // The atomic operations, and `ldraa`, which may update its base.
        write(step, word.or_zero(0).filter(|_| !is_vector));
        write(step, (mode == 3).then(|| word.or_sp(5)));
        return;
    }
    let (scale, is_load) = match is_vector {
        true => (word.field(30, 2) | (opc & 2) << 1, opc & 1 == 1),
        false if word.field(30, 2) == 3 && opc == 2 => return, // prfm
        false => (word.field(30, 2), opc != 0),
    };
    let registers = [word.data(0).filter(|_| scale == 3), None];
    let transfer = if is_load {
        write(step, word.or_zero(0).filter(|_| !is_vector));
        Transfer::load(None, 1 << scale, registers)
    } else {
        Transfer::store(None, 1 << scale, registers)
    };
    if is_vector {
        transfer_vectors(step, &[word.or_sp(0)], 1 << scale, is_load);
    }
    step.is_opaque = scale == 4;
    if has_no_offset {
        step.transfer = Some(transfer);
    } else if word.bit(24) {
        indexed(
            word,
            step,
            0,
            (word.field(10, 12) << scale) as i32,
            transfer,
        );
    } else {
        indexed(word, step, mode, word.signed(12, 9), transfer);
    }
}
