//! All the code that a file's DWARF describes, function by function in the order of the addresses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use opdwarf_dwarf::container::Error;
use opdwarf_dwarf::meaning::ScopeKind;

use crate::coverage::unit_ranges;
use crate::image::Image;
use crate::listing::Listed;

/// What starts at an address. Where several things start at one, they are taken in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    /// The lowest address of the unit with this index, whose DIEs and rows are not read yet.
    Unit(usize),
    /// A range of a subprogram.
    Function { end: u64 },
    /// A line sequence, for the code that has no subprogram, as assembly often has not. Between a
    /// compiler's functions, only a symbol tells such code from padding.
    Rows { end: u64, needs_symbol: bool },
}

/// Gives the bundles of one function or part of a function at a time, and reads each unit when it is reached.
struct FileListing<'i, 'a> {
    image: &'i Image<'a>,
    pending: BinaryHeap<Reverse<(u64, Pending)>>,
    /// The end of the code that has been listed.
    reached: u64,
}

impl<'a> Image<'a> {
    /// The bundles of each function, or of each part of one, in the order of their addresses. Damage
    /// gives an error, and the listing then goes on.
    pub fn list_all(&self) -> impl Iterator<Item = Result<Vec<Listed<'a>>, Error>> {
        let units = self.symbolizer.units();
        let mut pending = BinaryHeap::new();
        // Without its relocations, an object would seem to have no code, or code at wrong addresses.
        let unapplied = units.unapplied_relocation().cloned().map(Error::from);
        let mut errors =
            Vec::from_iter(unapplied.or_else(|| self.symbolizer.require_addresses().err()));
        errors.extend(self.symbolizer.op_text().err());
        let count = if errors.is_empty() { units.count() } else { 0 };
        for index in (0..count).filter(|&index| !units.is_type_unit(index)) {
            match units.open(index) {
                Ok(unit) => {
                    let (ranges, damage) = unit_ranges(units, &unit);
                    match ranges.iter().map(|range| range.start).min() {
                        Some(start) => pending.push(Reverse((start, Pending::Unit(index)))),
                        None => errors.extend(damage.map(Error::from)),
                    }
                }
                Err(damage) => errors.push(damage.into()),
            }
        }
        errors.into_iter().map(Err).chain(FileListing {
            image: self,
            pending,
            reached: 0,
        })
    }
}

impl FileListing<'_, '_> {
    fn add_unit(&mut self, index: usize) -> Result<(), Error> {
        let lookup = self.image.symbolizer.functions.units.lookup_in(index, 0)?;
        let (scopes, mut needs_symbol) = (lookup.scopes(), false);
        for (id, scope) in scopes.live() {
            if scope.kind == ScopeKind::Subprogram {
                for code in scopes.code(id) {
                    let function = Pending::Function { end: code.end };
                    self.pending.push(Reverse((code.start, function)));
                    needs_symbol = true;
                }
            }
        }
        for sequence in lookup.line_table().sequences() {
            let std::ops::Range { start, end } = sequence.range();
            let rows = Pending::Rows { end, needs_symbol };
            self.pending.push(Reverse((start, rows)));
        }
        (lookup.damage()).map_or(Ok(()), |damage| Err(damage.clone().into()))
    }

    /// The end of the next piece of a line sequence, and whether a symbol holds that piece.
    fn piece_of_rows(&self, start: u64, end: u64) -> (u64, bool) {
        let symbols = self.image.symbolizer.units().symbols();
        let holder = symbols.at(start);
        let own_end = holder.map(|symbol| symbol.range().end);
        let next_symbol = symbols.within(start + 1..=end).first();
        let limit = (own_end.filter(|&own_end| own_end > start))
            .or(next_symbol.map(|symbol| symbol.address));
        let next_pending = self.pending.peek().map(|&Reverse((address, _))| address);
        let limits = limit
            .into_iter()
            .chain(next_pending.filter(|&next| next > start));
        (limits.fold(end, u64::min), holder.is_some())
    }
}

impl<'a> Iterator for FileListing<'_, 'a> {
    type Item = Result<Vec<Listed<'a>>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Reverse((start, pending)) = self.pending.pop()?;
            let end = match pending {
                Pending::Unit(index) => match self.add_unit(index) {
                    Ok(()) => continue,
                    Err(error) => return Some(Err(error)),
                },
                Pending::Function { end } | Pending::Rows { end, .. }
                    if end <= self.reached.max(start) =>
                {
                    continue;
                }
                _ if start < self.reached => {
                    self.pending.push(Reverse((self.reached, pending)));
                    continue;
                }
                Pending::Function { end } => end,
                Pending::Rows { end, needs_symbol } => {
                    let (piece_end, has_symbol) = self.piece_of_rows(start, end);
                    self.pending.push(Reverse((piece_end, pending)));
                    if needs_symbol && !has_symbol {
                        continue;
                    }
                    piece_end
                }
            };
            self.reached = end;
            let address = self.image.symbolizer.address_at(start);
            return Some(self.image.list_range(start..end, &address));
        }
    }
}
