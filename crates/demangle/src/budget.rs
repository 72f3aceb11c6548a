//! The limits on the work that one name may cause.
//!
//! Both manglings refer back to earlier parts of the name, so a few hundred bytes can stand for
//! gigabytes of text.

/// How deep a name may nest. An unoptimised x86-64 build needs less than 768 KiB of stack for this,
/// which leaves most of a Rust thread's 2 MiB to the caller.
pub const MAX_DEPTH: u32 = 384;
const MAX_STEPS_PER_BYTE: usize = 256;
/// The most bytes by which a demangled name may be longer than its mangled name.
const MAX_GROWTH: usize = 4 << 20;

/// The most steps, and so bytes of output, that a mangled name of this length may take.
pub fn max_steps(mangled_length: usize) -> usize {
    let proportional = mangled_length.saturating_mul(MAX_STEPS_PER_BYTE);
    proportional.min(mangled_length.saturating_add(MAX_GROWTH))
}

/// The steps and depth that remain for one walk over a name. Each byte of output is a step, and so is
/// each node that is visited, since a node such as an empty argument pack takes time and prints
/// nothing.
pub struct Budget {
    steps: usize,
    depth: u32,
}

impl Budget {
    pub fn new(mangled_length: usize) -> Self {
        Self {
            steps: max_steps(mangled_length),
            depth: MAX_DEPTH,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_sub(steps);
        (!self.is_spent()).then_some(())
    }

    pub fn is_spent(&self) -> bool {
        self.steps == 0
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
