//! Decodes each expression of a unit once, and runs the checks of all rules on expressions over it.
//!
//! An attribute gets only the first of its worst faults, since the entries of a list tend to repeat one.

use std::ops::Range;
use std::rc::Rc;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::expression::{Operation, OperationIter};
use opdwarf_vocabulary::{Class, Classes, Extensions};

use super::expression::{Decoded, Expression, Fault};
use super::*;
use crate::context::{Context, UnitAnalysis};
use crate::coverage::Coverage;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

type Judge = for<'a> fn(&Context<'_, 'a>, &Expression<'_, 'a>) -> Option<Fault>;

/// The checks in order from syntax to meaning, so that each can rely on those before it.
const JUDGES: [(&Rule, Judge); 11] = [
    (&expression_unreadable::RULE, expression_unreadable::judge),
    (
        &expression_branch_invalid::RULE,
        expression_branch_invalid::judge,
    ),
    (
        &expression_operand_invalid::RULE,
        expression_operand_invalid::judge,
    ),
    (
        &expression_continues_past_end::RULE,
        expression_continues_past_end::judge,
    ),
    (
        &tls_offset_after_operator::RULE,
        tls_offset_after_operator::judge,
    ),
    (
        &expression_stack_underflow::RULE,
        expression_stack_underflow::judge,
    ),
    (&register_unknown::RULE, register_unknown::judge),
    (&frame_base_missing::RULE, frame_base_missing::judge),
    (&pieces_exceed_type::RULE, pieces_exceed_type::judge),
    (
        &expression_type_mismatch::RULE,
        expression_type_mismatch::judge,
    ),
    (
        &constant_wider_than_address::RULE,
        constant_wider_than_address::judge,
    ),
];

/// Compilers nest expressions once. An expression that is nested deeper than this is not checked.
const MAX_NESTING: usize = 8;

/// A fault in one of an attribute's expressions.
struct AttributeFault {
    rule: &'static Rule,
    die: u32,
    attribute: DwAt,
    section: SectionId,
    fault: Fault,
    /// The expression's operations, for the finding's label.
    text: String,
}

impl AttributeFault {
    fn severity(&self) -> Severity {
        self.fault.severity.unwrap_or(self.rule.severity)
    }
}

struct Faults(Vec<AttributeFault>);

struct Checker<'c, 'u, 'a> {
    context: &'c Context<'u, 'a>,
    /// The unit's section, and the section of its location lists.
    sections: [Slice<'a>; 2],
    extensions: &'c Extensions,
    judges: Vec<(&'static Rule, Judge)>,
    operations: Vec<Operation>,
    /// A cache of valid patterns, by `Pattern::slot`. Nearly all expressions of a unit have one of a few.
    known_valid: [Pattern; 256],
    /// The same for whole expressions of up to 7 bytes, which are then found without being decoded.
    known_bytes: [Pattern; 256],
    coverage: Rc<Coverage>,
}

/// All that the judges look at in a short expression without pieces: the DIE's tag, the attribute,
/// and the bytes of the operations, without the operands that can have any value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Pattern(u128);

impl Pattern {
    /// The pattern that has every byte of an expression, if there are at most 7.
    #[inline(always)]
    fn exact(tag: DwTag, attribute: DwAt, section: &[u8], place: &Range<usize>) -> Option<Self> {
        let length = Some(place.len()).filter(|&length| length < 8)?;
        let word = u64::from_le_bytes(*section.get(place.start..)?.first_chunk()?);
        let bytes = word & !(!0 << (8 * length)) | (length as u64 + 1) << 56;
        Some(Self(
            u128::from(tag.0) << 96 | u128::from(attribute.0) << 80 | u128::from(bytes),
        ))
    }

    /// Its place in the cache, by a multiplicative hash.
    fn slot(self) -> usize {
        let folded = self.0 as u64 ^ (self.0 >> 64) as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
    }
}

impl<'c, 'a> Checker<'c, '_, 'a> {
    /// Checks an attribute's expression, unless another of the same pattern was valid.
    #[inline(always)]
    fn check_new(
        &mut self,
        die: Node<'c, 'a>,
        attribute: DwAt,
        section: SectionId,
        place: Range<usize>,
    ) -> Option<AttributeFault> {
        let bytes = self.sections[usize::from(section != self.context.unit.home)];
        let exact = Pattern::exact(die.tag(), attribute, bytes.slice(), &place);
        if exact.is_some_and(|exact| self.known_bytes[exact.slot()] == exact) {
            return None;
        }
        let pattern = self.pattern(die, attribute, bytes, place.clone());
        if pattern.is_none_or(|pattern| self.known_valid[pattern.slot()] != pattern)
            && let fault @ Some(_) = self.check(die, attribute, section, place.clone(), 0)
        {
            return fault;
        }
        let pattern = pattern?;
        self.known_valid[pattern.slot()] = pattern;
        // Whether `DW_OP_fbreg` is valid depends on the function around the DIE.
        if let Some(exact) = exact
            && bytes.slice()[place]
                .iter()
                .all(|&byte| byte != DW_OP_fbreg.0)
        {
            self.known_bytes[exact.slot()] = exact;
        }
        None
    }

    /// None for an expression that is long, does not decode, or depends on more of its DIE.
    #[inline(always)]
    fn pattern(
        &self,
        die: Node<'c, 'a>,
        attribute: DwAt,
        section: Slice<'a>,
        place: Range<usize>,
    ) -> Option<Pattern> {
        // The leading 1 keeps patterns of different lengths apart.
        let mut pattern = 1 << 32 | u128::from(die.tag().0) << 16 | u128::from(attribute.0);
        let stored = section.slice().get(place.clone())?;
        if let &[opcode] = stored {
            return (opcode != DW_OP_fbreg.0).then_some(Pattern(pattern << 8 | u128::from(opcode)));
        }
        let has_frame_base = || {
            let function = self.coverage.subprogram(die);
            function.is_some_and(|id| self.context.tree.of_scope(id).has(DW_AT_frame_base))
        };
        for operation in OperationIter::of(section.range(place), self.context.unit.encoding())
            .with(self.extensions)
        {
            let operation = operation.ok()?;
            let bytes = &stored[operation.place.clone()];
            let significant = match operation.opcode {
                DW_OP_fbreg if has_frame_base() => &bytes[..1],
                DW_OP_addr | DW_OP_plus_uconst | DwOp(0x70..=0x8f) => &bytes[..1],
                // A piece depends on the DIE's type, and a branch on the sizes of the operands.
                DW_OP_fbreg | DW_OP_piece | DW_OP_bit_piece | DW_OP_bra | DW_OP_skip => {
                    return None;
                }
                _ if operation.is_entry_value() && operation.block().len() > 1 => return None,
                _ => bytes,
            };
            for &byte in significant {
                if pattern >> 119 != 0 {
                    return None;
                }
                pattern = pattern << 8 | u128::from(byte);
            }
        }
        // One more bit tells these from a lone opcode that lacks its operand.
        Some(Pattern(pattern << 1))
    }

    fn check(
        &mut self,
        die: Node<'c, 'a>,
        attribute: DwAt,
        section: SectionId,
        place: Range<usize>,
        depth: usize,
    ) -> Option<AttributeFault> {
        let (context, unit) = (self.context, self.context.unit);
        let bytes = if section == unit.home {
            self.sections[0]
        } else {
            self.sections[1]
        };
        let decoded = Decoded::new(
            bytes,
            place,
            unit.encoding(),
            self.extensions,
            &mut self.operations,
        );
        let expression = Expression {
            die,
            attribute,
            decoded,
            is_nested: depth > 0,
        };
        if let Some((rule, fault)) = self
            .judges
            .iter()
            .find_map(|&(rule, judge)| Some((rule, judge(context, &expression)?)))
        {
            return Some(AttributeFault {
                rule,
                die: die.id,
                attribute,
                section,
                fault,
                text: expression.text(self.context.units.machine()),
            });
        }
        let entry_values = self
            .operations
            .iter()
            .filter(|operation| operation.is_entry_value());
        let mut nested: Vec<_> = entry_values.map(Operation::block).collect();
        if depth == MAX_NESTING && !nested.is_empty() {
            context.past_limit("expressions nest more than 8 deep");
            nested.clear();
        }
        nested
            .into_iter()
            .find_map(|place| self.check(die, attribute, section, place, depth + 1))
    }
}

impl UnitAnalysis for Faults {
    fn new(context: &Context<'_, '_>) -> Self {
        // An allowed error or warning is still checked. Otherwise later checks would report its effects.
        let is_needed = |(rule, _): &(&Rule, Judge)| {
            rule.severity > Severity::Note
                || context.options.severity(rule, rule.severity).is_some()
        };
        let unit = context.unit;
        let lists_section = if unit.version() < 5 {
            SectionId::DebugLoc
        } else {
            SectionId::DebugLocLists
        };
        let mut checker = Checker {
            context,
            sections: [
                context.units.section(unit.home),
                unit.section(lists_section),
            ],
            extensions: context.file.vocabulary.extensions(),
            judges: JUDGES.into_iter().filter(is_needed).collect(),
            operations: Vec::new(),
            known_valid: [Pattern(0); 256],
            known_bytes: [Pattern(0); 256],
            coverage: context.analysis(),
        };
        let mut found = Vec::new();
        let is_expression = |name: DwAt, form: DwForm| {
            let is_only_expression = |allowed: Classes| {
                allowed.has(Class::Exprloc)
                    && (form == DW_FORM_exprloc || !allowed.has(Class::Block))
            };
            matches!(
                form,
                DW_FORM_exprloc | DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4
            ) && context.classes(name).is_some_and(is_only_expression)
        };
        context.values().each_value(is_expression, |die, value| {
            if !context.is_discarded(die)
                && let Some(fault) = checker.check_new(
                    die,
                    value.name,
                    context.unit.home,
                    value.offset..value.offset + value.bytes.len(),
                )
            {
                found.push(fault);
            }
        });
        let lists = context.analysis::<Lists>();
        for list in lists.lists.iter().filter(|list| list.has_locations()) {
            let die = context.tree.node(list.die);
            if context.is_discarded(die) {
                continue;
            }
            let mut worst: Option<AttributeFault> = None;
            for entry in lists.entries(list) {
                let place = entry.expression.clone();
                if let Some(fault) = checker.check_new(die, list.attribute, list.section, place)
                    && worst
                        .as_ref()
                        .is_none_or(|worst| worst.severity() < fault.severity())
                {
                    worst = Some(fault);
                }
            }
            if let Some(worst) = worst {
                found.push(worst);
            }
        }
        Self(found)
    }
}

/// The DIEs that have an expression which one of these rules finds invalid. A mismatch of types
/// does not count: no tracer looks at types, so what a tracer misreads there is a fault of its own.
pub fn faulty_dies(context: &Context<'_, '_>) -> Vec<u32> {
    let faults = context.analysis::<Faults>();
    let affects_tracers =
        |found: &&AttributeFault| !std::ptr::eq(found.rule, &expression_type_mismatch::RULE);
    let faults = faults.0.iter().filter(affects_tracers);
    faults.map(|found| found.die).collect()
}

/// Reports the faults of the rule that is running. Every rule in `JUDGES` has this as its check.
pub fn report<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (faults, rule) = (context.analysis::<Faults>(), report.rule());
    for AttributeFault {
        die,
        attribute,
        section,
        fault,
        text,
        ..
    } in faults
        .0
        .iter()
        .filter(|found| std::ptr::eq(found.rule, rule))
    {
        let die = context.tree.node(*die);
        let message = format!(
            "in {} of {}, {}",
            context.names.attribute(*attribute),
            context.mention(*die),
            fault.cause
        );
        let label = if text.is_empty() {
            "from its first operation"
        } else {
            text
        };
        let finding = if *section == context.unit.home {
            report.attribute(die, *attribute, message, label)
        } else {
            report.entry(die, *attribute, (*section, fault.offset), message, label)
        };
        finding.graded(fault.severity.unwrap_or(rule.severity));
        if let Some(root_cause) = fault.root_cause {
            finding.caused_by(
                context.unit.home,
                context.unit.die(root_cause).section_offset(),
                fault.severity.is_some().into(),
            );
        }
    }
}
