//! Numbers of samples, which sharing can make fractions.

use std::ops::{Add, AddAssign};

use serde::{Serialize, Serializer};

/// The number of parts in one sample. Every number up to 16 divides it, so that shares are exact.
const PARTS: u128 = 720_720;

/// A number of samples. It may be a fraction, since the operations of a bundle share its samples.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(u128);

impl Count {
    /// A whole number of samples.
    pub fn of(samples: u64) -> Self {
        Self(u128::from(samples) * PARTS)
    }

    /// One of `among` equal shares. The first ones get any parts that are left over.
    pub(crate) fn share(self, index: usize, among: usize) -> Self {
        let (index, among) = (index as u128, among as u128);
        Self(self.0 / among + u128::from(index < self.0 % among))
    }

    /// Whether there is no sample, nor any part of one.
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// Whether the count has no fraction.
    pub fn is_whole(self) -> bool {
        self.0.is_multiple_of(PARTS)
    }

    /// The count, rounded down.
    pub fn whole(self) -> u128 {
        self.0 / PARTS
    }

    pub(crate) fn fraction(self) -> Self {
        Self(self.0 % PARTS)
    }

    /// The count with its fraction.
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
