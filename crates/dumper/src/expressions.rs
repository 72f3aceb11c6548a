//! Writes instructions as the model does: `name operand ...`.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::operands::{Decoded, Operand};
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{Kind, Language};

use crate::model::Dumper;
use crate::names::{leb128_size, with_size};
use crate::parse::Unit;
use crate::yaml::hex_bytes;

/// Deeper expressions stay as bytes.
const MAX_NESTING: usize = 16;
const BYTES_A_LINE: usize = 32;

/// Where some instructions lie.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub section: usize,
    pub encoding: Encoding,
    /// The unit in which the model will have them. Without one, indexes and offsets stay numbers.
    pub unit: Option<&'c Unit>,
    pub nesting: usize,
}

impl<'c> Context<'c> {
    pub fn of(unit: &'c Unit, section: usize) -> Self {
        Self {
            section,
            encoding: unit.encoding,
            unit: Some(unit),
            nesting: 0,
        }
    }

    pub fn outside_units(section: usize, encoding: Encoding) -> Self {
        Self {
            section,
            encoding,
            unit: None,
            nesting: 0,
        }
    }
}

/// A string as an operand, if the model's syntax can hold it.
pub fn string_operand(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| text.trim() == *text)?;
    let depth = text.chars().try_fold(0_usize, |depth, c| {
        (depth + usize::from(c == '(')).checked_sub(usize::from(c == ')'))
    });
    (depth == Some(0)).then(|| format!("({text})"))
}

/// `bytes` instructions, a line each.
pub fn bytes_items(bytes: &[u8]) -> impl Iterator<Item = String> {
    let lines = bytes.chunks(BYTES_A_LINE);
    lines.map(|line| format!("bytes {}", hex_bytes(line)))
}

impl Dumper<'_> {
    /// What cannot be decoded, with its relocations.
    pub fn data(&self, section: usize, place: Range<usize>) -> Vec<String> {
        let (all, mut items, mut done) = (self.input.bytes(section), Vec::new(), place.start);
        let bytes = |part: Range<usize>| bytes_items(&all[part]);
        for (&offset, &(size, _)) in self.input.file.debug[section]
            .relocations
            .range(place.clone())
        {
            let mut cursor =
                self.input
                    .cursor(section, offset..place.end, self.input.default_encoding());
            if let Some(operand) = cursor
                .operand(Kind::Unsigned(size))
                .filter(|_| offset >= done)
            {
                items.extend(bytes(done..offset));
                items.push(format!(
                    "u{} {}",
                    8 * size,
                    self.number(section, &operand, true)
                ));
                done = operand.place.end;
            }
        }
        items.extend(bytes(done..place.end));
        items
    }

    /// §2.5
    pub fn expression(&self, place: Range<usize>, context: Context<'_>) -> Vec<String> {
        let operations = self.options.vocabulary.operations(Language::Expression);
        let mut cursor = self
            .input
            .cursor(context.section, place.clone(), context.encoding);
        let decoded: Vec<Decoded<'_>> =
            std::iter::from_fn(|| cursor.next(operations).ok()).collect();
        let end = cursor.offset();

        let is_boundary = |offset: &usize| {
            *offset == end
                || decoded
                    .binary_search_by_key(offset, |operation| operation.place.start)
                    .is_ok()
        };
        let branches = decoded.iter().flat_map(|operation| {
            operation
                .operands
                .iter()
                .filter_map(|operand| branch_target(operation, operand))
        });
        let mut labels: BTreeMap<usize, String> = branches
            .filter(is_boundary)
            .map(|target| (target, String::new()))
            .collect();
        labels
            .values_mut()
            .zip(1..)
            .for_each(|(label, number)| *label = format!("L{number}"));

        let label = |offset: usize| labels.get(&offset).map(|label| format!("label {label}"));
        let mut items = Vec::with_capacity(decoded.len());
        for operation in &decoded {
            items.extend(label(operation.place.start));
            items.extend(self.instruction_with(operation, context, &labels));
        }
        items.extend(label(end));
        // After an unknown opcode may come the offset of a DIE.
        if place.end - end > 1 {
            self.assume(Aspect::Dies);
        }
        items.extend(self.data(context.section, end..place.end));
        items
    }

    /// One item, unless it has to stay as bytes.
    pub fn instruction(&self, decoded: &Decoded<'_>, context: Context<'_>) -> Vec<String> {
        self.instruction_with(decoded, context, &BTreeMap::new())
    }

    fn instruction_with(
        &self,
        decoded: &Decoded<'_>,
        context: Context<'_>,
        labels: &BTreeMap<usize, String>,
    ) -> Vec<String> {
        let is_range = decoded.operation.prefix.ends_with("LE_");
        let operands = decoded.operands.iter().map(|operand| {
            let label = branch_target(decoded, operand).and_then(|target| labels.get(&target));
            label
                .cloned()
                .or_else(|| self.operand(operand, is_range, context))
        });
        match [Some(decoded.operation.name.to_string())]
            .into_iter()
            .chain(operands)
            .collect::<Option<Vec<_>>>()
        {
            Some(words) => vec![words.join(" ")],
            None => {
                if decoded
                    .operands
                    .iter()
                    .any(|operand| operand.kind == Kind::Expression)
                {
                    self.assume(Aspect::Dies);
                }
                self.data(context.section, decoded.place.clone())
            }
        }
    }

    fn operand(&self, operand: &Operand, is_hex: bool, context: Context<'_>) -> Option<String> {
        let bytes = &self.input.bytes(context.section)[operand.place.clone()];
        // Lists before DWARF 5 have a length of two bytes, which `lists` marks with a 0 here.
        let has_usual_length = operand.value as usize <= leb128_size(bytes.len() as i128, false);
        Some(match operand.kind {
            Kind::Block | Kind::Expression
                if !has_usual_length || context.nesting == MAX_NESTING =>
            {
                return None;
            }
            Kind::Block | Kind::Block1 => format!("({})", hex_bytes(bytes)),
            Kind::Expression => format!(
                "({})",
                self.expression(
                    operand.place.clone(),
                    Context {
                        nesting: context.nesting + 1,
                        ..context
                    }
                )
                .join(", ")
            ),
            Kind::String => string_operand(bytes)?,
            Kind::AddressIndex => match context
                .unit
                .and_then(|unit| self.indexed_address(unit, operand.value))
            {
                Some(address) => with_size(address, operand),
                None => format!("(raw {})", with_size(operand.value.to_string(), operand)),
            },
            Kind::Reference(_) | Kind::ReferenceUleb128 | Kind::ReferenceInSection => {
                let is_in_unit = operand.kind != Kind::ReferenceInSection;
                let place = match context.unit {
                    Some(unit) => self.input.referred(unit, operand.value, is_in_unit),
                    // What one function keeps is settled before its rows are written.
                    None if is_in_unit || self.options.function.is_some() => None,
                    None => self
                        .input
                        .section(SectionId::DebugInfo, false)
                        .zip(usize::try_from(operand.value).ok())
                        .filter(|_| {
                            !self.input.file.debug[context.section]
                                .name
                                .ends_with(".dwo")
                        }),
                };
                let label = place.and_then(|place| self.die_label(place));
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
}

fn branch_target(operation: &Decoded<'_>, operand: &Operand) -> Option<usize> {
    usize::try_from(operation.place.end as i128 + operand.value)
        .ok()
        .filter(|_| operand.kind == Kind::Branch)
}
