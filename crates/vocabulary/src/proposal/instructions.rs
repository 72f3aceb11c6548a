//! Declares what has an opcode and operands: expression operations, line opcodes, call frame instructions
//! and list entries.

use opdwarf_codes::{Kind, Language, Opcode, Operation, StackEffect};
use opdwarf_yaml::{Field, Number};

use super::claims::{Claim, is_standard_opcode};
use super::declarer::{Declarer, is_for_lines, suits_table, suits_unit};
use super::format::{self, Entry, LineOpcode, Located};

/// The opcodes from here on have an operand in their low six bits (§7.24).
const FIRST_PACKED_FRAME_OPCODE: u8 = 0x40;

impl Declarer<'_> {
    pub fn operation(&mut self, stated: &format::Operation) -> Option<()> {
        let claim = Claim::new(&stated.name, &stated.code, &stated.replaces)?;
        let operands = self.operands(&stated.operands, "an operation", |kind| {
            suits_unit(kind) || kind == Kind::Branch
        })?;
        let opcode = match stated.sub_opcode.get() {
            Some(sub_opcode) => Opcode::WithSubOpcode(claim.code as u8, sub_opcode.0 as u16),
            None => Opcode::Byte(claim.code as u8),
        };
        let count = |field: &Field<Number<0, 0xff>>| field.get().map_or(0, |count| count.0 as u8);
        let has_effect = !stated.pops.is_absent() || !stated.pushes.is_absent();
        let operation = Operation {
            stack_effect: has_effect.then(|| StackEffect {
                pops: count(&stated.pops),
                pushes: count(&stated.pushes),
            }),
            ..Operation::new("DW_OP_", claim.name("DW_OP_"), opcode, operands)
        };
        let is_built_in = crate::Vocabulary::default()
            .operations(Language::Expression)
            .get(opcode)
            .is_some_and(|known| {
                known.name.eq_ignore_ascii_case(&operation.name)
                    && known.operands == operation.operands
            });
        self.claim_opcode(Language::Expression, &claim, &operation)?;
        // An operation that is declared as it is built in keeps all that is known of its meaning.
        if !is_built_in {
            self.extensions().operations.insert(operation);
        }
        Some(())
    }

    pub fn line_opcode(&mut self, stated: &LineOpcode) -> Option<()> {
        let claim = Claim::new(&stated.name, &stated.code, &stated.replaces)?;
        let code = claim.code as u8;
        let is_allowed = |kind| suits_table(kind) || is_for_lines(kind);
        let is_standard = claim.name("DW_LNS_") != &*stated.name.get()?.0;
        let (prefix, opcode) = if is_standard {
            ("DW_LNS_", Opcode::Byte(code))
        } else {
            ("DW_LNE_", Opcode::Extended(code))
        };
        let is_leb128 = |kind: &Kind| {
            matches!(
                kind,
                Kind::Uleb128 | Kind::Sleb128 | Kind::Row | Kind::StringOffsetUleb128
            )
        };
        if is_standard && !stated.operands.items().iter().all(is_leb128) {
            let help = "readers skip an unknown one by counting LEB128s (DWARF 5 §6.2.4); make it a DW_LNE_ opcode";
            let message = "a standard opcode's operands must be uleb128 or sleb128";
            self.mistakes
                .add(stated.operands.span()?, message)
                .help(help);
            return None;
        } else if is_standard && code == u8::MAX {
            return self.refuse(
                claim.code_span,
                "a standard opcode's code must be below 255",
            );
        }
        let operands = self.operands(&stated.operands, "a line opcode", is_allowed)?;
        if operands
            .iter()
            .rev()
            .skip(1)
            .any(|&kind| kind == Kind::Bytes)
        {
            let message = "`bytes` must be the last operand, since it takes the rest of the opcode";
            return self.refuse(stated.operands.span()?, message);
        }
        let operation = Operation::new(prefix, claim.name(prefix), opcode, operands);
        self.claim_opcode(Language::Line, &claim, &operation)?;
        self.tables.declared.line_string_bases.remove(&opcode);
        self.string_base(&operation, stated.string_base.get()?)
    }

    /// Records the header field from which a line opcode's string offsets count.
    fn string_base(&mut self, operation: &Operation, Located(name, span): &Located) -> Option<()> {
        if !operation.operands.contains(&Kind::StringOffsetUleb128) {
            return self.refuse(*span, "`string_base` needs a `strp_udata` among `operands`");
        }
        let declared = &mut self.tables.declared;
        let fields = declared
            .line_header_fields
            .iter()
            .flat_map(|(fields, _)| fields);
        let names = fields.map(|field| field.name);
        let Some(index) = names.clone().position(|known| *known == *name.0) else {
            let help = || "declare it under `line_header_fields`".to_owned();
            self.mistakes
                .unknown(*span, "header field", &name.0, names, help);
            return None;
        };
        declared.line_string_bases.insert(operation.opcode, index);
        Some(())
    }

    /// Declares a call frame instruction, or a kind of range or location list entry.
    pub fn entry(&mut self, language: Language, stated: &Entry) -> Option<()> {
        let claim = Claim::new(&stated.name, &stated.code, &stated.replaces)?;
        let code = claim.code as u8;
        let suits_list = |kind| suits_unit(kind) || matches!(kind, Kind::List | Kind::ListIndex);
        let (prefix, operands) = match language {
            Language::Frame if code >= FIRST_PACKED_FRAME_OPCODE => {
                let message = "the code must be below 0x40, since DW_CFA_advance_loc, DW_CFA_offset and DW_CFA_restore have the rest";
                return self.refuse(claim.code_span, message);
            }
            Language::Frame => (
                "DW_CFA_",
                self.operands(&stated.operands, "a call frame instruction", suits_table)?,
            ),
            Language::RangeList => (
                "DW_RLE_",
                self.operands(&stated.operands, "a list entry", suits_list)?,
            ),
            _ => (
                "DW_LLE_",
                self.operands(&stated.operands, "a list entry", suits_list)?,
            ),
        };
        let mut operation =
            Operation::new(prefix, claim.name(prefix), Opcode::Byte(code), operands);
        if let Some(name) = stated.like.get() {
            let (like, standard) = self.standard_entry(language, name)?;
            operation.like = Some(like);
            if let Some(span) = stated.operands.span()
                && !starts_like(language, operands, &standard.operands)
            {
                let kinds: Vec<_> = standard.operands.iter().map(|kind| kind.word()).collect();
                return self.refuse(
                    span,
                    format!(
                        "the operands must start as those of {standard} do: {}",
                        kinds.join(", ")
                    ),
                );
            } else if stated.operands.is_absent() {
                operation.operands = standard.operands;
            }
        }
        self.claim_opcode(language, &claim, &operation)?;
        let extensions = self.extensions();
        match language {
            Language::Frame => extensions.frame_instructions.insert(operation),
            Language::RangeList => extensions.range_list_entries.insert(operation),
            _ => extensions.location_list_entries.insert(operation),
        }
        Some(())
    }

    /// The standard's instruction or entry that `like` names, with its opcode.
    fn standard_entry(
        &mut self,
        language: Language,
        Located(name, span): &Located,
    ) -> Option<(u8, Operation)> {
        let known = &self.tables.operations[&language];
        let with_code = |operation: &Operation| match operation.opcode {
            // Code 0 ends a list, which only the standard's entry can do.
            Opcode::Byte(0) if language != Language::Frame => None,
            opcode @ Opcode::Byte(code) if is_standard_opcode(language, opcode) => Some(code),
            _ => None,
        };
        let found = known
            .named(&name.0)
            .and_then(|operation| Some((with_code(operation)?, (**operation).clone())));
        if found.is_none() {
            let names = known
                .all()
                .filter(|operation| with_code(operation).is_some());
            let names = names.map(|operation| &*operation.name);
            let all = Vec::from_iter(names).join(", ");
            self.mistakes
                .add(*span, format!("nothing can be like `{}`", name.0))
                .help(format!("give one of {all}"));
        }
        found
    }
}

/// Whether declared operands start with the standard's. A list entry may store an offset or a length in a
/// fixed size, and may have its location description after operands of its own.
fn starts_like(language: Language, declared: &[Kind], standard: &[Kind]) -> bool {
    if language == Language::Frame {
        return declared.starts_with(standard);
    }
    let (numbers, has_location) = match standard {
        [numbers @ .., Kind::Expression] => (numbers, true),
        numbers => (numbers, false),
    };
    let fits = |(own, standard): (&Kind, &Kind)| {
        own == standard || matches!((own, standard), (Kind::Unsigned(_), Kind::Uleb128))
    };
    declared.len() >= numbers.len()
        && declared.iter().zip(numbers).all(fits)
        && (!has_location || declared.contains(&Kind::Expression))
}
