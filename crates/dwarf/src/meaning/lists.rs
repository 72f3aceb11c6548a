//! Resolves the entries of one range list or location list to addresses (§2.17.3, §2.6.2).

use std::ops::Range;

use gimli::SectionId;

use super::unit::Unit;
use crate::cursor::{Cursor, address_mask};
use crate::damage::DecodeError;
use crate::tables::lists::{ListEntryKind, ListFormat, ListKind};

/// What the addresses of a list's entry amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// As wide as a word, so that an entry has no padding to copy.
#[repr(usize)]
pub enum Bounds {
    /// They are those of code. The range may still be empty or inverted.
    Code,
    /// The linker dropped the code, and left a tombstone or a bare addend.
    Discarded,
    /// The base address or the address table is missing, or only a proposal's text says what they are.
    Unknown,
    /// The entry is a default location, which has no addresses.
    Default,
}

/// A bounded entry or a default location.
#[derive(Clone, Debug)]
pub struct ListEntry {
    /// The entry's offset in its section.
    pub offset: usize,
    /// The first address.
    pub begin: u64,
    /// The address past the last.
    pub end: u64,
    /// What `begin` and `end` amount to.
    pub bounds: Bounds,
    /// The location description's bytes in the section. Empty in a range list.
    pub expression: Range<usize>,
}

impl ListEntry {
    /// Its first address and the one past its last, unless they are not those of code.
    #[inline]
    pub fn addresses(&self) -> Option<(u64, u64)> {
        (self.bounds == Bounds::Code).then_some((self.begin, self.end))
    }

    /// The code that it covers, if any.
    #[inline]
    pub fn code(&self) -> Option<Range<u64>> {
        (self.bounds == Bounds::Code && self.begin < self.end).then_some(self.begin..self.end)
    }

    /// Whether it is a default location.
    #[inline]
    pub fn is_default(&self) -> bool {
        self.bounds == Bounds::Default
    }
}

/// What one stored entry gives.
pub enum ListItem {
    /// A bounded entry or a default location.
    Entry(ListEntry),
    /// A base address or a view pair, which affects later entries.
    Setting,
    /// The end of the list.
    End,
}

/// Reads one list of a unit.
pub struct ListReader<'u, 'a> {
    /// The offset of the first offset pair that has no base address.
    pub first_without_base: Option<usize>,
    /// The offset of the first view pair that no bounded entry follows.
    pub first_stray_views: Option<usize>,
    /// Whether the list has had an entry whose addresses only a proposal's text gives.
    pub has_opaque_entry: bool,
    unit: &'u Unit<'a>,
    cursor: Cursor<'a>,
    format: ListFormat<'u>,
    /// The size of the unit's address table. None if the table cannot be trusted.
    address_count: Option<u64>,
    /// The base address with what it amounts to. None if the list has none yet.
    base: Option<(u64, Bounds)>,
    /// Whether `base` is None because only a proposal's text gives it.
    is_base_opaque: bool,
    pending_views: Option<usize>,
    /// The unit's `address_mask`.
    address_mask: u64,
    /// Clears any mode bit from the bounds of a range list. Those of a location list may really be
    /// odd, since GCC ends a location one byte before a call returns.
    bounds_mask: u64,
}

impl<'u, 'a> ListReader<'u, 'a> {
    /// Starts at an offset from [`Unit::list_start`], with the unit's base address.
    #[inline]
    pub fn new(unit: &'u Unit<'a>, kind: ListKind, start: usize) -> Self {
        let table_size = unit
            .section(SectionId::DebugAddr)
            .len()
            .saturating_sub(unit.bases.addr);
        let mut reader = Self {
            first_without_base: None,
            first_stray_views: None,
            has_opaque_entry: false,
            unit,
            cursor: Cursor::at(unit.section(kind.section(unit.version())), start),
            format: ListFormat::new(
                kind,
                unit.encoding(),
                unit.is_split(),
                unit.extensions().map(|extensions| &**extensions),
            ),
            address_count: unit
                .has_addresses()
                .then(|| table_size as u64 / u64::from(unit.address_size())),
            base: None,
            is_base_opaque: unit.is_base_address_opaque,
            pending_views: None,
            address_mask: address_mask(unit.address_size()),
            bounds_mask: match kind {
                ListKind::Ranges => unit.layout().without_mode_bit(u64::MAX),
                ListKind::Locations => u64::MAX,
            },
        };
        if !unit.is_base_address_opaque {
            reader.set_base(unit.has_addresses().then_some(unit.base_address), true);
        }
        reader
    }

    /// Starts with no base address, as the standard has it for a unit without `DW_AT_low_pc`.
    #[inline]
    pub fn without_base(self) -> Self {
        Self { base: None, ..self }
    }

    /// Takes the size of the unit's address table from its header, and not from the section's end.
    /// With None, indexed addresses are unknown.
    #[inline]
    pub fn with_address_count(self, address_count: Option<u64>) -> Self {
        Self {
            address_count,
            ..self
        }
    }

    /// A reader with the same settings for another list of the unit. `self` must not have been read from.
    #[inline]
    pub fn restarted_at(&self, start: usize) -> Self {
        Self {
            cursor: self.cursor.moved_to(start),
            ..*self
        }
    }

    /// The offset of the next entry.
    #[inline]
    pub fn offset(&self) -> usize {
        self.cursor.offset()
    }

    /// Reads the next bounded entry or default location. None at the end of the list.
    #[inline(always)]
    pub fn next_entry(&mut self) -> Result<Option<ListEntry>, DecodeError> {
        loop {
            match self.next_item()? {
                ListItem::Entry(entry) => return Ok(Some(entry)),
                ListItem::Setting => {}
                ListItem::End => return Ok(None),
            }
        }
    }

    /// Reads the next stored entry, of whatever kind.
    #[inline(always)]
    pub fn next_item(&mut self) -> Result<ListItem, DecodeError> {
        use ListEntryKind::*;
        let raw = self.format.read_entry(&mut self.cursor)?;
        let (offset, first, second) = (
            raw.place.start,
            raw.operands[0].value,
            raw.operands[1].value,
        );
        if matches!(raw.kind, EndOfList | DefaultLocation | GnuViewPair) {
            self.first_stray_views = self.first_stray_views.or(self.pending_views);
        }
        let bounds_mask = self.bounds_mask;
        let with_length = |begin: u64| {
            let begin = begin & bounds_mask;
            (begin, begin.saturating_add(second))
        };
        let known = |pair: Option<(u64, u64)>| {
            pair.map_or((0, 0, Bounds::Unknown), |(begin, end)| {
                (begin, end, Bounds::Code)
            })
        };
        let (begin, end, mut bounds) = match raw.kind {
            OffsetPair => self.add_base(offset, first, second),
            EndOfList => return Ok(ListItem::End),
            GnuViewPair => {
                self.pending_views = Some(offset);
                return Ok(ListItem::Setting);
            }
            BaseAddress => {
                self.set_base(Some(first), self.unit.version() < 5);
                return Ok(ListItem::Setting);
            }
            BaseAddressx => {
                self.set_base(self.indexed_address(first)?, false);
                return Ok(ListItem::Setting);
            }
            DefaultLocation => (0, 0, Bounds::Default),
            // A proposal's entry without `like` may cover any addresses, and may set the base address.
            Opaque => {
                self.has_opaque_entry = true;
                (self.base, self.is_base_opaque) = (None, true);
                (0, 0, Bounds::Unknown)
            }
            StartxEndx => known(
                self.indexed_address(first)?
                    .zip(self.indexed_address(second)?),
            ),
            StartxLength => known(self.indexed_address(first)?.map(with_length)),
            StartEnd => known(Some((first, second))),
            StartLength => known(Some(with_length(first))),
        };
        self.pending_views = None;
        if bounds == Bounds::Code && self.unit.is_discarded(begin) {
            bounds = Bounds::Discarded;
        }
        Ok(ListItem::Entry(ListEntry {
            offset,
            begin: begin & bounds_mask,
            end: self.unit.range_end(begin, end & bounds_mask),
            bounds,
            expression: raw.expression,
        }))
    }

    /// A base of 0 is how a unit, or a list before DWARF 5, says that its pairs are addresses.
    #[inline]
    fn set_base(&mut self, base: Option<u64>, may_be_zero: bool) {
        let base = base.map(|base| self.unit.layout().without_mode_bit(base));
        self.base = Some(match base {
            None => (0, Bounds::Unknown),
            Some(0) if may_be_zero => (0, Bounds::Code),
            Some(base) if self.unit.is_discarded(base) => (base, Bounds::Discarded),
            Some(base) => (base, Bounds::Code),
        });
    }

    #[inline(always)]
    fn add_base(&mut self, offset: usize, begin: u64, end: u64) -> (u64, u64, Bounds) {
        let Some((base, bounds)) = self.base else {
            if self.is_base_opaque {
                self.has_opaque_entry = true;
            } else {
                self.first_without_base.get_or_insert(offset);
            }
            return (0, 0, Bounds::Unknown);
        };
        let mask = self.address_mask;
        // A linker marks a dropped pair with -1 or -2, whatever the base.
        if begin >= mask - 1 && end >= mask - 1 {
            return (begin, end, Bounds::Discarded);
        }
        (
            base.wrapping_add(begin) & mask,
            base.wrapping_add(end) & mask,
            bounds,
        )
    }

    fn indexed_address(&self, index: u64) -> Result<Option<u64>, DecodeError> {
        match self.address_count {
            Some(count) if index >= count => Err(DecodeError::AddressIndex { index, count }),
            Some(_) => Ok(self.unit.indexed_address(index).ok()),
            None => Ok(None),
        }
    }
}
