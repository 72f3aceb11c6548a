//! Derives each inlined copy's range entries and masks from who owns each operation.
//!
//! The rules cited are those of `spec/op-masks.md`.

use std::ops::Range;

use crate::program::Code;

/// A model that keeps entering and leaving deep copies needs depth times as many ranges as it has
/// operations. This bounds that.
pub const MAX_RANGES: usize = 10_000_000;

#[derive(Debug, thiserror::Error)]
#[error("its copies need more than the limit of {MAX_RANGES} address ranges")]
pub struct TooManyRanges;

/// A bundle's index, and a slot in it.
type Place = (usize, u8);

pub struct Entry {
    pub bundles: Range<usize>,
    /// None for all slots. Otherwise the entry is one shared bundle (rule 8).
    mask: Option<Vec<u8>>,
}

pub struct Copy {
    pub inline: usize,
    pub entries: Vec<Entry>,
}

/// The copies that own anything, parents first and siblings by their first operation.
pub fn copies(
    code: &Code,
    max_ops: u8,
    ranges_left: &mut usize,
) -> Result<Vec<Copy>, TooManyRanges> {
    let runs = runs(code, max_ops, ranges_left)?;
    let mut used: Vec<usize> = (0..runs.len()).filter(|&i| !runs[i].is_empty()).collect();
    used.sort_by_key(|&i| std::cmp::Reverse(runs[i][0].start));
    let mut children = vec![Vec::new(); runs.len()];
    let mut stack = Vec::new();
    for inline in used {
        code.inlines[inline]
            .parent
            .map_or(&mut stack, |parent| &mut children[parent])
            .push(inline);
    }
    let mut copies = Vec::new();
    while let Some(inline) = stack.pop() {
        stack.append(&mut children[inline]);
        let mut copy = Copy {
            inline,
            entries: Vec::new(),
        };
        for run in &runs[inline] {
            copy.add_run(run, max_ops);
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
) -> Result<Vec<Vec<Range<Place>>>, TooManyRanges> {
    let mut runs: Vec<Vec<Range<Place>>> = vec![Vec::new(); code.inlines.len()];
    let depth = |copy: Option<usize>| copy.map_or(0, |copy| code.inlines[copy].depth);
    let ops = code.bundles.iter().enumerate().flat_map(|(index, bundle)| {
        (0..max_ops)
            .zip(&bundle.ops)
            .map(move |(slot, op)| ((index, slot), op.owner))
    });
    let mut current = None;
    for (place, owner) in ops.chain([((code.bundles.len(), 0), None)]) {
        // Climb from both to their common ancestor, so the work is that of the runs made.
        let (mut leaving, mut entering) = (current, owner);
        while leaving != entering {
            if let Some(copy) = leaving.filter(|_| depth(leaving) >= depth(entering)) {
                if let Some(run) = runs[copy].last_mut() {
                    run.end = place;
                }
                leaving = code.inlines[copy].parent;
            } else if let Some(copy) = entering {
                *ranges_left = ranges_left.checked_sub(1).ok_or(TooManyRanges)?;
                runs[copy].push(place..place);
                entering = code.inlines[copy].parent;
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

impl Copy {
    fn add_run(&mut self, run: &Range<Place>, max_ops: u8) {
        let ((mut first, first_slot), (last, end_slot)) = (run.start, run.end);
        if first == last {
            return self.add_slots(first, first_slot..end_slot, max_ops);
        }
        if first_slot > 0 {
            self.add_slots(first, first_slot..max_ops, max_ops);
            first += 1;
        }
        if first < last {
            self.entries.push(Entry {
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
            Some(Entry {
                bundles,
                mask: Some(mask),
            }) if bundles.start == bundle => set_bits(mask, slots),
            _ => {
                let mut mask = vec![0; width(max_ops)];
                set_bits(&mut mask, slots);
                self.entries.push(Entry {
                    bundles: bundle..bundle + 1,
                    mask: Some(mask),
                });
            }
        }
    }

    /// The attribute's block, unless the copy shares no bundle (rule 3).
    pub fn op_masks(&self, max_ops: u8) -> Option<Vec<u8>> {
        self.entries.iter().find(|entry| entry.mask.is_some())?;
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
