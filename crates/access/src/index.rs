//! The variable part of an address, such as the `i * 8` of `table[i]`.

use opdwarf_dwarf::meaning::types::ArrayDimension;

/// The variable part of an address: an unknown multiple of `stride`, which is 0 if there is none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct VariableIndex {
    pub stride: u64,
    pub kind: IndexKind,
    /// The most bytes that it can add, where a mask bounds it and keeps it from being negative.
    pub reach: Option<u64>,
}

impl VariableIndex {
    /// The sum of two indexes.
    pub fn plus(self, other: Self) -> Self {
        if self.stride == 0 {
            return other;
        }
        let stride = gcd(self.stride, other.stride);
        // The common divisor of two strides may be that of no array.
        let hides_strides = stride != self.stride && stride != other.stride;
        let least = if hides_strides {
            IndexKind::Derived
        } else {
            IndexKind::Plain
        };
        Self {
            stride,
            kind: least.max(self.kind).max(other.kind),
            reach: self
                .reach
                .zip(other.reach)
                .and_then(|(a, b)| a.checked_add(b)),
        }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// What the compiler may have done to a value before it became an index, from the best understood to
/// the least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IndexKind {
    /// It is a value of the source: a variable, a member or a function's result.
    #[default]
    Plain,
    /// Arithmetic that is not followed made it, so it may already be scaled.
    Derived,
    /// It came into the block, and no variable is in it. GCC may have added a member's offset to it.
    Opaque,
}

/// Whether an index with this stride in bytes can step from one element to another.
pub fn is_stepped_by(dimension: &ArrayDimension, stride: u64) -> bool {
    let (step, element) = (u128::from(stride) * 8, u128::from(dimension.stride_bits));
    if step == 0 || !dimension.stride_bits.is_multiple_of(8) || !step.is_multiple_of(element) {
        return false;
    }
    let is_long_enough = |count: u64| count == 0 || step < u128::from(count) * element;
    step == element || dimension.count.is_none_or(is_long_enough)
}
