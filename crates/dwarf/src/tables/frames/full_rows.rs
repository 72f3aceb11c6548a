//! Runs call frame instructions to get the whole table that they describe, with the registers' rules
//! (§6.4.1).

use std::ops::Range;

use super::entries::{Cie, Fde};
use super::instructions::{CallFrameInstruction, RegisterRule};
use super::rows::{CfaRule, CfaState};
use super::section::{FrameError, FrameSection};
use crate::damage::DecodeError;

/// Limits far above any real table. They keep time and memory in proportion to the section's size.
const MAX_RULES_IN_ROW: usize = 128;
const MAX_RULES_IN_TABLE: usize = 1 << 21;
const MAX_INITIAL_BYTES: usize = 1024;

/// One row of the table: the rules before each instruction in a range of addresses.
#[derive(Clone, Copy, Debug)]
pub struct FrameRow<'r> {
    /// From the row's location up to that of the next row.
    pub addresses: &'r Range<u64>,
    /// The rule for the CFA.
    pub cfa: &'r CfaRule,
    /// Each register that has a rule, in the order of their DWARF numbers.
    pub rules: &'r [(u64, RegisterRule)],
}

impl<'r> FrameRow<'r> {
    /// The rule of the register with this DWARF number. None leaves it to the ABI.
    pub fn rule(&self, register: u64) -> Option<&'r RegisterRule> {
        let index = self.rules.binary_search_by_key(&register, |rule| rule.0);
        Some(&self.rules[index.ok()?].1)
    }

    /// Whether `other` has the same rules, for the CFA and for every register.
    pub fn has_rules_of(&self, other: &FrameRow<'_>) -> bool {
        self.cfa == other.cfa && self.rules == other.rules
    }
}

/// The rows of one FDE, in order of address. It can be filled again, which saves allocations.
#[derive(Clone, Debug, Default)]
pub struct FrameRows {
    /// Each row's addresses, its CFA, and its part of `rules`.
    rows: Vec<(Range<u64>, CfaRule, Range<usize>)>,
    rules: Vec<(u64, RegisterRule)>,
}

impl FrameRows {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no row, as for code that a linker dropped.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The row with this index, which must be below [`len`](Self::len).
    #[inline]
    pub fn get(&self, index: usize) -> FrameRow<'_> {
        let (addresses, cfa, rules) = &self.rows[index];
        FrameRow {
            addresses,
            cfa,
            rules: &self.rules[rules.clone()],
        }
    }

    /// The row for this address.
    pub fn at(&self, address: u64) -> Option<FrameRow<'_>> {
        let index = self.rows.partition_point(|row| row.0.end <= address);
        self.rows
            .get(index)?
            .0
            .contains(&address)
            .then(|| self.get(index))
    }
}

/// The registers' rules as instructions change them. Rows and remembered states share a set of rules, so
/// it is copied before its first change.
struct CurrentRules {
    place: Range<usize>,
    is_shared: bool,
}

impl CurrentRules {
    fn share(&mut self) -> Range<usize> {
        self.is_shared = true;
        self.place.clone()
    }

    fn set(
        &mut self,
        all: &mut Vec<(u64, RegisterRule)>,
        register: u64,
        rule: Option<RegisterRule>,
    ) -> Result<(), DecodeError> {
        if self.place.len() > MAX_RULES_IN_ROW || all.len() > MAX_RULES_IN_TABLE {
            return Err(DecodeError::Other("it has too many rules"));
        }
        if self.is_shared {
            let start = all.len();
            all.extend_from_within(self.place.clone());
            (self.place.start, self.is_shared) = (start, false);
        }
        let start = self.place.start;
        match (
            all[start..].binary_search_by_key(&register, |old| old.0),
            rule,
        ) {
            (Ok(index), Some(rule)) => all[start + index].1 = rule,
            (Ok(index), None) => _ = all.remove(start + index),
            (Err(index), Some(rule)) => all.insert(start + index, (register, rule)),
            (Err(_), None) => {}
        }
        self.place.end = all.len();
        Ok(())
    }
}

impl FrameSection<'_> {
    /// Replaces `table` with an FDE's rows. After an error, the rows that it has still hold.
    pub fn rows(&self, cie: &Cie<'_>, fde: &Fde, table: &mut FrameRows) -> Result<(), FrameError> {
        let FrameRows { rows, rules } = table;
        rows.clear();
        rules.clear();
        let Some(Range { mut start, end }) = fde.addresses else {
            return Ok(());
        };
        cie.check_offsets()?;
        if cie.instructions.len() > MAX_INITIAL_BYTES {
            return Err(DecodeError::Other("its CIE has too many instructions").into());
        }
        let before = CfaState::default();
        let mut state = before.for_fde(start);
        let mut current = CurrentRules {
            place: 0..0,
            is_shared: false,
        };
        let (mut initial, mut remembered) = (0..0, Vec::new());
        for place in [&cie.instructions, &fde.instructions] {
            for placed in self.instructions(cie, place.clone()) {
                let instruction = placed.instruction?;
                state.apply(&instruction, cie)?;
                match instruction {
                    CallFrameInstruction::SetRule(register, rule) => {
                        current.set(rules, register, Some(rule))?;
                    }
                    CallFrameInstruction::RestoreRule(register) => {
                        let old = rules[initial.clone()].iter().find(|old| old.0 == register);
                        let old = old.map(|old| old.1.clone());
                        current.set(rules, register, old)?;
                    }
                    CallFrameInstruction::RememberState => remembered.push(current.share()),
                    CallFrameInstruction::RestoreState => {
                        let place = remembered.pop().ok_or(FrameError::NothingRemembered)?;
                        current = CurrentRules {
                            place,
                            is_shared: true,
                        };
                    }
                    _ if state.location > start => {
                        rows.push((start..state.location, state.cfa.clone(), current.share()));
                        start = state.location;
                    }
                    _ => {}
                }
            }
            initial = current.share();
        }
        rows.push((start..end.max(start), state.cfa, current.place));
        Ok(())
    }
}
