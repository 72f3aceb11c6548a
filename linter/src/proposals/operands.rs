//! Checks that an operand of a proposal's form, operation or entry leads to what it should.

use opdwarf_dwarf::tables::operands::{Operand, Undecodable};
use opdwarf_vocabulary::{Kind, Opcode, Operation};

use crate::context::Context;
use crate::file_context::FileContext;
use crate::indexed_tables::unit_tables::entry_count;
use crate::string_sections::{StringSection, StringSections};
use crate::targets::Target;

/// If the operand leads to no string or DIE of the file, the end of a sentence that says so.
pub fn fault_in_file(
    file: &FileContext<'_, '_>,
    &Operand { kind, value, .. }: &Operand,
) -> Option<String> {
    match kind {
        Kind::ReferenceInSection => matches!(file.dies.at(value as u64), Target::Nothing)
            .then(|| format!("refers to .debug_info+{value:#x}, where no DIE starts")),
        Kind::StringOffset => string_fault(file, value),
        _ => None,
    }
}

/// If no string is at this offset of `.debug_str`, the end of a sentence that says so.
pub fn string_fault(file: &FileContext<'_, '_>, offset: i128) -> Option<String> {
    (file.analysis::<StringSections>())
        .fault(
            StringSection::Strings,
            offset.try_into().unwrap_or(u64::MAX),
        )
        .map(|_| format!("refers to .debug_str+{offset:#x}, where there is no string"))
}

/// Why an operation does not decode.
pub struct DecodingFault<'v> {
    /// The operation, or one with the same first byte if the sub-opcode is at fault.
    pub operation: &'v Operation,
    /// What a sentence calls it.
    pub subject: String,
    /// The rest of that sentence.
    pub predicate: String,
}

impl<'v> DecodingFault<'v> {
    /// None for an unknown opcode, which is no proposal's fault.
    pub fn new(cause: Undecodable<'v>) -> Option<Self> {
        let (operation, subject, predicate) = match cause {
            Undecodable::Unknown => return None,
            Undecodable::Operands(operation) => {
                (operation, operation.to_string(), cut_short(operation))
            }
            Undecodable::SubOpcode(sibling, sub_opcode) => {
                let Opcode::WithSubOpcode(code, _) = sibling.opcode else {
                    return None;
                };
                let predicate = match sub_opcode {
                    Some(sub_opcode) => {
                        format!("has the sub-opcode {sub_opcode:#x}, which is not declared")
                    }
                    None => "has no room for its sub-opcode".to_owned(),
                };
                (sibling, format!("the opcode {code:#x}"), predicate)
            }
        };
        Some(Self {
            operation,
            subject,
            predicate,
        })
    }
}

/// The same for an operand in a unit, which may also lead to the unit's own DIEs and addresses.
pub fn fault_in_unit(context: &Context<'_, '_>, operand: &Operand) -> Option<String> {
    let value = operand.value;
    match operand.kind {
        // The generic type, as for DW_OP_convert (§2.5.1.6).
        Kind::ReferenceUleb128 if value == 0 => None,
        Kind::Reference(_) | Kind::ReferenceUleb128 => {
            matches!(context.in_unit(value as u64), Target::Nothing)
                .then(|| format!("refers to {value:#x} in its unit, where no DIE starts"))
        }
        Kind::AddressIndex => entry_count(context, gimli::SectionId::DebugAddr)
            .filter(|&count| value >= count.into())
            .map(|count| {
                format!("has the address index {value}, and the unit's table has {count} entries")
            }),
        _ => fault_in_file(context.file, operand),
    }
}

/// The end of a sentence about an operation or an entry whose operands run past its bytes.
pub fn cut_short(operation: &Operation) -> String {
    format!("has no room for its operands ({})", kinds(operation))
}

/// The kinds of an operation's operands, as a proposal file has them.
pub fn kinds(operation: &Operation) -> String {
    let words: Vec<&str> = operation.operands.iter().map(|kind| kind.word()).collect();
    match words[..] {
        [] => "none".to_owned(),
        _ => words.join(", "),
    }
}
