//! Joins one unit's rows and scopes at one address into chains (`spec/op-masks.md`, "Lookup").

use foldhash::HashSet;
use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::meaning::{Position, Row, ScopeId, Version, continues_caller};

use super::lookup::UnitLookup;
use super::owners::Claims;
use crate::chain::{Candidate, Doubt, Frame, Owner, RowPlace};

impl UnitLookup<'_, '_> {
    /// Every chain that the DWARF allows for this slot, and the reasons to doubt the first.
    pub fn candidates(&self, slot: u8) -> (Vec<Candidate>, Vec<Doubt>) {
        let Claims { innermost, stale } = self.claims(slot);
        let (candidates, mut doubts) = self.chains(&innermost, |sequence| {
            let mut bundle = self.pc;
            if self.unit.has_op_masks() {
                // Rule 7 makes the last row before the address the start of its bundle.
                bundle = self.row_at(sequence, (self.pc, u8::MAX))?.address;
            }
            self.row_at(sequence, (bundle, slot))
        });
        let stale = stale.iter().map(|&id| self.die(id).section_offset() as u64);
        doubts.splice(..0, stale.map(|offset| Doubt::StaleMasks { offset }));
        (candidates, doubts)
    }

    /// The chain of each of these scopes, for the row that `row_of` picks from each sequence. With
    /// them come the reasons to doubt the first.
    pub fn chains(
        &self,
        innermost: &[ScopeId],
        row_of: impl Fn(usize) -> Option<Row>,
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let rows = || {
            self.sequences.iter().map(|&sequence| {
                let row = row_of(sequence).filter(|row| !row.end_sequence);
                let place = row.map(|row| RowPlace {
                    unit: self.unit_index(),
                    sequence,
                    pointer: row.operation_pointer(),
                    file: row.file,
                });
                (self.position(row), place)
            })
        };
        let mut candidates = Vec::with_capacity(innermost.len());
        for &id in innermost {
            let unknown = (!self.has_rows()).then(Default::default);
            let rows = rows().chain(unknown);
            candidates.extend(rows.map(|(position, row)| self.candidate(id, position, row)));
        }
        if innermost.is_empty() {
            candidates.extend(rows().map(|(position, row)| Candidate {
                row,
                ..Candidate::unowned(None, position)
            }));
        }
        let mut frames = candidates.iter().flat_map(|candidate| &candidate.frames);
        let lacks_name = frames.any(|frame| frame.function.is_none());
        if self.has_scopes()
            && let Some(outermost) = candidates
                .first_mut()
                .and_then(|first| first.frames.last_mut())
            && outermost.function.is_none()
            && let Some(symbol) = self.program_units.symbols().at(self.pc)
        {
            outermost.function = Some(demangle_or_keep(symbol.name).into());
        }
        if candidates.len() > 1 {
            let mut seen = HashSet::default();
            candidates.retain(|candidate| seen.insert(candidate.frames.clone()));
        }

        let mut doubts = Vec::new();
        if candidates.len() > 1 {
            doubts.push(Doubt::Ambiguous);
        }
        doubts.extend(self.unread(lacks_name).map(|cause| Doubt::Unread { cause }));
        (candidates, doubts)
    }

    /// The chain of one scope. It always has a frame, since even a block outside any function has a line.
    fn candidate(
        &self,
        innermost: ScopeId,
        position: Position,
        row: Option<RowPlace>,
    ) -> Candidate {
        let (units, scopes) = (self.units, self.scopes());
        let mut lacks_linkage_name = false;
        let mut frames = Vec::with_capacity(scopes.calls(innermost).count());
        // The position in the function whose frame comes next.
        let mut next_position = Some(position);
        for id in scopes.calls(innermost) {
            let declaration = self.die(id).declaration(units);
            if declaration.is_outlined() && continues_caller(units, self.unit, scopes, id) {
                continue;
            }
            frames.extend(next_position.take().map(|position| Frame {
                function: self.names.of_die(&declaration),
                position,
            }));
            lacks_linkage_name = !declaration.has_linkage_name();
            if scopes.list[id].caller().is_some() {
                next_position = Some(self.die(id).call_position());
            }
        }
        frames.extend(next_position.map(|position| Frame {
            function: None,
            position,
        }));
        let owner = Owner {
            unit: self.unit_index(),
            pc: self.pc,
            scope: innermost,
        };
        Candidate {
            frames,
            owner: (!self.is_restored).then_some(owner),
            lacks_linkage_name,
            row,
        }
    }

    /// What the chains may depend on and could not be read. `lacks_name` says that a frame has no name.
    fn unread(&self, lacks_name: bool) -> Option<String> {
        let units = self.units;
        if let Some(damage) = units.unapplied_relocation().or(self.damage()) {
            Some(damage.to_string())
        } else if let Version::Unknown(_) = self.unit.vliw_version {
            Some("the unit's DW_AT_VLIW_version is not 1, so its masks are not read".to_owned())
        } else if lacks_name
            && self.has_scopes()
            && let Some(name) = units.supplementary_name()
            && let Some(why) = units.unread_supplementary()
        {
            Some(format!(
                "function names are in the supplementary file `{name}`, which is not read: {why}"
            ))
        } else if lacks_name && let Some(link) = units.bad_supplementary_link() {
            Some(format!(
                "{}+{:#x}: {}",
                link.section, link.offset, link.message
            ))
        } else {
            self.tables.unread_split_unit.clone()
        }
    }
}
