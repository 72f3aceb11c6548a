//! A machine's description as its author wrote it. The doc comments here are the schema's descriptions.

use std::collections::HashSet;

use opdwarf_codes::{Effect, MachineDescription, RelocationMeaning, RelocationTypes, Width};
use opdwarf_yaml::{Decode, Decoder, Mistakes, Name, Node, Number, mapping, schema};

use super::register_list::RegisterList;

/// The most relocation types that a description may list. The reader searches them in order.
const MAX_TYPES: usize = 1024;

mapping! {
    /// A machine, for dwgen, dwlint and inline-chain.
    Description {
        /// The version of the description format.
        required version: Number<1, 1>,
        /// What messages call the machine.
        required name: Name,
        /// The e_machine of its files.
        required number: Number<0, 0xffff>,
        /// The e_flags that dwgen writes. Default: the usual ones for this number, which as a rule are 0.
        optional flags: Number<0, 0xffff_ffff>,
        /// The EI_OSABI that dwgen writes. Default: the usual one for this number, which as a rule is 0.
        optional os_abi: Number<0, 0xff>,
        /// The size of an address in DWARF, in bytes. With 8 a file is ELF64, and else ELF32.
        required address_size: Number<2, 8>,
        /// The order of a number's bytes.
        required byte_order: Order,
        /// The most operations that a bundle holds.
        optional max_ops: Number<1, 255>,
        /// The size of the smallest bundle in bytes.
        optional min_inst_length: Number<1, 255>,
        /// The DWARF number of every register, by its name or by a run such as r0..r15. A number is shown by its first name.
        optional registers: RegisterList,
        /// The kind of relocation section that dwgen writes. Required with `relocations`.
        optional relocation_format: RelocationFormat,
        /// The relocation types that its objects have in debug sections and in .eh_frame.
        optional relocations: Vec<RelocationEntry>,
    }
}

mapping! {
    /// A relocation type.
    RelocationEntry {
        /// Its number in r_info.
        required r#type: Number<0, 0xffff_ffff>,
        /// What the assembler's .reloc calls it.
        optional name: Name,
        /// What it does with its symbol and addend.
        required effect: EffectWord,
        /// The size of its field: 8, 16, 24 and so on up to 64, the low 6 bits of a byte, or uleb128.
        optional bits: Bits,
        /// For pc_relative and thread_local, a number that is taken from the value. Default: 0.
        optional bias: Number<0, 0xffff_ffff>,
        /// Whether the field's contents are added too, although a RELA entry has an addend. Default: false.
        optional adds_contents: bool,
    }
}

/// Whether a machine is big-endian.
#[derive(Clone, Copy)]
pub struct Order(bool);

opdwarf_yaml::words!(Order { "little" => Self(false), "big" => Self(true) });

/// Whether a relocation entry has an addend.
#[derive(Clone, Copy)]
pub struct RelocationFormat(bool);

opdwarf_yaml::words!(RelocationFormat { "rel" => Self(false), "rela" => Self(true) });

/// An effect, and whether it is for section offsets alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EffectWord(pub(super) Effect, pub(super) bool);

pub(super) const EFFECTS: [(&str, EffectWord); 9] = [
    ("none", EffectWord(Effect::Nothing, false)),
    ("absolute", EffectWord(Effect::Set, false)),
    ("section_offset", EffectWord(Effect::Set, true)),
    ("pc_relative", EffectWord(Effect::Relative, false)),
    ("thread_local", EffectWord(Effect::ThreadLocal, false)),
    ("add", EffectWord(Effect::Add, false)),
    ("subtract", EffectWord(Effect::Subtract, false)),
    (
        "subtract_from_next",
        EffectWord(Effect::SubtractFromNext, false),
    ),
    ("keep", EffectWord(Effect::Keep, false)),
];

schema!(; EffectWord, {"enum": EFFECTS.map(|(word, _)| word)});

impl Decode for EffectWord {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        Some(EFFECTS[decoder.word(&node, key, &EFFECTS.map(|(word, _)| word))?].1)
    }
}

/// The size of a relocated field.
#[derive(Clone, Copy)]
pub struct Bits(Width);

schema!(; Bits, {"enum": [6, 8, 16, 24, 32, 40, 48, 56, 64, "uleb128"]});

impl Decode for Bits {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let width = match (decoder.integer(&node), decoder.scalar(&node)) {
            (Some(bits @ 1..=64), _) => Some(Width::Bits(bits as u8)),
            (_, Some(word)) if word.eq_ignore_ascii_case("uleb128") => Some(Width::Uleb128),
            _ => None,
        };
        let valid = width.filter(|width| width.is_valid()).map(Self);
        valid.or_else(|| decoder.expected(&node, key, "a multiple of 8 up to 64, or 6, or uleb128"))
    }
}

impl Description {
    /// The machine that this describes. None if a mistake that was reported leaves it unknown.
    pub fn resolve(&self, mistakes: &mut Mistakes) -> Option<MachineDescription> {
        let address_size = self
            .address_size
            .spanned()
            .and_then(|(size, span)| match size.0 {
                2..=4 | 8 => Some(size.0 as u8),
                _ => mistakes
                    .add(span, "`address_size` needs 2, 3, 4 or 8 (bytes)")
                    .none(),
            });
        let relocations = self.relocation_types(address_size, mistakes);
        let (name, number) = (&*self.name.get()?.0, self.number.get()?.0 as u16);
        let mut machine = MachineDescription::new(name, number, address_size?);
        machine.is_big_endian = self.byte_order.get()?.0;
        machine.flags = self.flags.get().map(|flags| flags.0 as u32);
        machine.os_abi = self.os_abi.get().map(|os_abi| os_abi.0 as u8);
        machine.max_ops = self.max_ops.get().map(|count| count.0 as u8);
        machine.min_inst_length = self.min_inst_length.get().map(|size| size.0 as u8);
        if let Some(registers) = self.registers.get() {
            machine.registers = registers.0.clone();
        }
        machine.relocations = relocations;
        Some(machine)
    }

    fn relocation_types(
        &self,
        address_size: Option<u8>,
        mistakes: &mut Mistakes,
    ) -> Option<RelocationTypes> {
        if let (Some(span), true) = (self.relocation_format.span(), self.relocations.is_absent()) {
            mistakes.add(span, "`relocation_format` needs `relocations` beside it");
        }
        let (entries, span) = self.relocations.spanned()?;
        if self.relocation_format.is_absent() {
            mistakes
                .add(span, "`relocations` needs `relocation_format` beside it")
                .help("give `rela` if the machine's objects have .rela.debug_info, and `rel` for .rel.debug_info");
        }
        if entries.len() > MAX_TYPES {
            let message = format!("a machine may have at most {MAX_TYPES} relocation types");
            return mistakes.add(span, message).none();
        }
        let (mut described, mut seen) = (RelocationTypes::default(), HashSet::new());
        for entry in entries {
            if let Some((&Number(r_type), span)) = entry.r#type.spanned() {
                if !seen.insert(r_type) {
                    mistakes.add(span, format!("the relocation type {r_type} is given twice"));
                } else if r_type > 0xff && address_size.is_some_and(|size| size < 8) {
                    mistakes.add(span, "a relocation type has only 8 bits in an ELF32 file");
                }
            }
            described.types.extend(entry.resolve(mistakes));
        }
        described.has_addend = self.relocation_format.get()?.0;
        Some(described)
    }
}

impl RelocationEntry {
    fn resolve(&self, mistakes: &mut Mistakes) -> Option<RelocationMeaning> {
        if let Some((Name(name), span)) = self.name.spanned()
            && !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            mistakes.add(
                span,
                "a relocation's name may have only letters, digits and `_`",
            );
        }
        let (&EffectWord(effect, is_section_offset), effect_span) = self.effect.spanned()?;
        let has_field = !matches!(effect, Effect::Nothing | Effect::SubtractFromNext);
        let width = match self.bits.spanned() {
            Some((bits, _)) if has_field => bits.0,
            Some((_, span)) => {
                let message = "this effect changes no field, so it takes no `bits`";
                return mistakes.add(span, message).none();
            }
            // A marker such as R_RISCV_RELAX keeps a field of no size.
            None if has_field && effect != Effect::Keep && self.bits.is_absent() => {
                let message = "this effect needs `bits`, the size of its field";
                return mistakes.add(effect_span, message).none();
            }
            None => Width::Bits(0),
        };
        if let Some(span) = self.bias.span()
            && !matches!(effect, Effect::Relative | Effect::ThreadLocal)
        {
            mistakes.add(
                span,
                "`bias` is for the effects pc_relative and thread_local",
            );
        }
        let mut meaning = RelocationMeaning::new(self.r#type.get()?.0 as u32, effect, width);
        meaning.name = self.name.get().map(|name| name.0.to_string());
        meaning.is_section_offset = is_section_offset;
        meaning.bias = self.bias.get().map_or(0, |bias| bias.0);
        meaning.adds_contents = self.adds_contents.copied().unwrap_or(false);
        Some(meaning)
    }
}
