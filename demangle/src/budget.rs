//! The limits on the work that one name may cause.
//!
//! Both manglings refer back to earlier parts of the name, so a few hundred bytes can stand for
//! gigabytes of text.

/// How deep a name may nest. An unoptimised build needs less than 512 KiB of stack for this.
const MAX_DEPTH: u32 = 384;
const MAX_BYTES_PER_MANGLED_BYTE: usize = 256;
const MAX_GROWTH: usize = 1 << 20;

/// The most bytes that a mangled name of this length may demangle to.
pub fn max_output(mangled_length: usize) -> usize {
    let proportional = mangled_length.saturating_mul(MAX_BYTES_PER_MANGLED_BYTE);
    proportional.min(mangled_length.saturating_add(MAX_GROWTH))
}

/// What is left for one walk over a name. Steps are counted apart from output, since a part such as
/// an empty argument pack takes time and prints nothing.
pub struct Budget {
    steps: usize,
    depth: u32,
}

impl Budget {
    pub fn new(mangled_length: usize) -> Self {
        Self {
            steps: max_output(mangled_length),
            depth: MAX_DEPTH,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    /// Takes one step and one level of nesting, which `leave` gives back.
    pub fn enter(&mut self) -> Option<()> {
        self.spend(1)?;
        self.depth = self.depth.checked_sub(1)?;
        Some(())
    }

    pub fn leave(&mut self) {
        self.depth += 1;
    }
}
