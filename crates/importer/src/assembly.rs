//! The assembly that `llc` prints, which gives each operation of the machine IR its text.

use std::collections::HashMap;

use opdwarf_yaml::parse_integer;

use crate::target::Target;

/// A packet's operations, or an `asm` statement, which has any number of packets.
pub enum AsmStep<'t> {
    Packet(Vec<&'t str>),
    InlineAssembly(Vec<Item<'t>>),
}

/// What an `asm` statement puts in the function's section.
pub enum Item<'t> {
    Packet(Vec<&'t str>),
    /// A point where the assembler may have put packets that hold only padding.
    Padding,
    /// The size is None where only the assembler knows it.
    Data {
        size: Option<u64>,
        text: &'t str,
    },
    Align {
        bytes: u64,
        text: &'t str,
    },
}

impl AsmStep<'_> {
    pub fn has_data(&self) -> bool {
        let is_data = |item: &Item<'_>| matches!(item, Item::Data { .. });
        matches!(self, Self::InlineAssembly(items) if items.iter().any(is_data))
    }

    /// Whether the code may refer to an address outside the function. A label that starts with `.L` is the
    /// function's own, or else lies in another section and has a relocation.
    pub fn reaches_outside(&self, function: &str, target: &dyn Target) -> bool {
        let names_other = |op: &&str| {
            let symbols = target.pattern(op).symbols;
            symbols
                .iter()
                .any(|symbol| !symbol.starts_with(".L") && symbol != function)
        };
        match self {
            Self::Packet(ops) => ops.iter().any(names_other),
            Self::InlineAssembly(items) => items.iter().any(|item| match item {
                Item::Packet(ops) => ops.iter().any(names_other),
                Item::Data { text, .. } => {
                    let (_, operands) = split_directive(text);
                    !operands.starts_with('"')
                        && operands
                            .split(',')
                            .any(|operand| parse_integer(operand).is_none())
                }
                Item::Align { .. } | Item::Padding => false,
            }),
        }
    }
}

/// Splits `llc`'s assembly into the packets and `asm` statements of each function, by symbol name.
pub fn parse<'t>(text: &'t str, target: &dyn Target) -> HashMap<String, Vec<AsmStep<'t>>> {
    let [start, end] = target.description().inline_assembly;
    let mut functions = HashMap::new();
    let mut section = ".text";
    // Each function starts after its `.type` directive and ends at an `.Lfunc_end` label.
    for part in text.split("\n.Lfunc_end") {
        let (before, _) = part
            .split_once(start)
            .filter(|(before, _)| before.contains(",@function\n"))
            .unwrap_or((part, ""));
        let Some((declared, _)) = before.rsplit_once(",@function\n") else {
            continue;
        };
        section = declared
            .lines()
            .filter_map(section_switch)
            .next_back()
            .unwrap_or(section);
        let name = declared
            .rsplit_once("\t.type\t")
            .unwrap_or_default()
            .1
            .trim_matches('"');
        let mut steps = Vec::new();
        for (index, piece) in part[declared.len()..].split(start).enumerate() {
            let (inline, rest) = match piece.split_once(end) {
                Some(halves) if index > 0 => halves,
                _ => ("", piece),
            };
            steps.extend(
                (index > 0).then(|| AsmStep::InlineAssembly(items(inline, section, target))),
            );
            steps.extend(target.assembly(rest).into_iter().map(AsmStep::Packet));
        }
        functions.insert(name.to_owned(), steps);
    }
    functions
}

/// A directive's name and its operands.
fn split_directive(line: &str) -> (&str, &str) {
    let (name, operands) = line
        .trim()
        .split_once(['\t', ' '])
        .unwrap_or((line.trim(), ""));
    (name, operands.trim())
}

/// The section that this line switches to.
fn section_switch(line: &str) -> Option<&str> {
    match split_directive(line) {
        (".section", operands) => operands.split(',').next(),
        (name @ (".text" | ".data" | ".bss"), _) => Some(name),
        _ => None,
    }
}

/// `llc` has parsed the statement, so it has only the directives that LLVM itself prints.
fn items<'t>(statement: &'t str, own_section: &str, target: &dyn Target) -> Vec<Item<'t>> {
    let (mut items, mut is_in_function) = (Vec::new(), true);
    let (mut done, mut offset) = (0, 0);
    // The last, empty line flushes the packets after the last directive.
    for line in statement.split_inclusive('\n').chain([""]) {
        let start = offset;
        offset += line.len();
        if !line.is_empty() && !line.starts_with("\t.") {
            continue;
        }
        if is_in_function {
            items.extend(
                target
                    .assembly(&statement[done..start])
                    .into_iter()
                    .map(Item::Packet),
            );
            items.extend(
                statement[done..start]
                    .contains('{')
                    .then_some(Item::Padding),
            );
            items.extend(directive(line.trim()));
        }
        done = offset;
        if let Some(section) = section_switch(line) {
            is_in_function = section == own_section;
        }
    }
    items
}

/// The data or alignment that a directive writes. None if it writes nothing.
fn directive(text: &str) -> Option<Item<'_>> {
    let (name, operands) = split_directive(text);
    let number = |index: usize| u64::try_from(parse_integer(operands.split(',').nth(index)?)?).ok();
    let size = match name {
        ".byte" => Some(operands.split(',').count() as u64),
        ".half" | ".short" => Some(2),
        ".word" | ".long" => Some(4),
        ".quad" => Some(8),
        ".space" | ".zero" => number(0),
        ".fill" => number(0)
            .zip(number(1))
            .and_then(|(count, size)| count.checked_mul(size)),
        ".ascii" => Some(string_size(operands)),
        ".asciz" | ".string" => Some(string_size(operands) + 1),
        ".org" | ".uleb128" | ".sleb128" | ".nops" => None,
        ".p2align" | ".p2alignw" | ".p2alignl" => {
            let bytes = 1_u64.checked_shl(u32::try_from(number(0)?).ok()?)?;
            return Some(Item::Align { bytes, text });
        }
        _ => return None,
    };
    Some(Item::Data { size, text })
}

/// The bytes of a quoted string, whose escapes are one character or three octal digits.
fn string_size(quoted: &str) -> u64 {
    let (mut rest, mut size) = (quoted.as_bytes(), 0_u64);
    while !rest.is_empty() {
        let length = match rest {
            [b'\\', b'0'..=b'7', _, _, ..] => 4,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
        (rest, size) = (&rest[length..], size + 1);
    }
    size.saturating_sub(2)
}
