//! Qualcomm Hexagon.
//!
//! Each half of a duplex or a compound word is an operation. A constant extender belongs to the
//! operation after it, and a `nop` is padding.

use super::{Description, Encoded, Pattern, Target};

pub struct Hexagon;

/// Spellings that differ between the assembly and the disassembly, in the form of `Pattern::shape`.
const ALIASES: [(&str, &str); 9] = [
    (":nt", ""),
    (":t", ""),
    ("(gp+#", "(#"),
    ("CONST64(", "memd("),
    ("CONST32(", "memw("),
    ("allocframe(r29,#):raw", "allocframe(#)"),
    ("r31:30=dealloc_return(r30)", "dealloc_return"),
    ("r31:30=deallocframe(r30)", "deallocframe"),
    (":raw", ""),
];
/// The mnemonics that are followed by an address with no `#`.
const BEFORE_TARGET: [&str; 6] = ["call ", "jump ", "jump:t ", "jump:nt ", "loop0(", "loop1("];

/// Bits 15 and 14 of a word. A packet ends at a word where both are set, or at a duplex, where neither is.
const PARSE_BITS: u32 = 0xc000;
const NOP: u32 = 0x7f00_0000;
const MAX_PACKET_WORDS: usize = 4;
/// For `jump` and `call`, and then for their conditional forms: the bits that identify them, their
/// values, and the bits that hold the distance in words.
const BRANCHES: [(u32, u32, u32); 2] = [
    (0xfc00_0000, 0x5800_0000, 0x01ff_3ffe),
    (0xfe00_0000, 0x5c00_0000, 0x00df_20fe),
];

fn words(code: &[u8]) -> impl DoubleEndedIterator<Item = u32> {
    code.as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
}

fn ends_packet(word: u32) -> bool {
    [0, PARSE_BITS].contains(&(word & PARSE_BITS))
}

fn pattern(text: &str) -> Pattern {
    let (mut shape, mut values, mut at) = (String::new(), Vec::new(), 0);
    let mut symbols = Vec::new();
    while let Some(c) = text[at..].chars().next() {
        let before = &text[..at];
        let is_target =
            before.ends_with([' ', '(']) && BEFORE_TARGET.iter().any(|word| before.ends_with(word));
        if c == '#' || is_target {
            let rest = text[at..].trim_start_matches('#');
            let (value, length) = value(rest);
            shape.push('#');
            values.push(value);
            symbols.extend(value.is_none().then(|| rest[..length].to_owned()));
            at = text.len() - rest.len() + length.max((c != '#').into());
        } else {
            shape.extend((c != ' ').then_some(c));
            at += c.len_utf8();
        }
    }
    // The constant goes to a pool, and the operation gets its address.
    if shape.contains("CONST") {
        values.fill(None);
    }
    for (from, to) in ALIASES {
        if shape.contains(from) {
            shape = shape.replace(from, to);
        }
    }
    // A duplex has no zxtb of its own, and the assembler takes either for the other.
    if let Some((destination, operand)) = shape
        .strip_suffix(')')
        .and_then(|shape| shape.split_once("=zxtb("))
    {
        shape = format!("{destination}=and({operand},#)");
        values.push(Some(255));
    }
    Pattern {
        shape,
        values,
        symbols,
    }
}

/// The number or the expression at the start of the text, and its length.
fn value(text: &str) -> (Option<u32>, usize) {
    let digits = text.trim_start_matches('-');
    if !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return (None, crate::metadata::first_value(text).len());
    }
    let sign = text.len() - digits.len();
    let digits = &digits[..digits
        .find(|c: char| !c.is_ascii_alphanumeric())
        .unwrap_or(digits.len())];
    let number = digits
        .strip_prefix("0x")
        .map_or(digits.parse(), |digits| u64::from_str_radix(digits, 16))
        .ok();
    (number.map(|number| if sign > 0 { number.wrapping_neg() } else { number } as u32), sign + digits.len())
}

/// An operation's text without the symbol that the disassembler puts after an address.
fn bare(encoded: &str) -> &str {
    encoded.split(" <").next().unwrap_or(encoded)
}

fn is_counted(op: &&str) -> bool {
    !op.is_empty() && *op != "nop" && !op.starts_with("immext(")
}

impl Target for Hexagon {
    fn description(&self) -> &'static Description {
        &Description {
            machine: "hexagon",
            number: object::elf::EM_HEXAGON,
            max_ops: 4,
            word_size: 4,
            padding: "nop",
            padding_packet: &[0x00, 0xc0, 0x00, 0x7f],
            inline_assembly: ["//# InlineAsm Start", "//# InlineAsm End"],
            keep_order: &[
                "--disable-hexagon-shuffle",
                "--mno-compound",
                "--mno-pairing",
            ],
            from_clang: &["--machine-sink-split=0"],
            small_data: Some(("--hexagon-small-data-threshold", 8)),
            unrecorded: &["--hexagon-autohvx"],
        }
    }

    fn translate(&self, option: &str, rest: &mut dyn Iterator<Item = &str>) -> Option<String> {
        let limit = match option {
            "-G" => rest.next(),
            _ => ["-G=", "-G", "-msmall-data-threshold="]
                .iter()
                .find_map(|name| option.strip_prefix(name)),
        };
        Some(format!("--hexagon-small-data-threshold={}", limit?))
    }

    fn is_operation(&self, opcode: &str) -> bool {
        !opcode.starts_with("ENDLOOP") && !["A2_nop", "A4_ext"].contains(&opcode)
    }

    /// A tail call becomes a jump by a change of its opcode alone.
    fn missing_operands(&self, instruction: &str) -> &'static str {
        let is_tail_call = instruction.contains("J2_jump") && !instruction.contains("$pc");
        if is_tail_call {
            ", implicit-def $pc"
        } else {
            ""
        }
    }

    fn assembly<'t>(&self, text: &'t str) -> Vec<Vec<&'t str>> {
        let operations = |packet: &'t str| {
            let lines = packet
                .lines()
                .map(str::trim)
                .take_while(|line| !line.starts_with('}'));
            lines
                .flat_map(|line| line.split(';'))
                .map(str::trim)
                .filter(is_counted)
                .collect::<Vec<_>>()
        };
        text.split("\t{\n")
            .skip(1)
            .map(operations)
            .filter(|ops| !ops.is_empty())
            .collect()
    }

    /// A word's line is `ADDRESS:\tBYTES\tWORD { \tTEXT; \tTEXT } :endloop0`.
    fn disassembly(&self, text: &str) -> Vec<Encoded> {
        let mut packets: Vec<Encoded> = Vec::new();
        let mut is_open = false;
        for line in text.lines() {
            // The disassembler starts again at a symbol's line, `ADDRESS <NAME>:`. Data before a function,
            // as from -fsanitize=function, can look like a packet that runs into it.
            if let Some((start, _)) = line.split_once(" <")
                && let Ok(start) = u64::from_str_radix(start, 16)
            {
                packets.truncate(packets.partition_point(|packet| packet.address < start));
                is_open = false;
                continue;
            }
            let Some((address, rest)) = line.trim_start().split_once(':') else {
                continue;
            };
            let Ok(address) = u64::from_str_radix(address, 16) else {
                continue;
            };
            let text = rest.splitn(4, '\t').nth(3).unwrap_or("<unknown>");
            if !is_open {
                packets.push(Encoded {
                    address,
                    ops: Vec::new(),
                });
            }
            let (text, closed) = text
                .split_once(" }")
                .map_or((text, false), |(text, _)| (text, true));
            is_open = !closed && text != "<unknown>";
            if let Some(packet) = packets.last_mut() {
                let ops = text.split(';').map(str::trim).filter(is_counted);
                packet.ops.extend(ops.map(str::to_owned));
            }
        }
        packets
    }

    fn pattern(&self, text: &str) -> Pattern {
        pattern(bare(text))
    }

    /// Slot 1 stores before slot 0 does, so swapping two stores could change the result.
    fn keeps_order(&self, first: &Pattern, second: &Pattern) -> bool {
        let store = first.shape.split_once(")=");
        first.shape == second.shape && store.is_some_and(|(to, _)| to.contains("mem"))
    }

    /// Until it is linked, the disassembly has a zero in place of a symbol. A local label says less than its address.
    fn text(&self, source: &str, encoded: &str) -> String {
        let names_symbol = pattern(source).values.contains(&None) && !source.contains(".LBB");
        if names_symbol { source } else { bare(encoded) }.to_owned()
    }

    fn movable_text(&self, text: &str, address: u64) -> String {
        let target = |word: &&str| {
            let start = text.find(word)? + word.len();
            let (target, length) = value(text[start..].trim_start_matches('#'));
            let end = text.len() - text[start..].trim_start_matches('#').len() + length;
            Some((
                start..end,
                target?.wrapping_sub(address as u32).cast_signed(),
            ))
        };
        let mut text_from_packet = text.to_owned();
        if let Some((place, distance)) = BEFORE_TARGET.iter().find_map(target) {
            let sign = if distance < 0 { '-' } else { '+' };
            text_from_packet
                .replace_range(place, &format!(".{sign}{:#x}", distance.unsigned_abs()));
        }
        text_from_packet
    }

    /// From V60 on, the version is spelt in hexadecimal digits. Bit 15 marks a tiny core.
    fn processor(&self, flags: object::elf::FileFlags) -> Option<String> {
        let tiny = if flags.0 & 0x8000 != 0 { "t" } else { "" };
        match flags.0 & 0x3ff {
            4 => Some("hexagonv5".to_owned()),
            5 => Some("hexagonv55".to_owned()),
            version @ 0x60.. => Some(format!("hexagonv{version:x}{tiny}")),
            _ => None,
        }
    }

    fn packet_at(&self, code: &[u8]) -> Option<(usize, bool)> {
        let count = words(code).take(MAX_PACKET_WORDS).position(ends_packet)? + 1;
        let is_nop = |word: u32| word & !PARSE_BITS == NOP && word & PARSE_BITS != 0;
        Some((4 * count, words(code).take(count).all(is_nop)))
    }

    /// A distance counts from the start of the packet.
    fn branch_at(&self, code: &[u8], offset: usize) -> Option<(u32, i64)> {
        let word = words(code.get(offset..)?).next()?;
        let is_duplex = word & PARSE_BITS == 0;
        let &(_, _, field) = BRANCHES
            .iter()
            .find(|&&(mask, opcode, _)| word & mask == opcode && !is_duplex)?;
        let mut distance = 0_i64;
        for bit in (0..32).rev().filter(|bit| field >> bit & 1 == 1) {
            distance = distance << 1 | i64::from(word >> bit & 1);
        }
        let unused = 64 - field.count_ones();
        let distance = distance << unused >> unused;
        let earlier = words(&code[..offset])
            .rev()
            .take_while(|&word| !ends_packet(word))
            .count();
        Some((word & !field, (offset - 4 * earlier) as i64 + 4 * distance))
    }

    /// A relocation leaves the instruction class and the parse bits unchanged. A duplex has its class in bits 31 to 29 and 13.
    fn may_be_relocated_to(&self, word: &[u8], linked: &[u8]) -> bool {
        let [Ok(word), Ok(linked)] =
            [word, linked].map(|bytes| bytes.try_into().map(u32::from_le_bytes))
        else {
            return false;
        };
        let kept = if word & 0xc000 == 0 {
            0xe000_e000
        } else {
            0xf000_c000
        };
        (word ^ linked) & kept == 0
    }
}
