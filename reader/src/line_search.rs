//! Finds every operation of a source line: the inverse of a lookup.

use std::collections::HashMap;

use opdwarf_dwarf::container::Error;
use opdwarf_dwarf::meaning::{
    IA64_BUNDLE_SIZE, IA64_SLOTS, LineTable, Position, Row, Scopes, Sequence, Unit,
};

use crate::chain::{Chain, Frame};
use crate::line_code::{LineCode, LinePlace};
use crate::source_line::SourceLine;
use crate::symbolizer::Symbolizer;
use crate::units::UnitLookup;

impl<'a> Symbolizer<'a> {
    /// Every operation and location view that the line table gives to a source line, with its chain.
    ///
    /// DWARF does not record the bounds of bundles or instructions. Unless `.debug_op_text` does, one
    /// place stands for all the code up to the next row or inlined copy.
    ///
    /// ```
    /// # use opdwarf_reader::{DebugFile, Symbolizer};
    /// # let model = "
    /// # version: 1
    /// # target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
    /// # units:
    /// #   - name: main.c
    /// #     functions:
    /// #       - {name: bar, decl: bar.h:9}
    /// #       - name: main
    /// #         address: 0x1000
    /// #         inlines: [{id: bar, function: bar, call: main.c:3}]
    /// #         bundles: [{size: 8, ops: [{at: main.c:2}, {at: bar.h:10, in: bar}]}]
    /// # ";
    /// # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
    /// # let file = DebugFile::from_bytes(elf)?;
    /// let symbolizer = Symbolizer::new(&file);
    /// let code = symbolizer.find_line(&"bar.h:10".parse()?)?;
    /// let chain = &code.places[0].chain;
    /// assert_eq!((chain.address().value(), chain.op_index()), (0x1000, 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn find_line(&self, wanted: &SourceLine) -> Result<LineCode<'a>, Error> {
        self.require_addresses()?;
        let mut search = Search {
            symbolizer: self,
            wanted,
            files: Vec::new(),
            code: LineCode::default(),
        };
        let units = self.units();
        search.code.damage = units.unapplied_relocation().cloned().map(Error::from);
        for index in (0..units.count()).filter(|&index| !units.is_type_unit(index)) {
            if let Err(error) = search.unit(index) {
                search.code.damage.get_or_insert(error);
            }
        }
        let mut code = search.code;
        let pointer = |place: &LinePlace<'_>| {
            let chain = &place.chain;
            (chain.placed(), chain.op_index(), chain.view())
        };
        code.places.sort_by_key(pointer);
        // Each unit that has a copy of an inline function may describe the copy that the linker kept.
        code.places.dedup_by(|later, kept| {
            pointer(later) == pointer(kept) && later.chain.frames() == kept.chain.frames()
        });
        let mut copies = HashMap::new();
        for place in &mut code.places {
            let next = copies.len() + 1;
            place.copy = *copies.entry(self.copy_of(&place.chain)).or_insert(next);
        }
        Ok(code)
    }

    fn copy_of(&self, chain: &Chain<'a>) -> CopyKey {
        match self.point(chain, 0) {
            Some(point) => CopyKey::Die {
                unit: point.unit.skeleton().unwrap_or(point.unit).index,
                scope: point.scopes.function(point.scope),
            },
            None => {
                let mut frames = chain.frames().to_vec();
                if let Some(innermost) = frames.first_mut() {
                    innermost.position = Position::default();
                }
                CopyKey::Calls(frames)
            }
        }
    }
}

/// Tells the inlined copies and out-of-line functions of a file apart.
#[derive(PartialEq, Eq, Hash)]
enum CopyKey {
    Die {
        unit: usize,
        scope: Option<usize>,
    },
    /// For code that no DIE covers: the frames, without the operation's own position.
    Calls(Vec<Frame>),
}

struct Search<'s, 'a> {
    symbolizer: &'s Symbolizer<'a>,
    wanted: &'s SourceLine,
    /// The indexes of the wanted files in the current unit's line table. Sorted.
    files: Vec<u64>,
    code: LineCode<'a>,
}

impl<'a> Search<'_, 'a> {
    fn unit(&mut self, index: usize) -> Result<(), Error> {
        let unit = self.symbolizer.units().open(index)?;
        if !unit.owns_line_table() || unit.line_header()?.is_none() {
            return Ok(());
        }
        self.files = self.wanted.files_in(&unit);
        if self.files.is_empty() {
            return Ok(());
        }
        self.code.nearby.has_file = true;
        // Thousands of units may list a header, so DIEs are read only where the rows call for them.
        // At address 0 only the DIEs tell dropped code from real code.
        let table = LineTable::parse(&unit, &Scopes::default());
        let needs_dies = table.sequences().any(|sequence| {
            sequence.range().start == 0 || sequence.0.iter().any(|row| self.is_wanted(row))
        });
        if needs_dies {
            let lookup = self.symbolizer.functions.units.lookup_in(index, 0)?;
            for sequence in lookup.line_table().sequences() {
                self.note_nearby(&unit, sequence);
                self.sequence(&lookup, sequence)?;
            }
        } else {
            for sequence in table.sequences() {
                self.note_nearby(&unit, sequence);
            }
        }
        table.damage.map_or(Ok(()), |damage| Err(damage.into()))
    }

    fn is_in_file(&self, row: &Row) -> bool {
        !row.end_sequence && self.files.binary_search(&row.file.into()).is_ok()
    }

    fn is_wanted(&self, row: &Row) -> bool {
        u64::from(row.line) == self.wanted.line
            && (self.wanted.column).is_none_or(|column| column == u64::from(row.column))
            && self.is_in_file(row)
    }

    fn note_nearby(&mut self, unit: &Unit<'_>, sequence: Sequence<'_>) {
        let (end, has_views) = (sequence.range().end, unit.max_ops() == Some(1));
        for (row, next) in sequence.0.iter().zip(&sequence.0[1..]) {
            let is_view = has_views && row.address < end && !next.restarts_views;
            if self.is_in_file(row)
                && (is_view || row.operation_pointer() < next.operation_pointer())
            {
                (self.code.nearby).add(self.wanted, row.line.into(), row.column.into());
            }
        }
    }

    fn sequence(
        &mut self,
        lookup: &UnitLookup<'_, 'a>,
        sequence: Sequence<'_>,
    ) -> Result<(), Error> {
        let end = sequence.range().end;
        let mut later = sequence.0;
        for rows in sequence.0.chunk_by(|a, b| a.address == b.address) {
            later = &later[rows.len()..];
            let address = rows[0].address;
            if address >= end || !rows.iter().any(|row| self.is_wanted(row)) {
                continue;
            }
            // A last bundle whose sequence ends past slot 0 has no row after it.
            let next_row = later.first().map_or(end, |row| row.address);
            // A function's last row stays in force over padding, and over the next function's first
            // instructions if those have no row. Neither is code of the line.
            let finder = &self.symbolizer.functions.units;
            let here = finder.lookup_in(lookup.unit_index(), address)?;
            let function = here.subprograms().next().and_then(|id| here.range_of(id));
            let code_end = function.map_or(next_row, |function| function.end.min(next_row));
            let bundles = self.bundles(lookup, address, code_end)?;
            let mut views = sequence.views_at(address);
            if lookup.slots() > 1 {
                views = &[];
            }
            for (index, bundle) in bundles.iter().enumerate() {
                if index == 0 && views.len() > 1 {
                    self.views(lookup, bundle, views)?;
                } else if index == 0 {
                    self.operations(lookup, bundle, rows)?;
                } else if bundle.is_recorded {
                    self.operations(lookup, bundle, &rows[rows.len() - 1..])?;
                } else {
                    self.continuation(lookup, bundle, &rows[rows.len() - 1])?;
                }
            }
        }
        Ok(())
    }

    /// The code from one address that has rows up to the next, in the smallest parts that are known.
    fn bundles(
        &self,
        lookup: &UnitLookup<'_, 'a>,
        start: u64,
        end: u64,
    ) -> Result<Vec<Bundle>, Error> {
        let text = self.symbolizer.op_text()?;
        let recorded = text.within(start..end);
        if recorded
            .first()
            .is_some_and(|first| first.code.start == start)
        {
            return Ok(Vec::from_iter(recorded.iter().map(|bundle| Bundle {
                address: bundle.code.start,
                size: bundle.code.end - bundle.code.start,
                texts: text.texts(bundle).collect(),
                is_recorded: true,
            })));
        }
        let inner = lookup.scope_bounds(start + 1..end).iter().copied();
        let bounds = Vec::from_iter([start].into_iter().chain(inner).chain([end]));
        Ok(Vec::from_iter(bounds.windows(2).map(|pair| Bundle {
            address: pair[0],
            size: pair[1] - pair[0],
            texts: Vec::new(),
            is_recorded: false,
        })))
    }

    /// Adds each wanted view of an address that has several.
    fn views(
        &mut self,
        lookup: &UnitLookup<'_, 'a>,
        bundle: &Bundle,
        rows: &[Row],
    ) -> Result<(), Error> {
        let address = self.symbolizer.address_at(bundle.address);
        let chains = self.symbolizer.lookup_views(&address)?;
        for (view, row) in rows.iter().enumerate() {
            if !self.is_wanted(row) {
                continue;
            }
            // Views are counted in one of the functions that were folded here, which may have fewer.
            let last = chains.len() - 1;
            if view + 1 == rows.len() {
                let text = bundle.texts.first().cloned().flatten();
                self.add(lookup, row, chains[last].clone(), bundle.size, text);
            } else {
                self.add(lookup, row, chains[view.min(last)].clone(), 0, None);
            }
        }
        Ok(())
    }

    /// Adds each wanted operation of a bundle. `rows` are the bundle's, or else the one row before it.
    fn operations(
        &mut self,
        lookup: &UnitLookup<'_, 'a>,
        bundle: &Bundle,
        rows: &[Row],
    ) -> Result<(), Error> {
        let address = self.symbolizer.address_at(bundle.address);
        let slots = if lookup.is_ia64() {
            let slot = ((bundle.address % IA64_BUNDLE_SIZE) as u8).min(IA64_SLOTS - 1);
            slot..slot + 1
        } else {
            0..self.symbolizer.operation_count(&address)?
        };
        let alignment = if lookup.is_ia64() {
            IA64_BUNDLE_SIZE
        } else {
            1
        };
        for slot in slots {
            let after =
                rows.partition_point(|row| row.operation_pointer() <= (bundle.address, slot));
            if let Some(row) = rows[..after].last().filter(|row| self.is_wanted(row)) {
                let chain = self.symbolizer.lookup(&address.aligned(alignment), slot)?;
                let text = bundle.texts.get(usize::from(slot)).cloned().flatten();
                self.add(lookup, row, chain, bundle.size, text);
            }
        }
        Ok(())
    }

    /// Adds code after a row at which a scope starts or ends. Unless that starts another inlined copy,
    /// it only lengthens the place before it.
    fn continuation(
        &mut self,
        lookup: &UnitLookup<'_, 'a>,
        bundle: &Bundle,
        row: &Row,
    ) -> Result<(), Error> {
        let count = self.code.places.len();
        self.operations(lookup, bundle, std::slice::from_ref(row))?;
        // A statement starts at its row, and no row starts here.
        for place in &mut self.code.places[count..] {
            place.is_stmt = false;
        }
        let copy_of = |place: &LinePlace<'a>| self.symbolizer.copy_of(&place.chain);
        if self.code.places.len() == count + 1
            && let [.., earlier, added] = &mut self.code.places[..]
        {
            let follows = earlier.chain.placed() == bundle.address.checked_sub(earlier.size);
            if follows && copy_of(earlier) == copy_of(added) {
                earlier.size += bundle.size;
                self.code.places.pop();
            }
        }
        Ok(())
    }

    /// Adds a place, with the candidate that has the row's position first. If none has it, the row is
    /// that of a copy which the linker replaced with other code.
    fn add(
        &mut self,
        lookup: &UnitLookup<'_, 'a>,
        row: &Row,
        mut chain: Chain<'a>,
        size: u64,
        text: Option<String>,
    ) {
        let position = lookup.position(Some(*row));
        let mut innermost = (chain.candidates.iter()).map(|candidate| candidate.frames.first());
        let Some(index) =
            innermost.position(|frame| frame.is_some_and(|frame| frame.position == position))
        else {
            return;
        };
        chain.candidates[..=index].rotate_right(1);
        self.code.places.push(LinePlace {
            chain,
            size,
            is_stmt: row.is_stmt(),
            copy: 0,
            text,
        });
    }
}

/// A bundle or instruction, or several whose bounds the file does not record.
struct Bundle {
    address: u64,
    size: u64,
    texts: Vec<Option<String>>,
    /// Whether `.debug_op_text` gives its bounds.
    is_recorded: bool,
}
