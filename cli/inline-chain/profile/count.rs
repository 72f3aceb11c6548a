//! Numbers of samples, which sharing can make fractions.

use std::ops::{Add, AddAssign};

use serde::{Serialize, Serializer};

/// Parts in a sample. Every number up to 16 divides it, so shares are exact and sums lose nothing.
const PARTS: u128 = 720_720;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(u128);

impl Count {
    pub fn of(samples: u64) -> Self {
        Self(u128::from(samples) * PARTS)
    }

    /// One of `among` equal shares. The first ones get any parts that are left over.
    pub fn share(self, index: usize, among: usize) -> Self {
        let (index, among) = (index as u128, among as u128);
        Self(self.0 / among + u128::from(index < self.0 % among))
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn is_whole(self) -> bool {
        self.0.is_multiple_of(PARTS)
    }

    /// Rounded down.
    pub fn whole(self) -> u128 {
        self.0 / PARTS
    }

    pub fn fraction(self) -> Self {
        Self(self.0 % PARTS)
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / PARTS as f64
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl std::iter::Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}

impl Serialize for Count {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_whole() {
            serializer.serialize_u128(self.whole())
        } else {
            serializer.serialize_f64(self.value())
        }
    }
}
