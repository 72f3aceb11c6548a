//! Decodes each expression of a unit once, and asks the rules about it in turn.
//!
//! An attribute gets only its first fault, since the entries of a list tend to repeat one.

use std::ops::Range;

use foldhash::HashSet;
use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_vocabulary::{Class, Classes, Kind};

use super::expression::{Decoder, Expression, Fault, Op};
use super::*;
use crate::context::{Context, UnitAnalysis};
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

type Judge = for<'a> fn(&Context<'_, 'a>, &Expression<'_, 'a>) -> Option<Fault>;

/// From form to meaning, so that a later one can trust what the earlier ones check.
const JUDGES: [(&Rule, Judge); 10] = [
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
        &constant_wider_than_address::RULE,
        constant_wider_than_address::judge,
    ),
];

/// Real expressions nest once. What lies deeper than this is not read.
const MAX_NESTING: usize = 8;

struct Found {
    rule: &'static Rule,
    die: u32,
    attribute: DwAt,
    section: SectionId,
    fault: Fault,
    /// The expression's operations.
    text: String,
}

struct Faults(Vec<Found>);

struct Checker<'c, 'u, 'a> {
    context: &'c Context<'u, 'a>,
    decoder: Decoder<'u>,
    /// The unit's own, and that of its location lists.
    sections: [Slice<'a>; 2],
    judges: Vec<(&'static Rule, Judge)>,
    ops: Vec<Op<'u>>,
    /// Most expressions recur. These have no fault, whichever DIE of the tag has them.
    sound: HashSet<(DwTag, DwAt, &'a [u8])>,
}

impl<'c, 'a> Checker<'c, '_, 'a> {
    fn check(
        &mut self,
        die: Node<'c, 'a>,
        attribute: DwAt,
        section: SectionId,
        place: Range<usize>,
        depth: usize,
    ) -> Option<Found> {
        let (context, unit) = (self.context, self.context.unit);
        let bytes = if section == unit.home {
            self.sections[0]
        } else {
            self.sections[1]
        };
        let key = (die.tag(), attribute, bytes.slice().get(place.clone())?);
        if depth == 0 && self.sound.contains(&key) {
            return None;
        }
        let stop = self
            .decoder
            .decode(bytes, place.clone(), unit.encoding(), &mut self.ops);
        let expression = Expression {
            die,
            attribute,
            place,
            ops: &self.ops,
            stop,
            is_nested: depth > 0,
        };
        if let Some((rule, fault)) = self
            .judges
            .iter()
            .find_map(|&(rule, judge)| Some((rule, judge(context, &expression)?)))
        {
            return Some(Found {
                rule,
                die: die.id,
                attribute,
                section,
                fault,
                text: text(&self.ops),
            });
        }
        let nests = |op: &&Op<'_>| op.operation.operands.first() == Some(&Kind::Expression);
        let mut nested: Vec<_> = self
            .ops
            .iter()
            .filter(nests)
            .map(|op| op.place.end - op.operands[0] as usize..op.place.end)
            .collect();
        if depth == MAX_NESTING && !nested.is_empty() {
            context.past_limit("expressions nest more than 8 deep");
            nested.clear();
        }
        // Only these are judged by the function and the type of their DIE.
        let needs_die = |op: &Op<'_>| op.code == DW_OP_fbreg || op.is_piece();
        if depth == 0 && nested.is_empty() && !self.ops.iter().any(needs_die) {
            self.sound.insert(key);
        }
        nested
            .into_iter()
            .find_map(|place| self.check(die, attribute, section, place, depth + 1))
    }
}

impl UnitAnalysis for Faults {
    fn new(context: &Context<'_, '_>) -> Self {
        // All but notes are looked for, so that allowing one does not bring on its consequences.
        let is_needed = |(rule, _): &(&Rule, Judge)| {
            rule.severity > Severity::Note
                || context.options.severity(rule, rule.severity).is_some()
        };
        let unit = context.unit;
        let of_lists = if unit.version() < 5 {
            SectionId::DebugLoc
        } else {
            SectionId::DebugLocLists
        };
        let mut checker = Checker {
            context,
            sections: [context.units.section(unit.home), unit.section(of_lists)],
            decoder: Decoder::new(context),
            judges: JUDGES.into_iter().filter(is_needed).collect(),
            ops: Vec::new(),
            sound: HashSet::default(),
        };
        let mut found = Vec::new();
        let holds_one = |name: DwAt, form: DwForm| {
            let is_only_expression = |allowed: Classes| {
                allowed.has(Class::Exprloc)
                    && (form == DW_FORM_exprloc || !allowed.has(Class::Block))
            };
            matches!(
                form,
                DW_FORM_exprloc | DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4
            ) && context.classes(name).is_some_and(is_only_expression)
        };
        context.tree.each_value(
            |_, name, form| holds_one(name, form),
            |die, value| {
                if !context.is_discarded(die) {
                    found.extend(checker.check(
                        die,
                        value.name,
                        context.unit.home,
                        value.offset..value.offset + value.bytes.len(),
                        0,
                    ));
                }
            },
        );
        let lists = context.analysis::<Lists>();
        for list in lists.lists.iter().filter(|list| list.has_locations()) {
            let die = context.tree.node(list.die);
            let mut entries = lists
                .entries(list)
                .iter()
                .filter(|_| !context.is_discarded(die));
            found.extend(entries.find_map(|entry| {
                checker.check(
                    die,
                    list.attribute,
                    list.section,
                    entry.expression.clone(),
                    0,
                )
            }));
        }
        Self(found)
    }
}

fn text(ops: &[Op<'_>]) -> String {
    const MAX_SHOWN: usize = 12;
    let operand = |(kind, value): (Kind, u64)| match kind {
        Kind::Signed(_) | Kind::Sleb128 | Kind::Branch => format!(" {}", value as i64),
        Kind::Block | Kind::Block1 | Kind::Expression => " (...)".to_owned(),
        Kind::Unsigned(_) | Kind::Uleb128 | Kind::AddressIndex => format!(" {value}"),
        _ => format!(" {value:#x}"),
    };
    let each = |op: &Op<'_>| {
        op.operation.name.to_string() + &op.operands().map(operand).collect::<String>()
    };
    let shown: Vec<String> = ops
        .iter()
        .take(MAX_SHOWN)
        .map(each)
        .chain((ops.len() > MAX_SHOWN).then(|| "...".to_owned()))
        .collect();
    shown.join(", ")
}

/// The DIEs that have an expression which one of these rules finds invalid.
pub fn faulty_dies(context: &Context<'_, '_>) -> Vec<u32> {
    let faults = context.analysis::<Faults>();
    faults.0.iter().map(|found| found.die).collect()
}

/// The check of every rule in `JUDGES`.
pub fn report<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (faults, rule) = (context.analysis::<Faults>(), report.rule());
    for Found {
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
        let finding = match *section == context.unit.home {
            true => report.attribute(die, *attribute, message, label),
            false => report.entry(die, *attribute, (*section, fault.offset), message, label),
        };
        finding.graded(fault.severity.unwrap_or(rule.severity));
        if let Some(shared) = fault.shared {
            finding.caused_by(
                context.unit.home,
                context.unit.die(shared).section_offset(),
                fault.severity.is_some().into(),
            );
        }
    }
}
