//! AArch64, by yaxpeax-arm. What each instruction writes is from the Arm ARM's chapter C6.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{
    self, InstDecoder, Opcode, Opcode::*, Operand, SIMDSizeCode, ShiftStyle, SizeCode,
};

use crate::instruction::{Base, Direction, Flow, Instruction, Memory, Register, Source, Sum};

/// `op0` to `op2` of `mrs`.
const SP_EL0: u16 = 0x4208;

pub fn decode(bytes: &[u8], address: u64) -> Option<Instruction> {
    // Instructions are little-endian whatever the data is.
    let word = bytes.get(..4)?;
    let Ok(raw) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        return Some(Instruction::unknown(address, 4));
    };
    let mut decoded = Instruction::new(address, 4);
    let target = raw.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) => Some(address.wrapping_add_signed(*offset)),
        _ => None,
    });
    // Bits 27 and 25 pick the group of loads and stores (C4.1).
    if word[3] & 0x0a == 0x08 {
        let is_known = load_or_store(&raw, target, &mut decoded).is_some();
        return Some(if is_known {
            decoded
        } else {
            Instruction::unknown(address, 4)
        });
    }
    match raw.opcode {
        Invalid => return Some(Instruction::unknown(address, 4)),
        B | BR | BRAA | BRAAZ | BRAB | BRABZ => decoded.flow = Flow::Jump(target),
        Bcc(_) | BCcc(_) | CBZ | CBNZ | TBZ | TBNZ => decoded.flow = Flow::Branch(target),
        BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => decoded.flow = Flow::Call(target),
        RET | RETAA | RETAB | ERET | ERETAA | ERETAB | DRPS => decoded.flow = Flow::Return,
        RETAASPPC | RETABSPPC | RETAASPPCR | RETABSPPCR => decoded.flow = Flow::Return,
        SVC | HVC | SMC | BRK | HLT | UDF | DCPS1 | DCPS2 | DCPS3 => decoded.written = !0,
        CCMP | CCMN | MSR | SYS(_) | SETF8 | SETF16 | RMIF => {}
        SYSL(_) => decoded.written = !0,
        _ => match (general(raw.operands[0]), source(&raw, address)) {
            (Some(register), Some(source)) => decoded.assign(register, source),
            (Some(register), None) => decoded.write(register),
            // Hints, among them pointer authentication, which names no register.
            (None, _) if word[3] == 0xd5 || word[3] == 0xda => decoded.written = 3 << 16 | 1 << 30,
            (None, _) => {}
        },
    }
    Some(decoded)
}

/// None for the zero register too.
fn general(operand: Operand) -> Option<Register> {
    match operand {
        Operand::Register(_, number @ 0..31) | Operand::RegisterOrSP(_, number) => {
            Some(number as Register)
        }
        _ => None,
    }
}

fn is_wide(operand: Operand) -> bool {
    use Operand::*;
    matches!(
        operand,
        Register(SizeCode::X, _) | RegisterOrSP(SizeCode::X, _)
    )
}

fn source(raw: &a64::Instruction, address: u64) -> Option<Source> {
    use {Operand::*, ShiftStyle::*};
    let [target, first, second, third] = raw.operands;
    let bits = if is_wide(target) { 64 } else { 32 };
    let sum = match (raw.opcode, first, second) {
        (MRS, SystemReg(SP_EL0), _) => return Some(Source::UserStackPointer),
        (MRS, ..) => return Some(Source::System),
        (ADR, PCOffset(offset), _) => Sum::address(address.wrapping_add_signed(offset)),
        (ADRP, PCOffset(offset), _) => Sum::address((address & !0xfff).wrapping_add_signed(offset)),
        (MOVZ, ImmShift(number, shift), _) => {
            return Some(Source::Sum(Sum::number(i64::from(number) << shift)));
        }
        (
            ORR,
            Register(_, 31),
            RegShift(LSL, 0, _, source @ 0..31) | Register(_, source @ 0..31),
        ) => Sum::register(source as u8, 0),
        (ADD | ADDS | SUB | SUBS, _, Immediate(_) | ImmShift(..)) => {
            let number = match second {
                Immediate(number) => i64::from(number),
                ImmShift(number, shift) => i64::from(number) << shift,
                _ => return None,
            };
            let sign = if matches!(raw.opcode, ADD | ADDS) {
                1
            } else {
                -1
            };
            Sum::register(general(first)?, sign * number)
        }
        (
            ADD,
            _,
            RegShift(LSL | UXTW | SXTW | UXTX | SXTX | UXTB | UXTH, shift, _, index @ 0..31),
        ) => Sum::register(general(first)?, 0).plus(index as u8, 1 << (shift & 63)),
        (ADD, _, Register(_, index @ 0..31)) => {
            Sum::register(general(first)?, 0).plus(index as u8, 1)
        }
        (AND | ANDS, _, Immediate(mask)) => return Some(Source::Masked(mask.into())),
        (AND | ANDS, _, Imm64(mask)) if mask >> 63 == 0 => return Some(Source::Masked(mask)),
        // `lsl`, `sbfiz`, `ubfiz` and `sxtw`.
        (UBFM | SBFM, _, Immediate(rotation)) => match third {
            // `ubfiz` of fewer bits than an `int` has. For `lsl`, the field ends at the top.
            Immediate(top @ 0..31)
                if raw.opcode == UBFM && top + 1 < rotation && rotation < bits =>
            {
                return Some(Source::Masked(((2 << top) - 1) << (bits - rotation)));
            }
            Immediate(top) if top < rotation || (rotation, top) == (0, 31) => {
                let scale = 1 << ((bits - rotation % bits) % bits);
                return Some(Source::Narrow(Sum::scaled(general(first)?, scale)));
            }
            // `ubfx` and `lsr`.
            Immediate(top @ 0..64) if raw.opcode == UBFM => {
                return Some(Source::Masked(u64::MAX >> (63 - (top - rotation))));
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(if is_wide(target) {
        Source::Sum(sum)
    } else {
        Source::Narrow(sum)
    })
}

/// Which operands are stored or loaded, and which get a result.
enum Shape {
    /// The first so many are loaded.
    Load(usize),
    Store(usize),
    /// The first gets the status, and the next so many are stored.
    Exclusive(usize),
    /// This one gets the old value.
    Atomic(usize),
}

/// With the size of each operand in memory, where it is not the register's.
fn shape(opcode: Opcode) -> Option<(Shape, Option<u32>)> {
    use Shape::*;
    Some(match opcode {
        LDR | LDUR | LDTR | LDAR | LDLAR | LDAPR | LDAPUR | LDXR | LDAXR => (Load(1), None),
        LDRAA | LDRAB | LD1 | LD2 | LD3 | LD4 | LD1R | LD2R | LD3R | LD4R => (Load(1), None),
        LDRB | LDRSB | LDURB | LDURSB | LDTRB | LDTRSB | LDARB | LDLARB | LDAPRB | LDAPURB
        | LDAPURSB | LDXRB | LDAXRB => (Load(1), Some(1)),
        LDRH | LDRSH | LDURH | LDURSH | LDTRH | LDTRSH | LDARH | LDLARH | LDAPRH | LDAPURH
        | LDAPURSH | LDXRH | LDAXRH => (Load(1), Some(2)),
        LDRSW | LDURSW | LDTRSW | LDAPURSW => (Load(1), Some(4)),
        LDP | LDNP | LDXP | LDAXP => (Load(2), None),
        LDPSW => (Load(2), Some(4)),
        STR | STUR | STTR | STLR | STLLR | STLUR | ST1 | ST2 | ST3 | ST4 => (Store(1), None),
        STRB | STURB | STTRB | STLRB | STLLRB | STLURB => (Store(1), Some(1)),
        STRH | STURH | STTRH | STLRH | STLLRH | STLURH => (Store(1), Some(2)),
        STP | STNP => (Store(2), None),
        STXR | STLXR => (Exclusive(1), None),
        STXRB | STLXRB => (Exclusive(1), Some(1)),
        STXRH | STLXRH => (Exclusive(1), Some(2)),
        STXP | STLXP => (Exclusive(2), None),
        CAS(_) | CASP(_) => (Atomic(0), None),
        CASB(_) => (Atomic(0), Some(1)),
        CASH(_) => (Atomic(0), Some(2)),
        SWP(_) | LDADD(_) | LDCLR(_) | LDEOR(_) | LDSET(_) | LDSMAX(_) | LDSMIN(_) | LDUMAX(_)
        | LDUMIN(_) => (Atomic(1), None),
        SWPB(_) | LDADDB(_) | LDCLRB(_) | LDEORB(_) | LDSETB(_) | LDSMAXB(_) | LDSMINB(_)
        | LDUMAXB(_) | LDUMINB(_) => (Atomic(1), Some(1)),
        SWPH(_) | LDADDH(_) | LDCLRH(_) | LDEORH(_) | LDSETH(_) | LDSMAXH(_) | LDSMINH(_)
        | LDUMAXH(_) | LDUMINH(_) => (Atomic(1), Some(2)),
        _ => return None,
    })
}

fn size_of(opcode: Opcode, operand: Operand) -> Option<u32> {
    let vector = |size| match size {
        SIMDSizeCode::B => 1,
        SIMDSizeCode::H => 2,
        SIMDSizeCode::S => 4,
        SIMDSizeCode::D => 8,
        SIMDSizeCode::Q => 16,
    };
    let word = |size| if size == SizeCode::X { 8 } else { 4 };
    let replicates = matches!(opcode, LD1R | LD2R | LD3R | LD4R);
    Some(match operand {
        Operand::Register(size, _) => word(size),
        Operand::RegisterPair(size, _) => 2 * word(size),
        Operand::SIMDRegister(size, _) => vector(size),
        Operand::SIMDRegisterGroup(_, _, lane, count) if replicates => {
            vector(lane) * u32::from(count)
        }
        Operand::SIMDRegisterGroup(size, _, _, count)
        | Operand::SIMDRegisterGroupLane(_, size, count, _) => vector(size) * u32::from(count),
        _ => return None,
    })
}

/// `literal` is the address, where it is relative to the pc.
fn load_or_store(
    raw: &a64::Instruction,
    literal: Option<u64>,
    decoded: &mut Instruction,
) -> Option<()> {
    if matches!(raw.opcode, PRFM | PRFUM) {
        return Some(());
    }
    let (shape, size) = shape(raw.opcode)?;
    let (direction, data, results) = match shape {
        Shape::Load(count) => (Direction::Load, 0..count, 0..count),
        Shape::Store(count) => (Direction::Store, 0..count, 0..0),
        Shape::Exclusive(count) => (Direction::Store, 1..1 + count, 0..1),
        Shape::Atomic(result) => (Direction::Modify, 0..1, result..result + 1),
    };
    let size = size.or(size_of(raw.opcode, raw.operands[data.start]))?;
    let mut memory = Memory::new(Sum::UNKNOWN, size * data.len() as u32, direction);
    for (half, &operand) in raw.operands[results].iter().enumerate() {
        if let Operand::RegisterPair(_, first) = operand {
            decoded.written |= 3 << (first & 30);
        } else if let Some(register) = general(operand) {
            decoded.write(register);
            memory.loaded[half] = (size == 8 && direction != Direction::Store).then_some(register);
        }
    }
    let address = raw.operands.iter().find_map(|operand| {
        Some(match *operand {
            Operand::RegPreIndex(base, offset, writes_back) => {
                let sum = Sum::register(base as u8, offset.into());
                if writes_back {
                    decoded.assign(base as u8, Source::Sum(sum));
                }
                sum
            }
            Operand::RegPostIndex(base, offset) => {
                let after = Sum::register(base as u8, offset.into());
                decoded.assign(base as u8, Source::Sum(after));
                Sum::register(base as u8, 0)
            }
            Operand::RegPostIndexReg(base, _) => {
                decoded.write(base as u8);
                Sum::register(base as u8, 0)
            }
            Operand::RegRegOffset(base, 31, ..) => Sum::register(base as u8, 0),
            Operand::RegRegOffset(base, index, _, _, shift) => {
                Sum::new(Base::Register(base as u8), 0).plus(index as u8, 1 << (shift & 63))
            }
            _ => return None,
        })
    });
    memory.address = address.or(literal.map(Sum::address))?;
    decoded.memory = Some(memory);
    Some(())
}
