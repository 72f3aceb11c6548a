//! Gives a function's inlined copies and lexical blocks their ranges and masks (`spec/op-masks.md`).

use std::ops::Range;

use gimli::SectionId::DebugInfo;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Die, Unit, Units};
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_importer::recovered::{Position, ScopeKind, Subprogram};
use opdwarf_producer::Encoding;
use opdwarf_producer::pieces::{Datum, OwnedCode};

use super::callees::{self, Callees};
use super::dies::{AnyDie, Attribute, DieEditor};
use super::name_indexes::NewName;
use super::range_lists::{Extent, ListUsers, RangeLists};
use super::splices::Edits;
use crate::anchor::{Place, Word, Writer};
use crate::error::Cause;
use crate::plan::{Files, FunctionPlan, Origin};

/// Edits the scopes of one unit's functions.
pub struct ScopeEditor<'e, 'u, 'a> {
    pub unit: &'u Unit<'a>,
    pub units: &'u Units<'a>,
    pub dies: DieEditor<'u, 'a>,
    pub lists: RangeLists<'u, 'a>,
    pub callees: Callees<'u, 'a>,
    /// The new DIEs that have code, which a name index must list (§6.1.1.1).
    pub new_names: Vec<NewName>,
    pub files: &'e mut Files<'u, 'a>,
    pub list_users: &'e mut ListUsers,
    pub writer: &'e mut Writer,
    pub edits: &'e mut Edits,
}

impl<'e, 'u, 'a> ScopeEditor<'e, 'u, 'a> {
    pub fn new(
        (unit, units): (&'u Unit<'a>, &'u Units<'a>),
        (files, list_users): (&'e mut Files<'u, 'a>, &'e mut ListUsers),
        (writer, edits): (&'e mut Writer, &'e mut Edits),
        encoding: Encoding,
    ) -> Self {
        Self {
            unit,
            units,
            dies: DieEditor::new(unit),
            lists: RangeLists::new(unit, encoding),
            callees: Callees::new(unit, units),
            new_names: Vec::new(),
            files,
            list_users,
            writer,
            edits,
        }
    }

    /// Notes the abstract instances that the compiler's own copies in this function refer to.
    pub fn learn_callees(&mut self, plan: &FunctionPlan<'u, 'a>) {
        for node in &plan.tree.nodes {
            if let (Origin::Compiler(die, _), Some(scope)) = (&node.origin, node.scope)
                && let ScopeKind::Inlined { callee, .. } = &plan.recovered.scopes[scope].kind
            {
                self.callees.learn(callee, *die);
            }
        }
    }

    pub fn function(&mut self, plan: &FunctionPlan<'u, 'a>, max_ops: u8) -> Result<(), Cause> {
        let all_owned = self.writer.owned_code(&plan.operations.function, max_ops)?;
        let mut function_die = plan.die.map(AnyDie::Old);
        let mut dies: Vec<Option<AnyDie<'u, 'a>>> = Vec::new();
        for (node, owned) in plan.tree.nodes.iter().zip(all_owned) {
            let kind = node.scope.map(|scope| &plan.recovered.scopes[scope].kind);
            dies.push(match (&node.origin, kind, owned) {
                (Origin::Compiler(die, old), _, owned) => {
                    self.change(*die, old, owned, plan.start)?;
                    Some(AnyDie::Old(*die))
                }
                (Origin::New, Some(ScopeKind::Inlined { callee, call }), Some(owned)) => {
                    let parent = match node.parent.map_or(function_die, |parent| dies[parent]) {
                        Some(parent) => parent,
                        None => *function_die.insert(self.add_subprogram(plan)?),
                    };
                    Some(self.add_copy(parent, (callee, call), owned, plan)?)
                }
                (Origin::New, ..) => None,
            });
        }
        Ok(())
    }

    /// Changes a DIE whose ranges were `old`.
    fn change(
        &mut self,
        die: Die<'u, 'a>,
        old: &[Range<u64>],
        owned: Option<OwnedCode>,
        function: Word,
    ) -> Result<(), Cause> {
        let hull = hull(old);
        // A scope whose only location was that of an `endloop` keeps its DIE, with an empty range.
        let OwnedCode { ranges, masks } = owned.unwrap_or(OwnedCode {
            ranges: Vec::from_iter((!old.is_empty()).then_some(hull.start..hull.start)),
            masks: None,
        });
        if masks.is_none() && ranges == old {
            return Ok(());
        }
        let extent = Extent {
            function,
            ranges: &ranges,
        };
        let (mut removed, mut added) = (&[][..], Vec::new());
        if !(self.lists).replace_own((die, extent), self.list_users, self.writer, self.edits)? {
            removed = &[DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges];
            added = self.lists.attributes(extent, self.writer, self.edits)?;
        }
        added.extend(masks.map(|masks| Attribute::new(DW_AT_VLIW_op_masks, Datum::Block(masks))));
        self.dies.change(die, removed, added);
        self.confine_variables(die, hull, extent)
    }

    /// LLVM writes a single location if it holds from a scope's first instruction to its last. Where the
    /// scope now begins earlier or ends later, `DW_AT_start_scope` keeps the variable to the old `hull` (§3.9).
    fn confine_variables(
        &mut self,
        scope: Die<'u, 'a>,
        hull: Range<u64>,
        extent: Extent<'_>,
    ) -> Result<(), Cause> {
        let is_inside = |range: &Range<u64>| hull.start <= range.start && range.end <= hull.end;
        if extent.ranges.iter().all(is_inside) {
            return Ok(());
        }
        let clipped = |range: &Range<u64>| range.start.max(hull.start)..range.end.min(hull.end);
        let ranges = extent
            .ranges
            .iter()
            .map(clipped)
            .filter(|range| !range.is_empty());
        let (ranges, mut attribute) = (merged(ranges), None);
        for (_, variable) in scope
            .children()
            .filter(|&(_, child)| has_transient_location(child))
        {
            let extent = Extent {
                ranges: &ranges,
                ..extent
            };
            let attribute = match &attribute {
                Some(known) => known,
                None => attribute.insert(self.lists.list(
                    DW_AT_start_scope,
                    extent,
                    self.writer,
                    self.edits,
                )?),
            };
            self.dies.change(variable, &[], vec![attribute.clone()]);
        }
        Ok(())
    }

    fn add_copy(
        &mut self,
        parent: AnyDie<'u, 'a>,
        (callee, call): (&std::rc::Rc<Subprogram>, &Position),
        owned: OwnedCode,
        plan: &FunctionPlan<'u, 'a>,
    ) -> Result<AnyDie<'u, 'a>, Cause> {
        let source = &plan.recovered.unit;
        let origin =
            (self.callees).instance((callee, source), self.files, &mut self.dies, self.edits);
        let mut attributes = vec![Attribute::reference(
            DW_AT_abstract_origin,
            origin,
            self.unit,
        )];
        let extent = Extent {
            function: plan.start,
            ranges: &owned.ranges,
        };
        attributes.extend(self.lists.attributes(extent, self.writer, self.edits)?);
        let masks = owned.masks.map(Datum::Block);
        attributes.extend(masks.map(|masks| Attribute::new(DW_AT_VLIW_op_masks, masks)));
        attributes.extend([
            Attribute::constant(DW_AT_call_file, self.files.index(&call.file, source)),
            Attribute::constant(DW_AT_call_line, call.line),
        ]);
        let optional = [
            (DW_AT_call_column, call.column),
            (DW_AT_GNU_discriminator, call.discriminator),
        ];
        let stated = optional.into_iter().filter(|&(_, value)| value != 0);
        attributes.extend(stated.map(|(name, value)| Attribute::constant(name, value)));

        let tag = DW_TAG_inlined_subroutine;
        let (die, place) = self.dies.add(parent, (tag, attributes), self.edits);
        match origin {
            Place::Old(_, offset) => {
                let origin = self
                    .units
                    .die_at(offset)
                    .ok_or("an abstract origin is in no unit")?;
                let names = origin.declaration(self.units).stored_names();
                self.index(names, tag, place);
            }
            Place::New(_) => self.index(stored_names(callee), tag, place),
        }
        Ok(die)
    }

    /// Adds the DIE that `-gline-tables-only` leaves out of a function in which it sees no inlined call.
    fn add_subprogram(&mut self, plan: &FunctionPlan<'u, 'a>) -> Result<AnyDie<'u, 'a>, Cause> {
        let (function, whole) = (&plan.recovered.subprogram, 0..plan.size);
        let extent = Extent {
            function: plan.start,
            ranges: std::slice::from_ref(&whole),
        };
        let mut attributes = self.lists.attributes(extent, self.writer, self.edits)?;
        attributes.extend(callees::names(function, self.edits));
        let root = AnyDie::Old(self.unit.root());
        let (die, place) = self
            .dies
            .add(root, (DW_TAG_subprogram, attributes), self.edits);
        self.index(stored_names(function), DW_TAG_subprogram, place);
        Ok(die)
    }

    fn index(&mut self, [name, linkage_name]: [Option<&[u8]>; 2], tag: DwTag, die: Place) {
        let linkage_name = linkage_name.filter(|&linkage_name| Some(linkage_name) != name);
        for name in [name, linkage_name].into_iter().flatten() {
            let name = name.to_vec();
            self.new_names.push(NewName { name, tag, die });
        }
    }
}

fn stored_names(function: &Subprogram) -> [Option<&[u8]>; 2] {
    [&function.name, &function.linkage_name].map(|name| name.as_deref().map(str::as_bytes))
}

/// From the first address of some ranges to the last.
fn hull(ranges: &[Range<u64>]) -> Range<u64> {
    let start = ranges.iter().map(|range| range.start).min().unwrap_or(0);
    start..ranges.iter().map(|range| range.end).max().unwrap_or(0)
}

/// Ascending ranges, with the adjacent ones joined.
fn merged(ranges: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => merged.push(range),
        }
    }
    merged
}

/// Whether a DIE has a single location that depends on a register or on the frame, and no reduced scope.
fn has_transient_location(die: Die<'_, '_>) -> bool {
    let Some(location) = die
        .value(DW_AT_location)
        .filter(|value| value.expression().is_some())
    else {
        return false;
    };
    let place = location.offset..location.offset + location.bytes.len();
    let mut operations =
        OperationIter::new(die.unit.section(DebugInfo), place, die.unit.encoding());
    die.value(DW_AT_start_scope).is_none()
        && operations.any(|operation| {
            operation.is_ok_and(|operation| {
                operation.named_register().is_some() || operation.opcode == DW_OP_fbreg
            })
        })
}
