//! Which integer argument register each machine's C calling convention gives a parameter. It matters
//! where the DWARF has only the stack slot that the prologue stores the parameter in.

use gimli::constants::*;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Die;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_variables::frames::Frame;
use opdwarf_variables::variable::VariableDie;

use crate::attributes::has;
use crate::machine;
use crate::target::Target;

// Bits of the file header's flags, from each machine's psABI.
const EF_PPC64_ABI: u32 = 3;
const EF_ARM_ABI_FLOAT_SOFT: u32 = 0x200;
const EF_ARM_ABI_FLOAT_HARD: u32 = 0x400;

/// No convention passes a structure in floating-point registers if it has more scalars than this,
/// and none looks into a structure of more than this many bytes.
const MAX_SCALARS: usize = 64;
const MAX_INSPECTED_SIZE: u64 = 128;

/// Why parameter N is not in integer register N.
pub enum RegisterShift {
    /// The caller passes the result's address first.
    Result,
    /// This earlier parameter does not take exactly one register.
    Parameter(String),
}

/// A float, integer or pointer within a type.
#[derive(Clone, Copy)]
struct Scalar {
    offset: u64,
    size: u64,
    is_float: bool,
}

/// All that the conventions ask about a type.
struct TypeShape {
    size: u64,
    is_aggregate: bool,
    is_complex: bool,
    /// Empty for a large aggregate.
    scalars: Vec<Scalar>,
    /// A C++ class that cannot be copied bit by bit, so that its address is passed.
    is_indirect: bool,
}

struct Convention {
    machine: Architecture,
    word: u64,
    flags: u32,
}

/// Why the parameter that follows `earlier` does not arrive in the argument register of its own number.
/// None if it does. The error says what is not known of the convention.
pub fn shift(
    target: &Target<'_, '_>,
    frame: &Frame<'_, '_>,
    earlier: &[VariableDie<'_, '_>],
) -> Result<Option<RegisterShift>, String> {
    if !follows_c_convention(frame.subprogram) {
        return Err("this language's calling convention is not known here".to_owned());
    }
    let convention = Convention {
        machine: target.machine,
        word: frame.point.unit.address_size().max(1).into(),
        flags: target.program().header().abi_flags,
    };
    let result = frame.return_type();
    let (mut taken, mut shift) = (0, None);
    if result.kind() != TypeKind::Void && result.is_known() {
        let is_indirect =
            TypeShape::of(result).and_then(|shape| convention.returns_indirectly(&shape));
        if is_indirect.ok_or("how its result is returned is not known here")? {
            (taken, shift) = (1, Some(RegisterShift::Result));
        }
    }
    let available = machine::argument_registers(target.machine).len() as u64;
    for (index, parameter) in earlier.iter().enumerate() {
        let name = || parameter.name().unwrap_or_else(|| "??".to_owned());
        let after = TypeShape::of(parameter.ty())
            .and_then(|shape| convention.take(&shape, taken, available));
        taken = after
            .ok_or_else(|| format!("how `{}` before it is passed is not known here", name()))?;
        if taken != index as u64 + 1 {
            shift.get_or_insert_with(|| RegisterShift::Parameter(name()));
        }
    }
    Ok(if taken == earlier.len() as u64 {
        None
    } else {
        shift
    })
}

fn follows_c_convention(function: Die<'_, '_>) -> bool {
    let family = [
        DW_LNAME_C,
        DW_LNAME_C_plus_plus,
        DW_LNAME_ObjC,
        DW_LNAME_ObjC_plus_plus,
    ];
    (function.unit.language()).is_none_or(|language| family.contains(&language))
}

impl Convention {
    /// Whether the address of the result takes the first argument register.
    fn returns_indirectly(&self, shape: &TypeShape) -> Option<bool> {
        let is_large = shape.size > 2 * self.word;
        Some(match self.machine {
            // AArch64 passes the result's address in x8, which is no argument register.
            Architecture::Aarch64 => false,
            _ if shape.is_indirect => true,
            Architecture::X86_64 => shape.is_aggregate && (is_large || shape.is_unaligned()),
            Architecture::S390 => shape.is_aggregate || shape.is_complex || shape.size > 8,
            Architecture::Ppc64 if self.flags & EF_PPC64_ABI != 2 => shape.is_aggregate,
            Architecture::Ppc64 => shape.is_aggregate && is_large && !shape.is_homogeneous(8),
            Architecture::Arm if shape.is_aggregate || shape.is_complex => {
                shape.size > 4 && !self.is_in_vfp_registers(shape)?
            }
            Architecture::Arm => false,
            Architecture::RiscV | Architecture::LoongArch => {
                is_large && self.flattened(shape).is_none()
            }
            _ => return None,
        })
    }

    /// How many integer registers are taken after a parameter, given how many were before it.
    fn take(&self, shape: &TypeShape, taken: u64, available: u64) -> Option<u64> {
        let words = shape.size.div_ceil(self.word);
        let is_large = shape.size > 2 * self.word;
        let aligned = if shape.alignment() > self.word {
            taken.next_multiple_of(2)
        } else {
            taken
        };
        let count = match self.machine {
            _ if shape.is_indirect => 1,
            Architecture::X86_64 if is_large || shape.is_unaligned() => 0,
            Architecture::X86_64 => {
                let is_integer = |&eightbyte: &u64| {
                    let mut integers = shape.scalars.iter().filter(|scalar| !scalar.is_float);
                    integers.any(|scalar| {
                        scalar.offset < 8 * eightbyte + 8
                            && scalar.offset + scalar.size > 8 * eightbyte
                    })
                };
                let needed = (0..words).filter(is_integer).count() as u64;
                // What does not fit goes on the stack whole, and leaves the registers to later ones.
                if taken + needed > available {
                    0
                } else {
                    needed
                }
            }
            Architecture::Aarch64 if shape.is_homogeneous(4) => 0,
            Architecture::Aarch64 if is_large => 1,
            Architecture::Arm if self.is_in_vfp_registers(shape)? => 0,
            Architecture::Arm if shape.scalars.is_empty() && shape.size > 0 => return None,
            Architecture::Aarch64 | Architecture::Arm => return aligned.checked_add(words),
            // Compilers disagree on when these start at an even register.
            Architecture::Ppc64 if aligned != taken => return None,
            // Every parameter has its doublewords of the save area, and a register for each.
            Architecture::Ppc64 if shape.is_complex => words.max(2),
            Architecture::Ppc64 => words,
            Architecture::S390 => {
                let is_one_float =
                    matches!(shape.scalars[..], [only] if only.is_float && only.size == shape.size);
                u64::from(!(is_one_float && shape.size <= 8))
            }
            Architecture::RiscV | Architecture::LoongArch => match self.flattened(shape) {
                Some(integers) => integers,
                None if is_large => 1,
                None => words,
            },
            _ => return None,
        };
        taken.checked_add(count)
    }

    /// Whether 32-bit Arm passes the type in floating-point registers. None where that depends on the
    /// float ABI, which only a linked file's flags state.
    fn is_in_vfp_registers(&self, shape: &TypeShape) -> Option<bool> {
        if !shape.is_homogeneous(4) || self.flags & EF_ARM_ABI_FLOAT_SOFT != 0 {
            return Some(false);
        }
        (self.flags & EF_ARM_ABI_FLOAT_HARD != 0).then_some(true)
    }

    /// The bytes of a floating-point argument register, on the machines whose flags state it. It is 0
    /// where floats go in integer registers.
    fn float_register_size(&self) -> u64 {
        match self.machine {
            Architecture::RiscV => [0, 4, 8, 16][(self.flags as usize >> 1) & 3],
            Architecture::LoongArch => [0, 0, 4, 8][self.flags as usize & 3],
            _ => 0,
        }
    }

    /// RISC-V and LoongArch pass one or two scalars separately if one is a float. The result is how
    /// many of them are integers.
    fn flattened(&self, shape: &TypeShape) -> Option<u64> {
        let fits = |scalar: &Scalar| {
            scalar.size
                <= if scalar.is_float {
                    self.float_register_size()
                } else {
                    self.word
                }
        };
        let integers = shape
            .scalars
            .iter()
            .filter(|scalar| !scalar.is_float)
            .count();
        let is_flat = shape.scalars.len() <= 2
            && integers < shape.scalars.len()
            && shape.scalars.iter().all(fits);
        is_flat.then_some(integers as u64)
    }
}

impl TypeShape {
    /// None for a vector, and for a type of which the DWARF says too little.
    fn of(ty: Type<'_, '_>) -> Option<Self> {
        let mut shape = Self {
            size: ty.size()?,
            is_aggregate: matches!(ty.kind(), TypeKind::Struct | TypeKind::Union),
            is_complex: ty.kind() == TypeKind::Base(DW_ATE_complex_float),
            scalars: Vec::new(),
            is_indirect: false,
        };
        let stated = (ty.peeled().die()?.entry()?).unsigned(DW_AT_calling_convention);
        if stated == Some(DW_CC_pass_by_reference.0.into()) {
            shape.is_indirect = true;
            return Some(shape);
        }
        let (mut waiting, mut visits) = (vec![(ty, 0u64)], 0);
        while let Some((ty, offset)) = waiting.pop() {
            visits += 1;
            if visits > 16 * MAX_SCALARS {
                return None;
            }
            let die = ty.peeled().die()?;
            let mut add = |offset, size, is_float| {
                shape.scalars.push(Scalar {
                    offset,
                    size,
                    is_float,
                })
            };
            match ty.kind() {
                // GCC does not say whether a class is trivially copyable (DWARF 5 §5.7.1).
                TypeKind::Struct | TypeKind::Union
                    if stated.is_none() && may_be_nontrivial(die) =>
                {
                    return None;
                }
                TypeKind::Array if has(die, DW_AT_GNU_vector) => return None,
                TypeKind::Struct | TypeKind::Union => {
                    for member in ty.members() {
                        let start = offset.checked_add(member.offset)?;
                        match member.bits {
                            Some(_) => add(start, 1, false),
                            None => waiting.push((member.ty, start)),
                        }
                    }
                }
                TypeKind::Array => {
                    let element = ty.element()?;
                    let (size, count) = (element.size()?, ty.count().unwrap_or(0));
                    for index in 0..count.min(MAX_SCALARS as u64) {
                        waiting.push((element, offset.checked_add(index.checked_mul(size)?)?));
                    }
                }
                TypeKind::Base(DW_ATE_complex_float) => {
                    let half = ty.size()? / 2;
                    add(offset, half, true);
                    add(offset.checked_add(half)?, half, true);
                }
                TypeKind::Base(DW_ATE_float | DW_ATE_decimal_float) => {
                    add(offset, ty.size()?, true)
                }
                TypeKind::Base(_) | TypeKind::Pointer | TypeKind::Enum => {
                    add(offset, ty.size()?, false)
                }
                _ => return None,
            }
        }
        if shape.size > MAX_INSPECTED_SIZE {
            shape.scalars.clear();
        }
        let is_inside = |scalar: &Scalar| {
            scalar
                .offset
                .checked_add(scalar.size)
                .is_some_and(|end| end <= shape.size)
        };
        shape.scalars.iter().all(is_inside).then_some(shape)
    }

    fn alignment(&self) -> u64 {
        self.scalars
            .iter()
            .map(|scalar| scalar.size)
            .max()
            .unwrap_or(1)
    }

    fn is_unaligned(&self) -> bool {
        (self.scalars.iter()).any(|scalar| scalar.offset % scalar.size.max(1) != 0)
    }

    /// Whether it consists of at most `limit` floats of one size.
    fn is_homogeneous(&self, limit: u64) -> bool {
        self.scalars.first().is_some_and(|first| {
            (self.scalars.iter()).all(|scalar| scalar.is_float && scalar.size == first.size)
                && self.size <= limit * first.size
        })
    }
}

/// Whether a class has a virtual table, or a constructor or destructor of its own.
fn may_be_nontrivial(class: Die<'_, '_>) -> bool {
    let name = |die| crate::attributes::string(die, DW_AT_name).unwrap_or_default();
    let stem = name(class)
        .split(|&byte| byte == b'<')
        .next()
        .unwrap_or_default();
    class.children().any(|(tag, die)| {
        has(die, DW_AT_virtuality)
            || (tag == DW_TAG_subprogram && (name(die) == stem || name(die).starts_with(b"~")))
    })
}
