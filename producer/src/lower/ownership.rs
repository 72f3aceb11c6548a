//! Derives each scope's range entries and masks from who owns each operation.
//!
//! The rules cited are those of `spec/op-masks.md`.

use std::ops::Range;

use crate::program::Code;

/// The most address ranges that a model's scopes may need. A model that keeps entering and leaving
/// deeply inlined copies needs as many ranges as its depth times its operations.
pub const MAX_RANGES: usize = 10_000_000;

#[derive(Debug, thiserror::Error)]
#[error("its copies need more than the limit of {MAX_RANGES} address ranges")]
pub struct TooManyRanges;

/// A bundle's index, and a slot in it.
type Slot = (usize, u8);

/// One of a scope's address ranges, with the slots or views that the scope owns in it.
pub struct MaskedRange {
    pub bundles: Range<usize>,
    /// None for all slots. Otherwise the entry is one shared bundle (rule 8), or these are the
    /// views of its first address.
    mask: Option<Vec<u8>>,
}

/// What one inlined copy or lexical block owns.
pub struct Owned {
    pub scope: usize,
    pub entries: Vec<MaskedRange>,
}

/// The scopes that own anything, parents first and siblings by their first operation.
pub fn scopes(
    code: &Code,
    max_ops: u8,
    ranges_left: &mut usize,
) -> Result<Vec<Owned>, TooManyRanges> {
    let runs = runs(code, max_ops, ranges_left)?;
    let mut used: Vec<usize> = (0..runs.len()).filter(|&i| !runs[i].is_empty()).collect();
    used.sort_by_key(|&i| std::cmp::Reverse(runs[i][0].start));
    let mut children = vec![Vec::new(); runs.len()];
    let mut stack = Vec::new();
    for scope in used {
        code.scopes[scope]
            .parent
            .map_or(&mut stack, |parent| &mut children[parent])
            .push(scope);
    }
    let mut copies = Vec::new();
    while let Some(scope) = stack.pop() {
        stack.append(&mut children[scope]);
        let mut copy = Owned {
            scope,
            entries: Vec::new(),
        };
        for run in &runs[scope] {
            if code.has_views {
                copy.add_views(run, code, max_ops);
            } else {
                copy.add_run(run, max_ops);
            }
        }
        copies.push(copy);
    }
    Ok(copies)
}

/// For each copy, the stretches of consecutive slots that it or its descendants own. A run ends
/// only where another operation begins, so spare slots go with the operation before them (rule 6).
fn runs(
    code: &Code,
    max_ops: u8,
    ranges_left: &mut usize,
) -> Result<Vec<Vec<Range<Slot>>>, TooManyRanges> {
    let mut runs: Vec<Vec<Range<Slot>>> = vec![Vec::new(); code.scopes.len()];
    let depth = |copy: Option<usize>| copy.map_or(0, |copy| code.scopes[copy].depth);
    let ops = code.parts.iter().flat_map(|part| {
        let bundles = part.bundles.clone().flat_map(|index| {
            (0..max_ops)
                .zip(&code.bundles[index].ops)
                .map(move |(slot, op)| ((index, slot), op.owner))
        });
        // No run goes on into the next part.
        bundles.chain([((part.bundles.end, 0), None)])
    });
    let mut current = None;
    for (place, owner) in ops {
        // Climb from both to their common ancestor, so the work is that of the runs made.
        let (mut leaving, mut entering) = (current, owner);
        while leaving != entering {
            if let Some(copy) = leaving
                && depth(leaving) >= depth(entering)
            {
                if let Some(run) = runs[copy].last_mut() {
                    run.end = place;
                }
                leaving = code.scopes[copy].parent;
            } else if let Some(copy) = entering {
                *ranges_left = ranges_left.checked_sub(1).ok_or(TooManyRanges)?;
                runs[copy].push(place..place);
                entering = code.scopes[copy].parent;
            }
        }
        current = owner;
    }
    Ok(runs)
}

fn width(max_ops: u8) -> usize {
    max_ops.div_ceil(8).into()
}

fn set_bits(mask: &mut [u8], slots: Range<u8>) {
    for slot in slots {
        mask[usize::from(slot / 8)] |= 1 << (slot % 8);
    }
}

impl Owned {
    fn add_run(&mut self, run: &Range<Slot>, max_ops: u8) {
        let ((mut first, first_slot), (last, end_slot)) = (run.start, run.end);
        if first == last {
            return self.add_slots(first, first_slot..end_slot, max_ops);
        }
        if first_slot > 0 {
            self.add_slots(first, first_slot..max_ops, max_ops);
            first += 1;
        }
        if first < last {
            self.entries.push(MaskedRange {
                bundles: first..last,
                mask: None,
            });
        }
        if end_slot > 0 {
            self.add_slots(last, 0..end_slot, max_ops);
        }
    }

    fn add_slots(&mut self, bundle: usize, slots: Range<u8>, max_ops: u8) {
        match self.entries.last_mut() {
            Some(MaskedRange {
                bundles,
                mask: Some(mask),
            }) if bundles.start == bundle => set_bits(mask, slots),
            _ => {
                let mut mask = vec![0; width(max_ops)];
                set_bits(&mut mask, slots);
                self.entries.push(MaskedRange {
                    bundles: bundle..bundle + 1,
                    mask: Some(mask),
                });
            }
        }
    }

    /// `spec/view-masks.md`: views that come before another's instruction take an empty entry.
    fn add_views(&mut self, run: &Range<Slot>, code: &Code, most_views: u8) {
        let ((first, first_view), (last, end_view)) = (run.start, run.end);
        let mut add = |bundles: Range<usize>, views: Range<u8>| {
            let earlier = self
                .entries
                .pop_if(|entry| entry.bundles == (bundles.start..bundles.start));
            let mut mask = earlier
                .and_then(|entry| entry.mask)
                .unwrap_or_else(|| vec![0; width(most_views)]);
            set_bits(&mut mask, views);
            self.entries.push(MaskedRange {
                bundles,
                mask: Some(mask),
            });
        };
        if first < last {
            add(first..last, first_view..code.bundles[first].ops.len() as u8);
        }
        if end_view > 0 {
            add(
                last..last,
                if first == last { first_view } else { 0 }..end_view,
            );
        }
    }

    /// Whether the scope owns this slot, or with None any slot of the bundle.
    pub fn owns(&self, bundle: usize, slot: Option<u8>, has_views: bool) -> bool {
        self.entries.iter().any(|entry| {
            // A view mask applies only to the first address of its range.
            let is_masked = !has_views || entry.bundles.start == bundle;
            let has_slot = match (&entry.mask, slot) {
                (Some(mask), Some(slot)) if is_masked => has_bit(mask, slot),
                _ => true,
            };
            (entry.bundles.contains(&bundle) || entry.bundles.start == bundle) && has_slot
        })
    }

    /// The block for the masks attribute. None if the scope shares no bundle (rule 3) and no address's views.
    pub fn masks(&self, code: &Code, max_ops: u8) -> Option<Vec<u8>> {
        let is_shared = |entry: &MaskedRange| match &entry.mask {
            Some(mask) if code.has_views => {
                entry.bundles.is_empty()
                    || (0..code.bundles[entry.bundles.start].ops.len())
                        .any(|view| !has_bit(mask, view as u8))
            }
            mask => mask.is_some(),
        };
        self.entries.iter().find(|entry| is_shared(entry))?;
        let mut all = vec![0; width(max_ops)];
        set_bits(&mut all, 0..max_ops);
        // A width is at most 32, so its ULEB128 is one byte.
        let mut block = vec![all.len() as u8];
        for entry in &self.entries {
            block.extend(entry.mask.as_ref().unwrap_or(&all));
        }
        Some(block)
    }
}

fn has_bit(mask: &[u8], slot: u8) -> bool {
    mask.get(usize::from(slot / 8))
        .is_some_and(|byte| byte >> (slot % 8) & 1 == 1)
}
