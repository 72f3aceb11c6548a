//! Reads one range list or location list (DWARF 5 §2.17.3, §2.6.2, §7.25, §7.7.3).

use std::ops::Range;

use gimli::{Reader, SectionId};

use crate::file::Slice;
use crate::layout::address_mask;
use crate::unit::Unit;

/// A bounded entry, or a default location.
#[derive(Clone, Debug)]
pub struct ListEntry {
    pub offset: usize,
    /// None for a default location, for dropped code, and where the addresses are not known.
    pub addresses: Option<(u64, u64)>,
    pub is_default: bool,
    /// Where in the section. Empty in a range list.
    pub expression: Range<usize>,
}

impl ListEntry {
    pub fn code(&self) -> Option<Range<u64>> {
        self.addresses
            .map(|(begin, end)| begin..end)
            .filter(|range| !range.is_empty())
    }
}

#[derive(Clone, Copy)]
enum Base {
    At(u64),
    Missing,
    /// Dropped code, or an address table that cannot be read.
    Unknown,
}

/// The kinds of entry. Range lists number them as location lists do, but lack `Default`.
enum Kind {
    End,
    BaseIndex,
    IndexIndex,
    IndexLength,
    OffsetPair,
    Default,
    Base,
    StartEnd,
    StartLength,
    ViewPair,
}

pub struct Decoder<'d, 'a> {
    unit: &'d Unit<'a>,
    section: Slice<'a>,
    input: Slice<'a>,
    has_expressions: bool,
    /// The size of the unit's address table, if that is known.
    address_count: Option<u64>,
    base: Base,
    /// The first offset pair that has no base address.
    pub baseless: Option<usize>,
    /// The first view pair that no bounded entry follows.
    pub stray_views: Option<usize>,
    pending_views: Option<usize>,
}

pub enum Step {
    Entry(ListEntry),
    Other,
    End,
}

fn cause(error: gimli::Error) -> String {
    match error {
        gimli::Error::UnexpectedEof(_) => "it runs past the end of the section".to_owned(),
        _ => error.to_string(),
    }
}

impl<'d, 'a> Decoder<'d, 'a> {
    /// `start` must lie in the section.
    pub fn new(
        unit: &'d Unit<'a>,
        id: SectionId,
        start: usize,
        has_base: bool,
        address_count: Option<u64>,
    ) -> Self {
        let section = unit.section(id);
        let mut decoder = Self {
            unit,
            section,
            input: section.range_from(start..),
            has_expressions: matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists),
            address_count,
            base: Base::Missing,
            baseless: None,
            stray_views: None,
            pending_views: None,
        };
        if has_base {
            decoder.set_base(Some(unit.raw.low_pc).filter(|_| unit.has_addresses()), true);
        }
        decoder
    }

    pub fn offset(&self) -> usize {
        self.section.len() - self.input.len()
    }

    /// A base of 0 is how a unit, or a list before DWARF 5, says that its pairs are addresses.
    fn set_base(&mut self, base: Option<u64>, zero_is_plain: bool) {
        let is_live = |&base: &u64| (base == 0 && zero_is_plain) || !self.unit.is_discarded(base);
        self.base = base.filter(is_live).map_or(Base::Unknown, Base::At);
    }

    fn address(&mut self) -> Result<u64, String> {
        self.input
            .read_address(self.unit.raw.address_size())
            .map_err(cause)
    }

    fn number(&mut self) -> Result<u64, String> {
        self.input.read_uleb128().map_err(cause)
    }

    fn indexed(&mut self) -> Result<Option<u64>, String> {
        let index = self.number()?;
        match self.address_count {
            Some(count) if index >= count => Err(format!(
                "its address index {index} is past the unit's {count} addresses"
            )),
            Some(_) => Ok(self
                .unit
                .dwarf
                .address(&self.unit.raw, gimli::DebugAddrIndex(index as usize))
                .ok()),
            None => Ok(None),
        }
    }

    fn rebased(&mut self, offset: usize, begin: u64, end: u64) -> Option<(u64, u64)> {
        let mask = address_mask(self.unit.raw.address_size());
        match self.base {
            // A linker marks a dropped pair with -1 or -2, whatever the base.
            Base::At(_) if begin >= mask - 1 && end >= mask - 1 => None,
            Base::At(base) => Some((
                base.wrapping_add(begin) & mask,
                base.wrapping_add(end) & mask,
            )),
            Base::Missing => {
                self.baseless.get_or_insert(offset);
                None
            }
            Base::Unknown => None,
        }
    }

    #[allow(
        clippy::should_implement_trait,
        reason = "a list ends with a step of its own"
    )]
    pub fn next(&mut self) -> Result<Step, String> {
        let (offset, version) = (self.offset(), self.unit.raw.version());
        // GNU's split DWARF 4 has kinds of entry in its location lists.
        if version < 5 && !(self.has_expressions && self.unit.is_split()) {
            return self.pair(offset);
        }
        let kind = self.kind()?;
        let views = self.pending_views.take();
        if matches!(kind, Kind::End | Kind::Default | Kind::ViewPair) {
            self.stray_views = self.stray_views.or(views);
        }
        let mask = address_mask(self.unit.raw.address_size());
        let with_length = |begin: Option<u64>, length: u64| {
            begin.map(|begin| (begin, begin.wrapping_add(length) & mask))
        };
        let addresses = match kind {
            Kind::End => return Ok(Step::End),
            Kind::ViewPair => {
                self.pending_views = Some(offset);
                return self.number().and(self.number()).map(|_| Step::Other);
            }
            Kind::Base | Kind::BaseIndex => {
                let base = if matches!(kind, Kind::Base) {
                    Some(self.address()?)
                } else {
                    self.indexed()?
                };
                self.set_base(base, false);
                self.pending_views = views;
                return Ok(Step::Other);
            }
            Kind::Default => None,
            Kind::IndexIndex => self.indexed()?.zip(self.indexed()?),
            Kind::IndexLength if version < 5 => with_length(
                self.indexed()?,
                self.input.read_u32().map_err(cause)?.into(),
            ),
            Kind::IndexLength => with_length(self.indexed()?, self.number()?),
            Kind::OffsetPair => {
                let (begin, end) = (self.number()?, self.number()?);
                self.rebased(offset, begin, end)
            }
            Kind::StartEnd => Some((self.address()?, self.address()?)),
            Kind::StartLength => with_length(Some(self.address()?), self.number()?),
        };
        self.entry(offset, addresses, matches!(kind, Kind::Default))
    }

    fn kind(&mut self) -> Result<Kind, String> {
        let code = self.input.read_u8().map_err(cause)?;
        Ok(match (code, self.has_expressions) {
            (0, _) => Kind::End,
            (1, _) => Kind::BaseIndex,
            (2, _) => Kind::IndexIndex,
            (3, _) => Kind::IndexLength,
            (4, _) => Kind::OffsetPair,
            (5, true) => Kind::Default,
            (5, false) | (6, true) => Kind::Base,
            (6, false) | (7, true) => Kind::StartEnd,
            (7, false) | (8, true) => Kind::StartLength,
            (9, true) => Kind::ViewPair,
            _ => return Err(format!("its kind {code:#x} is unknown")),
        })
    }

    /// DWARF 4 §2.17.3, §2.6.2
    fn pair(&mut self, offset: usize) -> Result<Step, String> {
        match (self.address()?, self.address()?) {
            (0, 0) => Ok(Step::End),
            (begin, base) if begin == address_mask(self.unit.raw.address_size()) => {
                self.set_base(Some(base), true);
                Ok(Step::Other)
            }
            (begin, end) => {
                let addresses = self.rebased(offset, begin, end);
                self.entry(offset, addresses, false)
            }
        }
    }

    fn entry(
        &mut self,
        offset: usize,
        addresses: Option<(u64, u64)>,
        is_default: bool,
    ) -> Result<Step, String> {
        let length = match (self.has_expressions, self.unit.raw.version()) {
            (false, _) => 0,
            (true, ..5) => self.input.read_u16().map_err(cause)?.into(),
            (true, _) => self.number()?,
        };
        let start = self.offset();
        self.input
            .skip(usize::try_from(length).unwrap_or(usize::MAX))
            .map_err(cause)?;
        let addresses = addresses.filter(|&(begin, _)| !self.unit.is_discarded(begin));
        Ok(Step::Entry(ListEntry {
            offset,
            addresses,
            is_default,
            expression: start..self.offset(),
        }))
    }
}
