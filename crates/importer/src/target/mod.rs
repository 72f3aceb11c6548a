//! What differs between LLVM's VLIW targets. A new target needs a file here and an item in `TARGETS`.

pub mod hexagon;

use object::elf;

use crate::error::Error;
use crate::image::Image;

const TARGETS: [&dyn Target; 1] = [&hexagon::Hexagon];

pub struct Description {
    /// Its name in a model and in a target triple.
    pub machine: &'static str,
    pub number: elf::Machine,
    pub max_ops: u8,
    /// The size of a word in bytes. A packet is a whole number of words.
    pub word_size: usize,
    /// The text of a packet that has no operation.
    pub padding: &'static str,
    /// The bytes of such a packet, of one word.
    pub padding_packet: &'static [u8],
    /// The comments around an `asm` statement in assembly.
    pub inline_assembly: [&'static str; 2],
    /// The flags with which `llc` prints a packet's operations as the machine IR has them.
    pub keep_order: &'static [&'static str],
    /// The flags that clang's driver always gives the code generator.
    pub from_clang: &'static [&'static str],
    /// The flag for the largest variable that is small data, which `-G` sets, and its default.
    pub small_data: Option<(&'static str, u32)>,
    /// Other flags that clang's options turn on, and that leave no mark in the IR.
    pub unrecorded: &'static [&'static str],
}

/// A packet as `llvm-objdump` prints it.
pub struct Encoded {
    pub address: u64,
    /// The text of each operation, in order of `op_index`.
    pub ops: Vec<String>,
}

/// An operation's text, split into its shape and its operand values.
pub struct Pattern {
    /// The text without spaces, and with `#` for each value.
    pub shape: String,
    /// Each value in order, or None where the operand is a symbol.
    pub values: Vec<Option<u32>>,
    /// The symbols and labels that it refers to.
    pub symbols: Vec<String>,
}

impl Pattern {
    /// Whether this operation in assembly can be that one in the disassembly.
    pub fn is_encoded_as(&self, encoded: &Self) -> bool {
        let mut values = self.values.iter().zip(&encoded.values);
        self.shape == encoded.shape
            && values.all(|(stated, value)| stated.is_none() || stated == value)
    }
}

pub trait Target: Sync {
    fn description(&self) -> &'static Description;

    /// The flag of `llc` for an option of clang's that only this target has.
    fn translate(&self, option: &str, rest: &mut dyn Iterator<Item = &str>) -> Option<String>;

    /// Whether the machine IR's opcode is an operation that `op_index` counts.
    fn is_operation(&self, opcode: &str) -> bool;

    /// The implicit operands that an instruction in the machine IR lacks and `llc` asks for when it reads
    /// one, each after a comma.
    fn missing_operands(&self, instruction: &str) -> &'static str;

    /// The operations of each packet that has any, in some of `llc`'s assembly.
    fn assembly<'t>(&self, text: &'t str) -> Vec<Vec<&'t str>>;

    /// The packets of one section, by address.
    fn disassembly(&self, text: &str) -> Vec<Encoded>;

    /// An operation in assembly or in the disassembly, in a form that is the same for both.
    fn pattern(&self, text: &str) -> Pattern;

    /// Whether the assembler never swaps these two operations of a packet.
    fn keeps_order(&self, first: &Pattern, second: &Pattern) -> bool;

    /// Chooses the more informative of an operation's assembly text and its disassembly.
    fn text(&self, source: &str, encoded: &str) -> String;

    /// An operation's text with any branch target as a distance from its packet at `address`, so that
    /// the text stays true when a linker moves the code.
    fn movable_text(&self, text: &str, address: u64) -> String;

    /// The processor that a file's e_flags name, as `-mcpu` takes it.
    fn processor(&self, flags: elf::FileFlags) -> Option<String>;

    /// The size of the packet that the code starts with, and whether it is only padding.
    fn packet_at(&self, code: &[u8]) -> Option<(usize, bool)>;

    /// If the word at this offset is a call or a jump: its other bits, and its target's offset.
    fn branch_at(&self, code: &[u8], offset: usize) -> Option<(u32, i64)>;

    /// Whether a relocation can turn the one word into the other.
    fn may_be_relocated_to(&self, word: &[u8], linked: &[u8]) -> bool;
}

/// Whether a target triple names a machine whose code can be matched.
pub fn is_supported_triple(triple: &str) -> bool {
    let machine = triple.split('-').next();
    TARGETS
        .iter()
        .any(|target| Some(target.description().machine) == machine)
}

/// Whether a file that starts with these bytes is an ELF file for such a machine.
pub fn is_supported_elf(header: &[u8]) -> bool {
    const E_MACHINE: std::ops::Range<usize> = 18..20;
    let is_for = |target: &&dyn Target| {
        header.get(E_MACHINE) == Some(&target.description().number.0.to_le_bytes())
    };
    header.starts_with(&elf::ELFMAG) && TARGETS.iter().any(is_for)
}

pub fn of(image: &Image) -> Result<&'static dyn Target, Error> {
    let Some(target) = TARGETS
        .into_iter()
        .find(|target| target.description().number == image.machine)
    else {
        let known = TARGETS
            .map(|target| target.description().machine)
            .join(", ");
        return Err(Error::input(
            &image.path,
            format!(
                "its ELF machine is {}, and only code for {known} can be imported",
                image.machine.0
            ),
        ));
    };
    if image.functions.is_empty() {
        return Err(Error::input(
            &image.path,
            "it has no function with a symbol and code; give the file as it was before it was stripped",
        ));
    }
    Ok(target)
}
