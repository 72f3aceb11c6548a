//! A machine as its vendor describes it: what its psABI says that DWARF's readers and writers need.

use std::collections::{BTreeMap, HashMap};

/// The facts about one ELF machine. `opdwarf_vocabulary::read_machine` makes one from YAML.
///
/// Each part that is given replaces what is built in for the machine's number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MachineDescription {
    /// What messages call the machine.
    pub name: String,
    /// The `e_machine` value.
    pub number: u16,
    /// The `e_flags` value of the files that are written for it.
    pub flags: Option<u32>,
    /// The `EI_OSABI` value of the files that are written for it.
    pub os_abi: Option<u8>,
    /// The size of an address in DWARF: 2, 3 or 4 bytes in an ELF32 file, and 8 in an ELF64 file.
    pub address_size: u8,
    /// Whether numbers are stored with their most significant byte first.
    pub is_big_endian: bool,
    /// The most operations that a bundle holds (§6.2.4).
    pub max_ops: Option<u8>,
    /// The size of the smallest bundle in bytes (§6.2.4).
    pub min_inst_length: Option<u8>,
    /// Every register that the machine has. Empty if they are not described.
    pub registers: RegisterNames,
    /// How its objects are relocated. None if that is not described.
    pub relocations: Option<RelocationTypes>,
}

impl MachineDescription {
    /// A little-endian machine with no registers and no relocation types.
    pub fn new(name: impl Into<String>, number: u16, address_size: u8) -> Self {
        Self {
            name: name.into(),
            number,
            flags: None,
            os_abi: None,
            address_size,
            is_big_endian: false,
            max_ops: None,
            min_inst_length: None,
            registers: RegisterNames::default(),
            relocations: None,
        }
    }

    /// The registers, if any is described. They then replace all that are built in.
    pub fn described_registers(&self) -> Option<&RegisterNames> {
        (!self.registers.is_empty()).then_some(&self.registers)
    }
}

/// The names of DWARF's register numbers, which a machine's ABI assigns (§2.6.1.1.3).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisterNames {
    in_order: Vec<(String, u32)>,
    by_name: HashMap<String, u32>,
    /// The index in `in_order` of each number's first name.
    by_number: BTreeMap<u32, usize>,
}

impl RegisterNames {
    /// Adds a name, or returns false if it is taken. A number may have several, and shows its first.
    pub fn insert(&mut self, name: &str, number: u32) -> bool {
        if self.by_name.contains_key(name) {
            return false;
        }
        self.by_name.insert(name.to_owned(), number);
        self.by_number.entry(number).or_insert(self.in_order.len());
        self.in_order.push((name.to_owned(), number));
        true
    }

    /// The first name of a number.
    pub fn name(&self, number: u64) -> Option<&str> {
        let index = self.by_number.get(&u32::try_from(number).ok()?)?;
        Some(&self.in_order[*index].0)
    }

    /// The number of a name.
    pub fn number(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    /// Every name with its number, in the order in which they were added.
    pub fn all(&self) -> impl ExactSizeIterator<Item = (&str, u32)> + Clone {
        (self.in_order.iter()).map(|(name, number)| (name.as_str(), *number))
    }

    /// Whether no register has a name.
    pub fn is_empty(&self) -> bool {
        self.in_order.is_empty()
    }
}

/// The relocation types that a machine's objects have in their debug sections and `.eh_frame`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelocationTypes {
    /// Whether objects are written with `SHT_RELA`, and not `SHT_REL`. Both are read.
    pub has_addend: bool,
    /// The types. Of several that suit a field, the first is written.
    pub types: Vec<RelocationMeaning>,
}

impl RelocationTypes {
    /// The type with this number.
    pub fn get(&self, r_type: u32) -> Option<&RelocationMeaning> {
        self.types.iter().find(|known| known.r_type == r_type)
    }
}

/// What one relocation type does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelocationMeaning {
    /// The type's number in `r_info`.
    pub r_type: u32,
    /// What the assembler's `.reloc` calls it.
    pub name: Option<String>,
    /// What it does with its symbol and its addend.
    pub effect: Effect,
    /// The size of its field.
    pub width: Width,
    /// Whether it is for offsets in sections, where the machine has other types for addresses.
    pub is_section_offset: bool,
    /// How far past the field, or past the start of thread-local storage, the value counts from.
    pub bias: u64,
    /// Whether the field's contents count too, although the entry has an addend.
    pub adds_contents: bool,
}

impl RelocationMeaning {
    /// A type with no name and no peculiarity.
    pub fn new(r_type: u32, effect: Effect, width: Width) -> Self {
        Self {
            r_type,
            name: None,
            effect,
            width,
            is_section_offset: false,
            bias: 0,
            adds_contents: false,
        }
    }
}

/// The size of the field that a relocation changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Whole bytes, up to 64 bits, or the low 6 bits of one byte.
    Bits(u8),
    /// A ULEB128 that keeps its length.
    Uleb128,
}

/// What a relocation does with its symbol's value and its addend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A `NONE` type, which a linker leaves where it dropped the symbol.
    Nothing,
    /// The field holds a distance already, which only a relaxing linker changes.
    Keep,
    /// Sets the field to the symbol's value plus the addend.
    Set,
    /// Sets the field to the distance from itself.
    Relative,
    /// An offset in thread-local storage. Before the link, the best we have is that in its section.
    ThreadLocal,
    /// Adds the symbol's value and the addend to the field.
    Add,
    /// Subtracts the symbol's value and the addend from the field.
    Subtract,
    /// Subtracts from what the next relocation sets.
    SubtractFromNext,
}

impl Width {
    /// Whether a field can have this width.
    pub fn is_valid(self) -> bool {
        match self {
            Self::Bits(bits) => bits == 6 || (bits <= 64 && bits.is_multiple_of(8)),
            Self::Uleb128 => true,
        }
    }
}
