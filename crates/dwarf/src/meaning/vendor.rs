//! Whose meanings a unit's codes in the vendors' ranges have (§7.1).

use super::unit::Unit;

/// The family of producers that a unit's `DW_AT_producer` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// GCC, GNU as, Go or a compiler that is built on LLVM. They share one list of codes, which is
    /// the one that this crate knows. Type units and partial units name no producer, and count here.
    GnuOrLlvm,
    /// Texas Instruments' own compilers, which number their attributes from 0x2001 as SGI did.
    TexasInstruments,
    /// Any other producer. Most borrow GNU's codes, but nothing obliges them to.
    Unknown,
}

impl Vendor {
    fn from_producer(producer: &str) -> Self {
        const GNU_OR_LLVM: [&str; 9] = [
            "GNU ", "clang", "LLVM", "flang", "Swift", "LDC ", "Go cmd/", "dwgen", "opdwarf",
        ];
        if GNU_OR_LLVM.iter().any(|word| producer.contains(word)) {
            Self::GnuOrLlvm
        } else if producer.contains("Texas Instruments") || producer.starts_with("TI ") {
            Self::TexasInstruments
        } else {
            Self::Unknown
        }
    }
}

impl Unit<'_> {
    /// Whose meanings its vendor-specific attributes have. This reads `DW_AT_producer` each time.
    pub fn vendor(&self) -> Vendor {
        self.producer()
            .map_or(Vendor::GnuOrLlvm, |name| Vendor::from_producer(&name))
    }
}
