//! Applies a relocatable file's relocations to a copy of a section (DWARF 5 §7.3.1).
//!
//! `object`'s `RelocationMap` fails a whole section on one TLS offset or label difference.

use object::elf::{self, Machine, RelocationType};
use object::{
    Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind,
    RelocationTarget, SectionIndex, SymbolIndex,
};

/// Kalray KVX, which `object` does not name.
const EM_KVX: Machine = Machine(256);

#[derive(Clone, Copy)]
enum Field {
    /// The low bits of a whole number of bytes.
    Bits(u8),
    /// A ULEB128 that keeps its length.
    Uleb128,
}

#[derive(Clone, Copy)]
enum Action {
    Ignore,
    Set(Field),
    /// An offset in thread-local storage. Before the link, the best we have is that in its section.
    ThreadLocal(u8),
    Add(Field),
    Subtract(Field),
}

pub struct Relocator<'a, 'data> {
    pub elf: &'a object::File<'data>,
    pub machine: Machine,
    /// The address or offset that a section's contents count from.
    pub start: &'a dyn Fn(SectionIndex) -> Option<u64>,
}

impl Relocator<'_, '_> {
    /// Applies all that it can, and returns the offset and cause of the first that it cannot.
    /// `on_symbol` gets the offset and size of each field that holds a symbol's value.
    pub fn apply(
        &self,
        section: &object::Section<'_, '_>,
        bytes: &mut [u8],
        mut on_symbol: impl FnMut(usize, u8, SymbolIndex),
    ) -> Option<(usize, String)> {
        let mut first_failure = None;
        for (offset, relocation) in section.relocations() {
            let offset = usize::try_from(offset).unwrap_or(usize::MAX);
            let place = bytes.get_mut(offset..).unwrap_or_default();
            match (self.apply_one(&relocation, place), relocation.target()) {
                (
                    Ok(Action::Set(Field::Bits(bits @ (32 | 64)))),
                    RelocationTarget::Symbol(symbol),
                ) => on_symbol(offset, bits / 8, symbol),
                (Ok(_), _) => {}
                (Err(cause), _) => _ = first_failure.get_or_insert((offset, cause)),
            }
        }
        first_failure
    }

    fn apply_one(&self, relocation: &Relocation, place: &mut [u8]) -> Result<Action, String> {
        let RelocationFlags::Elf { r_type } = relocation.flags() else {
            return Ok(Action::Ignore);
        };
        let action = special_action(self.machine, r_type)
            .or_else(|| match relocation.kind() {
                RelocationKind::None => Some(Action::Ignore),
                RelocationKind::Absolute => Some(Action::Set(Field::Bits(relocation.size()))),
                _ => None,
            })
            .ok_or_else(|| {
                let (r_type, machine) = (r_type.0, self.machine.0);
                format!("relocation type {r_type} of ELF machine {machine} is unknown")
            })?;
        let value = self
            .target(
                relocation.target(),
                matches!(action, Action::ThreadLocal(_)),
            )
            .ok_or("the relocation's symbol does not exist")?
            .wrapping_add_signed(relocation.addend());
        let (field, keeps_old, value) = match action {
            Action::Ignore => return Ok(action),
            // Where the section holds the addend, other readers show it with its bias, and so do we.
            Action::ThreadLocal(bits) if relocation.has_implicit_addend() => {
                (Field::Bits(bits), true, value)
            }
            Action::ThreadLocal(bits) => (
                Field::Bits(bits),
                false,
                value.wrapping_sub(thread_bias(self.machine)),
            ),
            Action::Set(field) => (field, relocation.has_implicit_addend(), value),
            Action::Add(field) => (field, true, value),
            Action::Subtract(field) => (field, true, value.wrapping_neg()),
        };
        let update = |old: u64| value.wrapping_add(if keeps_old { old } else { 0 });
        match field {
            Field::Bits(bits) => patch_bits(place, bits, self.elf.is_little_endian(), update),
            Field::Uleb128 => patch_uleb128(place, update),
        }
        .map(|()| action)
        .ok_or_else(|| "the relocation lies outside the section".to_owned())
    }

    fn target(&self, target: RelocationTarget, is_thread_local: bool) -> Option<u64> {
        let RelocationTarget::Symbol(index) = target else {
            return Some(0);
        };
        let symbol = self.elf.symbol_by_index(index).ok()?;
        let start = symbol
            .section_index()
            .filter(|_| !is_thread_local)
            .and_then(self.start);
        Some(start.unwrap_or(0).wrapping_add(symbol.address()))
    }
}

/// How far into a module's block these machines' thread-local offsets count from.
fn thread_bias(machine: Machine) -> u64 {
    match machine {
        elf::EM_68K | elf::EM_MIPS | elf::EM_PPC | elf::EM_PPC64 => 0x8000,
        elf::EM_RISCV => 0x800,
        _ => 0,
    }
}

fn patch_bits(
    place: &mut [u8],
    bits: u8,
    little_endian: bool,
    update: impl Fn(u64) -> u64,
) -> Option<()> {
    let size = usize::from(bits.div_ceil(8));
    let place = place.get_mut(..size)?;
    let mut bytes = [0; 8];
    bytes[..size].copy_from_slice(place);
    if !little_endian {
        bytes[..size].reverse();
    }
    let old = u64::from_le_bytes(bytes);
    let mask = u64::MAX >> (64 - bits);
    place.copy_from_slice(&(old & !mask | update(old & mask) & mask).to_le_bytes()[..size]);
    if !little_endian {
        place.reverse();
    }
    Some(())
}

fn patch_uleb128(place: &mut [u8], update: impl Fn(u64) -> u64) -> Option<()> {
    let last = place.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    let place = &mut place[..=last];
    let digits = place.iter().rev().map(|byte| u64::from(byte & 0x7f));
    let mut value = update(digits.fold(0, |sum, digit| sum << 7 | digit));
    for byte in place {
        *byte = *byte & 0x80 | (value & 0x7f) as u8;
        value >>= 7;
    }
    Some(())
}

/// The types found in debug sections that `object` does not describe, or describes for code.
#[rustfmt::skip]
fn special_action(machine: Machine, r_type: RelocationType) -> Option<Action> {
    use Action::{Add, Ignore, Set, Subtract, ThreadLocal};
    use Field::{Bits, Uleb128};
    use elf::*;
    Some(match (machine, r_type) {
        (EM_X86_64, R_X86_64_DTPOFF32)
        | (EM_386, R_386_TLS_LDO_32)
        | (EM_68K, R_68K_TLS_LDO32)
        | (EM_ARM, R_ARM_TLS_LDO32)
        | (EM_IA_64, R_IA64_DTPREL32LSB | R_IA64_DTPREL32MSB)
        | (EM_LOONGARCH, R_LARCH_TLS_DTPREL32)
        | (EM_MIPS, R_MIPS_TLS_DTPREL32)
        | (EM_PPC, R_PPC_DTPREL32)
        | (EM_RISCV, R_RISCV_TLS_DTPREL32)
        | (EM_S390, R_390_TLS_LDO32)
        | (EM_SH, R_SH_TLS_LDO_32)
        | (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, R_SPARC_TLS_DTPOFF32)
        | (EM_XTENSA, R_XTENSA_TLS_DTPOFF) => ThreadLocal(32),
        (EM_X86_64, R_X86_64_DTPOFF64)
        | (EM_AARCH64, RelocationType(1028) | R_AARCH64_TLS_DTPREL)
        | (EM_ALPHA, R_ALPHA_DTPREL64)
        | (EM_IA_64, R_IA64_DTPREL64LSB | R_IA64_DTPREL64MSB)
        | (EM_LOONGARCH, R_LARCH_TLS_DTPREL64)
        | (EM_MIPS, R_MIPS_TLS_DTPREL64)
        | (EM_PPC64, R_PPC64_DTPREL64)
        | (EM_RISCV, R_RISCV_TLS_DTPREL64)
        | (EM_S390, R_390_TLS_LDO64)
        | (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, R_SPARC_TLS_DTPOFF64) => ThreadLocal(64),

        (EM_IA_64, R_IA64_SECREL32LSB | R_IA64_SECREL32MSB) => Set(Bits(32)),
        (EM_IA_64, R_IA64_SECREL64LSB | R_IA64_SECREL64MSB) => Set(Bits(64)),
        (EM_BPF, RelocationType(2)) => Set(Bits(64)), // R_BPF_64_ABS64
        (EM_BPF, RelocationType(3 | 4)) => Set(Bits(32)), // R_BPF_64_ABS32, R_BPF_64_NODYLD32
        (EM_TI_C6000 | EM_KVX, RelocationType(0)) => Ignore,
        (EM_TI_C6000, RelocationType(1)) => Set(Bits(32)), // R_C6000_ABS32
        (EM_KVX, RelocationType(2)) => Set(Bits(32)), // R_KVX_32
        (EM_KVX, RelocationType(3)) => Set(Bits(64)), // R_KVX_64

        // Linker relaxation moves labels, so their differences are left as pairs.
        (EM_RISCV, R_RISCV_SET6) => Set(Bits(6)),
        (EM_RISCV, R_RISCV_SET8) => Set(Bits(8)),
        (EM_RISCV, R_RISCV_SET16) => Set(Bits(16)),
        (EM_RISCV, R_RISCV_SET32) => Set(Bits(32)),
        (EM_RISCV, R_RISCV_SET_ULEB128) => Set(Uleb128),
        (EM_LOONGARCH, R_LARCH_ADD6) => Add(Bits(6)),
        (EM_RISCV, R_RISCV_ADD8) | (EM_LOONGARCH, R_LARCH_ADD8) => Add(Bits(8)),
        (EM_RISCV, R_RISCV_ADD16) | (EM_LOONGARCH, R_LARCH_ADD16) => Add(Bits(16)),
        (EM_RISCV, R_RISCV_ADD32) | (EM_LOONGARCH, R_LARCH_ADD32) => Add(Bits(32)),
        (EM_RISCV, R_RISCV_ADD64) | (EM_LOONGARCH, R_LARCH_ADD64) => Add(Bits(64)),
        (EM_LOONGARCH, R_LARCH_ADD_ULEB128) => Add(Uleb128),
        (EM_RISCV, R_RISCV_SUB6) | (EM_LOONGARCH, R_LARCH_SUB6) => Subtract(Bits(6)),
        (EM_RISCV, R_RISCV_SUB8) | (EM_LOONGARCH, R_LARCH_SUB8) => Subtract(Bits(8)),
        (EM_RISCV, R_RISCV_SUB16) | (EM_LOONGARCH, R_LARCH_SUB16) => Subtract(Bits(16)),
        (EM_RISCV, R_RISCV_SUB32) | (EM_LOONGARCH, R_LARCH_SUB32) => Subtract(Bits(32)),
        (EM_RISCV, R_RISCV_SUB64) | (EM_LOONGARCH, R_LARCH_SUB64) => Subtract(Bits(64)),
        (EM_RISCV, R_RISCV_SUB_ULEB128) | (EM_LOONGARCH, R_LARCH_SUB_ULEB128) => Subtract(Uleb128),
        _ => return None,
    })
}
