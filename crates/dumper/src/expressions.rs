//! Writes expressions and other instructions in the model's syntax, `name operand ...`, and writes
//! what does not decode as bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::operands::{Decoded, Operand};
use opdwarf_dwarf::tables::padding::leb128_size;
use opdwarf_dwarf::tables::value::Reference;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{Kind, Language, Opcode};
use opdwarf_yaml::write::hex_bytes;

use crate::dumper::Dumper;
use crate::input::{SectionOffset, Unit, fits_in_model};
use crate::labels::with_size;

/// Expressions that are nested more deeply stay as bytes.
const MAX_NESTING: usize = 16;
const BYTES_PER_LINE: usize = 32;

/// Where some instructions lie.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    /// Their section's index in `RawFile::debug`.
    pub section: usize,
    pub encoding: Encoding,
    /// The unit in which the model will have them. Without one, indexes and offsets stay numbers.
    pub unit: Option<&'c Unit>,
    /// How many expressions enclose them.
    pub nesting: usize,
}

impl<'c> Context<'c> {
    /// The context of instructions that belong to this unit.
    pub fn of(unit: &'c Unit, section: usize) -> Self {
        Self {
            unit: Some(unit),
            ..Self::outside_units(section, unit.encoding)
        }
    }

    /// The context of instructions that belong to no unit, such as those of call frames.
    pub fn outside_units(section: usize, encoding: Encoding) -> Self {
        Self {
            section,
            encoding,
            unit: None,
            nesting: 0,
        }
    }
}

/// A string as an operand in parentheses. None if it is not UTF-8, has space at an end, or has
/// unbalanced parentheses.
pub fn string_operand(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok()?;
    let depth = text.chars().try_fold(0_usize, |depth, c| {
        (depth + usize::from(c == '(')).checked_sub(usize::from(c == ')'))
    });
    (depth == Some(0) && text.trim() == text).then(|| format!("({text})"))
}

/// Bytes as `bytes` instructions, each of which fits on a line.
pub fn bytes_items(bytes: &[u8]) -> impl Iterator<Item = String> {
    let lines = bytes.chunks(BYTES_PER_LINE);
    lines.map(|line| format!("bytes {}", hex_bytes(line)))
}

impl Dumper<'_> {
    /// The items for a part of a section that is not decoded: bytes, and a number for each relocated field.
    pub fn data(&self, section: usize, place: Range<usize>) -> Vec<String> {
        let (bytes, mut items, mut done) = (self.input.bytes(section), Vec::new(), place.start);
        let relocations = &self.input.file.debug[section].relocations;
        for (&offset, &(size, _)) in relocations.range(place.clone()) {
            let mut cursor =
                self.input
                    .cursor(section, offset..place.end, self.input.default_encoding());
            if offset >= done
                && let Some(field) = cursor.operand(Kind::Unsigned(size))
            {
                items.extend(bytes_items(&bytes[done..offset]));
                // Only an address can have 3 bytes.
                let kind = if size == 3 {
                    "address".to_owned()
                } else {
                    format!("u{}", 8 * size)
                };
                items.push(format!("{kind} {}", self.number(section, &field, true)));
                done = field.place.end;
            }
        }
        items.extend(bytes_items(&bytes[done..place.end]));
        items
    }

    /// The items of an expression, with a label for each target of a branch (§2.5).
    pub fn expression(&self, place: Range<usize>, context: Context<'_>) -> Vec<String> {
        let known = self.options.vocabulary.operations(Language::Expression);
        let mut cursor = self
            .input
            .cursor(context.section, place.clone(), context.encoding);
        let operations: Vec<Decoded<'_>> = std::iter::from_fn(|| cursor.next(known).ok()).collect();
        let end = cursor.offset();
        let labels = branch_labels(&operations, end);

        let label_at = |offset: usize| labels.get(&offset).map(|label| format!("label {label}"));
        let mut items = Vec::with_capacity(operations.len());
        for operation in &operations {
            items.extend(label_at(operation.place.start));
            items.extend(self.instruction_with_labels(operation, context, &labels));
        }
        items.extend(label_at(end));
        // An unknown opcode may be followed by the offset of a DIE.
        if place.end - end > 1 {
            self.assume(Aspect::Dies);
        }
        items.extend(self.data(context.section, end..place.end));
        items
    }

    /// An instruction as one item, or as bytes if the model's syntax cannot hold an operand.
    pub fn instruction(&self, instruction: &Decoded<'_>, context: Context<'_>) -> Vec<String> {
        self.instruction_with_labels(instruction, context, &BTreeMap::new())
    }

    fn instruction_with_labels(
        &self,
        instruction: &Decoded<'_>,
        context: Context<'_>,
        labels: &BTreeMap<usize, String>,
    ) -> Vec<String> {
        let Some(mut words) = self.words_with_labels(instruction, context, labels) else {
            return self.undecoded(instruction, context);
        };
        words.insert(0, instruction.operation.name.to_string());
        self.name_register_of_opcode(instruction, &mut words);
        vec![words.join(" ")]
    }

    /// A word for each operand. None if the model's syntax cannot hold one.
    pub fn operand_words(
        &self,
        instruction: &Decoded<'_>,
        context: Context<'_>,
    ) -> Option<Vec<String>> {
        self.words_with_labels(instruction, context, &BTreeMap::new())
    }

    fn words_with_labels(
        &self,
        instruction: &Decoded<'_>,
        context: Context<'_>,
        labels: &BTreeMap<usize, String>,
    ) -> Option<Vec<String>> {
        if let Opcode::WithSubOpcode(_, sub_opcode) = instruction.operation.opcode {
            let last = instruction.place.start + leb128_size(sub_opcode.into(), false);
            let is_padded = self.input.bytes(context.section)[last] >= 0x80;
            if is_padded {
                return None;
            }
        }
        // The numbers in a `DW_RLE_*` or `DW_LLE_*` entry are addresses and sizes.
        let is_hex = instruction.operation.prefix.ends_with("LE_");
        let word = |(index, operand): (usize, &Operand)| {
            let label = branch_target(instruction, operand).and_then(|target| labels.get(&target));
            label
                .cloned()
                .or_else(|| self.register_operand(instruction, index, context))
                .or_else(|| self.operand(operand, is_hex, context))
        };
        instruction.operands.iter().enumerate().map(word).collect()
    }

    /// An instruction as raw data.
    pub fn undecoded(&self, instruction: &Decoded<'_>, context: Context<'_>) -> Vec<String> {
        if instruction.operands.iter().any(may_refer_to_die) {
            self.assume(Aspect::Dies);
        }
        if (instruction.operation.operands.iter()).any(|kind| kind.is_string_offset()) {
            self.assume(Aspect::Strings);
        }
        self.data(context.section, instruction.place.clone())
    }

    /// The string that an operand leads to, or else its offset.
    fn string_at(&self, operand: &Operand, context: Context<'_>) -> String {
        let strings = self
            .input
            .section(SectionId::DebugStr, self.input.is_dwo(context.section));
        let text =
            strings.and_then(|strings| self.string((strings, operand.value.try_into().ok()?)));
        let text = text
            .filter(|text| !text.starts_with(b"raw "))
            .and_then(string_operand);
        text.unwrap_or_else(|| {
            self.assume(Aspect::Strings);
            format!("(raw {})", self.number(context.section, operand, true))
        })
    }

    /// None if the model's syntax cannot hold the operand.
    fn operand(&self, operand: &Operand, is_hex: bool, context: Context<'_>) -> Option<String> {
        if !fits_in_model(operand) {
            return None;
        }
        let bytes = &self.input.bytes(context.section)[operand.place.clone()];
        Some(match operand.kind {
            Kind::Block | Kind::Expression
                if operand.padded_size().is_some() || context.nesting == MAX_NESTING =>
            {
                return None;
            }
            Kind::Block | Kind::Block1 | Kind::Bytes => format!("({})", hex_bytes(bytes)),
            Kind::Expression => {
                let inner = Context {
                    nesting: context.nesting + 1,
                    ..context
                };
                format!(
                    "({})",
                    self.expression(operand.place.clone(), inner).join(", ")
                )
            }
            Kind::String => string_operand(bytes)?,
            Kind::StringOffset => self.string_at(operand, context),
            Kind::StringOffsetUleb128 => {
                self.assume(Aspect::Strings);
                self.number(context.section, operand, false)
            }
            Kind::Row if self.is_excerpt() && operand.value != 0 => {
                self.warn("a proposal's line opcode refers to a row by its number, which is that in the whole line table".to_owned());
                self.number(context.section, operand, false)
            }
            Kind::List => self
                .label_of_list(context.section, operand)
                .unwrap_or_else(|| self.number(context.section, operand, true)),
            Kind::AddressIndex => {
                match context
                    .unit
                    .and_then(|unit| self.indexed_address(unit, operand.value))
                {
                    Some(address) => with_size(address, operand),
                    None => format!("(raw {})", with_size(operand.value.to_string(), operand)),
                }
            }
            Kind::Reference(_) | Kind::ReferenceUleb128 | Kind::ReferenceInSection => {
                let label = self
                    .referred_die(operand, context)
                    .and_then(|die| self.die_label(die));
                // 0 stands for the generic type (§2.5.1.6).
                if label.is_none() && operand.value != 0 {
                    self.assume(Aspect::Dies);
                }
                let number = || self.address(&self.input.address(context.section, operand));
                with_size(label.unwrap_or_else(number), operand)
            }
            Kind::Address | Kind::Offset => self.number(context.section, operand, true),
            _ => self.number(context.section, operand, is_hex),
        })
    }

    /// Where an operand that refers to a DIE points, if a label can stand for it in this context.
    fn referred_die(&self, operand: &Operand, context: Context<'_>) -> Option<SectionOffset> {
        let offset = operand.value as u64;
        if operand.kind != Kind::ReferenceInSection {
            return context.unit?.resolve(offset);
        }
        if let Some(unit) = context.unit {
            return self.input.resolve(unit, Reference::InSection(offset));
        }
        // An excerpt's DIEs are chosen before its rows and frames are written.
        if self.is_excerpt() || self.input.is_dwo(context.section) {
            return None;
        }
        Some((
            self.input.section(SectionId::DebugInfo, false)?,
            offset.try_into().ok()?,
        ))
    }
}

fn may_refer_to_die(operand: &Operand) -> bool {
    matches!(
        operand.kind,
        Kind::Expression | Kind::Reference(_) | Kind::ReferenceUleb128 | Kind::ReferenceInSection
    )
}

/// A name for each offset that a branch leads to, if an operation starts there or the last ends there.
fn branch_labels(operations: &[Decoded<'_>], end: usize) -> BTreeMap<usize, String> {
    let is_boundary = |offset: &usize| {
        *offset == end
            || operations
                .binary_search_by_key(offset, |operation| operation.place.start)
                .is_ok()
    };
    let targets = operations.iter().flat_map(|operation| {
        let operands = operation.operands.iter();
        operands.filter_map(|operand| branch_target(operation, operand))
    });
    let targets: BTreeSet<usize> = targets.filter(is_boundary).collect();
    let names = (1..).map(|number| format!("L{number}"));
    targets.into_iter().zip(names).collect()
}

fn branch_target(operation: &Decoded<'_>, operand: &Operand) -> Option<usize> {
    if operand.kind != Kind::Branch {
        return None;
    }
    usize::try_from(operation.place.end as i128 + operand.value).ok()
}
