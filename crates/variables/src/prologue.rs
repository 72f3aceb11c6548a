//! Finds the instructions at which a function's stack frame is not as its locations assume.
//!
//! A location without ranges claims to hold for the whole function, but compilers mean it only for
//! the function's body.

use std::collections::BTreeMap;
use std::ops::Range;

use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::LineTable;
use opdwarf_reader::Point;

use crate::cfi::Cfi;
use crate::context::EvaluationContext;
use crate::frame_base::FrameBase;
use crate::location::{Location, Term};

/// Where one function builds its stack frame.
pub struct FrameSetup {
    /// From the function's entry to where the line table says that its body starts.
    prologue: Range<u64>,
    /// Set where the frame base is a plain register, as LLVM writes it. A frame base that is the
    /// CFA is right at every instruction.
    base: Option<(u16, WholeFrame)>,
    /// The ABI has callees store register parameters in their caller's frame.
    has_parameter_save_area: bool,
}

/// How the call frame information shows that the frame base has its value.
enum WholeFrame {
    /// The CFA no longer counts from the stack pointer, whose number this is.
    OffStackPointer(u16),
    /// The CFA is at this offset from the stack pointer.
    AtDepth(i64),
}

impl FrameSetup {
    pub fn new(
        point: Point<'_, '_>,
        base: &FrameBase<'_, '_>,
        lines: &LineTable,
        cfi: &Cfi<'_>,
    ) -> Self {
        let machine = point.units.architecture();
        let prologue = base.entry.and_then(|entry| prologue(point, entry, lines));
        let prologue = prologue.unwrap_or_default();
        let whole = |entry| whole_frame(machine, &cfi.rules(entry), prologue.end);
        Self {
            base: base.register().zip(base.entry.and_then(whole)),
            prologue,
            has_parameter_save_area: matches!(machine, Architecture::Ppc64 | Architecture::S390),
        }
    }

    /// Whether the location counts from a frame base register that points elsewhere at this address.
    pub fn is_off_base(&self, location: &Location, context: &EvaluationContext) -> bool {
        let (Some((base, whole)), Some(Term::Register { register, offset })) =
            (&self.base, &context.cfa)
        else {
            return false;
        };
        let is_whole = match whole {
            WholeFrame::AtDepth(depth) => offset == depth,
            // A realigned frame has a frame pointer before its base register is set.
            WholeFrame::OffStackPointer(stack_pointer) => {
                register != stack_pointer
                    && (register == base || !self.prologue.contains(&context.pc))
            }
        };
        let is_base =
            |term: &Term| matches!(term, Term::Register { register, .. } if register == base);
        !is_whole && location.any_term(&is_base)
    }

    /// Whether this is a slot that the prologue may have yet to store a parameter in.
    pub fn may_be_unstored(&self, location: &Location, context: &EvaluationContext) -> bool {
        let Location::Memory(Term::Register { register, offset }) = location else {
            return false;
        };
        // What the caller put on the stack lies at or above the CFA.
        let is_from_caller = matches!(
            &context.cfa,
            Some(Term::Register { register: cfa_register, offset: cfa_offset })
                if cfa_register == register && offset >= cfa_offset
        );
        self.prologue.contains(&context.pc) && (self.has_parameter_save_area || !is_from_caller)
    }
}

/// The addresses of a function's prologue. It ends at the row marked `prologue_end` (DWARF 5 §6.2.2).
/// GCC marks none, but starts the function's second row there.
fn prologue(point: Point<'_, '_>, entry: u64, lines: &LineTable) -> Option<Range<u64>> {
    let function = point.scopes.calls(point.scope).last()?;
    let range = (point.scopes.code(function)).find(|range| range.contains(&entry))?;
    let rows = lines.sequences_at(entry).first()?.rows_in(entry..range.end);
    let marked = rows.iter().find(|row| row.prologue_end());
    let end = marked.or_else(|| rows.iter().find(|row| row.address > entry))?;
    Some(entry..end.address)
}

/// What the CFA's rule is while the function's frame is complete. `rules` are those of its FDE. None if
/// the function makes no frame.
fn whole_frame(
    machine: Architecture,
    rules: &[(Range<u64>, Term)],
    prologue_end: u64,
) -> Option<WholeFrame> {
    let &(
        _,
        Term::Register {
            register: stack_pointer,
            offset: entry_depth,
        },
    ) = rules.first()?
    else {
        return None;
    };
    let mut bytes_at_depth: BTreeMap<i64, u64> = BTreeMap::new();
    let mut after_prologue = None;
    for (range, rule) in rules {
        match *rule {
            Term::Register { register, .. } if register != stack_pointer => {
                return Some(WholeFrame::OffStackPointer(stack_pointer));
            }
            Term::Register { offset, .. } if offset != entry_depth => {
                *bytes_at_depth.entry(offset).or_default() += range.end - range.start;
                if range.contains(&prologue_end) {
                    after_prologue = Some(offset);
                }
            }
            _ => {}
        }
    }
    let depth = if matches!(machine, Architecture::X86_64 | Architecture::I386) {
        // Pushed arguments lie deeper still. A shrink-wrapped frame is made after `prologue_end`.
        let commonest = bytes_at_depth.iter().max_by_key(|(_, bytes)| **bytes);
        after_prologue.or(commonest.map(|(depth, _)| *depth))
    } else {
        bytes_at_depth.keys().next_back().copied()
    };
    depth.map(WholeFrame::AtDepth)
}
