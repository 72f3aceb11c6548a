//! Encodes single pieces of DWARF, for a caller that splices them into a compiler's own sections.
//!
//! The pieces come from the encoder that builds models. The caller names whatever lies outside a
//! piece by an anchor of its own type `A`, and fills in the fields that count from one. This interface
//! follows the needs of `opdwarf-annotator`, and may change in any release.

mod function;
mod piece;
mod rows;

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use gimli::{DwAt, DwForm, RunTimeEndian};
use opdwarf_vocabulary::{Machine, Vocabulary};
use opdwarf_yaml::Mistakes;

pub use crate::encode::{Abbreviation, IndexedName, IndexedParent, NameEntry, NameIndex};
pub use function::{Bundle, Function, Operation, OwnedCode};
pub use piece::{Field, Piece, Unencodable, Word};
pub use rows::{LineParameters, Row, RowState};

use crate::assembly::{Fragment, Label, Number, Object};
use crate::dwarf::{Attribute, Value};
use crate::encode::{self, Standalone};
use crate::lower::{self, RangeLists};
use crate::options::{Encoding, Format};

/// The value of an attribute, or of a field whose form a header gives.
#[derive(Clone)]
pub enum Datum<A> {
    /// A constant.
    Constant(u64),
    /// A flag that is set.
    Flag,
    /// A block's contents.
    Block(Vec<u8>),
    /// The text of a `DW_FORM_string`.
    String(Vec<u8>),
    /// An address, an offset or a reference, whose form must be given.
    Word(Word<A>),
}

/// Encodes the pieces of one unit.
pub struct Writer<A> {
    object: Object,
    vocabulary: Vocabulary,
    unit: gimli::Encoding,
    encoding: Encoding,
    labels: HashMap<A, Label>,
    anchors: HashMap<Label, A>,
}

impl<A: Copy + Eq + Hash> Writer<A> {
    /// A writer for a unit of this version and format, in a file of this `e_machine` and byte order.
    pub fn new(
        (machine, endian): (u16, RunTimeEndian),
        unit: gimli::Encoding,
        encoding: Encoding,
    ) -> Self {
        let mut machine = Machine::numbered(machine);
        (machine.endian, machine.address_size) = (endian, unit.address_size);
        Self {
            object: Object::new(machine, Format::Rel),
            vocabulary: Vocabulary::default(),
            unit,
            encoding,
            labels: HashMap::new(),
            anchors: HashMap::new(),
        }
    }

    /// A value in the given form, or else in the smallest that holds it. Returns that form too.
    pub fn value(
        &mut self,
        name: DwAt,
        form: Option<DwForm>,
        datum: &Datum<A>,
    ) -> Result<(DwForm, Piece<A>), Unencodable> {
        let value = match datum {
            Datum::Constant(number) => Value::Constant((*number).into()),
            Datum::Flag => Value::Flag(1.into()),
            Datum::Block(bytes) => Value::Block(bytes.clone()),
            Datum::String(text) => Value::String(text[..].into()),
            Datum::Word(word) => Value::Raw(self.number(*word)),
        };
        let attribute = Attribute {
            form,
            ..Attribute::new(name, value)
        };
        let mut mistakes = Mistakes::default();
        let (form, out) = self.encoder(&mut mistakes).value(&attribute);
        Ok((form, self.piece(out, &mistakes)?))
    }

    /// Values that stand outside a DIE, one after another.
    pub fn fields(&mut self, fields: &[(DwForm, Datum<A>)]) -> Result<Piece<A>, Unencodable> {
        let mut piece = Piece::default();
        for (form, datum) in fields {
            piece.append(self.value(gimli::DW_AT_null, Some(*form), datum)?.1);
        }
        Ok(piece)
    }

    /// The declaration of an abbreviation (§7.5.3).
    pub fn abbreviation(
        &mut self,
        code: u64,
        abbreviation: &Abbreviation,
    ) -> Result<Piece<A>, Unencodable> {
        let mut out = self.object.fragment();
        abbreviation.declare(&mut out, code, &self.vocabulary);
        self.piece(out, &Mistakes::default())
    }

    /// A list of ranges that count from `start`. `has_base` says that the unit's base address may not be 0.
    pub fn range_list(
        &mut self,
        start: Word<A>,
        ranges: &[Range<u64>],
        has_base: bool,
    ) -> Result<Piece<A>, Unencodable> {
        let start = self.number(start);
        let lists = RangeLists {
            vocabulary: &self.vocabulary,
            version: self.unit.version,
            address_size: self.unit.address_size,
            is_compact: self.encoding == Encoding::Compact,
        };
        let mut entries = Vec::new();
        // The pairs of earlier versions are addresses only where the base is 0.
        if has_base && self.unit.version < 5 {
            entries.push(lists.entry("base_address", &[Number::default()]));
        }
        let places = ranges.iter().map(|range| [range.start, range.end]);
        entries.extend(lists.entries(start, &places.collect::<Vec<_>>()));
        entries.push(lists.entry("end_of_list", &[]));
        let mut mistakes = Mistakes::default();
        let out = self.encoder(&mut mistakes).range_list(&entries);
        self.piece(out, &mistakes)
    }

    /// The header of a table in `.debug_rnglists` that has no offsets, and lists of this many bytes.
    pub fn range_lists_header(&mut self, lists_size: usize) -> Result<Piece<A>, Unencodable> {
        let mut mistakes = Mistakes::default();
        let out = self.encoder(&mut mistakes).range_lists_header(lists_size);
        self.piece(out, &mistakes)
    }

    /// The opcodes for these rows. It sets the `line_base` and `line_range` that they need.
    pub fn line_program(
        &mut self,
        parameters: &mut LineParameters,
        rows: &[Row<A>],
    ) -> Result<Piece<A>, Unencodable> {
        let rows = rows.iter().map(|row| row.lowered(self.number(row.address)));
        let rows = rows.collect();
        let out = rows::program(
            parameters,
            rows,
            (self.unit, self.encoding),
            &mut self.object,
        )?;
        self.piece(out, &Mistakes::default())
    }

    /// The entry in `.debug_op_text` for the function at `start`.
    pub fn op_text(
        &mut self,
        start: Word<A>,
        function: &Function,
    ) -> Result<Piece<A>, Unencodable> {
        let (start, mut out) = (self.number(start), self.object.fragment());
        let code = function.code(self.object.label("function"));
        lower::op_text_entry(
            &mut out,
            (start, self.unit.address_size),
            &code.bundles,
            false,
        );
        self.piece(out, &Mistakes::default())
    }

    /// What each scope of the function owns, or None for a scope without operations.
    pub fn owned_code(
        &mut self,
        function: &Function,
        max_ops: u8,
    ) -> Result<Vec<Option<OwnedCode>>, Unencodable> {
        function.owned_code(self.object.label("function"), max_ops)
    }

    /// The offset of the bundle and the slot of each operation that needs a row in this encoding.
    pub fn operations_with_rows(&mut self, function: &Function, max_ops: u8) -> Vec<(u64, u8)> {
        let every_op = self.encoding == Encoding::Portable;
        function.operations_with_rows(self.object.label("function"), max_ops, every_op)
    }

    /// A whole name index.
    pub fn name_index(&mut self, index: &NameIndex<Word<A>>) -> Result<Piece<A>, Unencodable> {
        let units = index.compile_units.iter().chain(&index.local_type_units);
        let strings = index.names.iter().map(|name| &name.string);
        let dies = index.entries.iter().map(|entry| &entry.die_offset);
        let numbers: HashMap<Word<A>, Number> = (units.chain(strings).chain(dies))
            .map(|&word| (word, self.number(word)))
            .collect();
        let mut mistakes = Mistakes::default();
        let out = encode::name_index(index, |word| numbers[word], &mut self.object, &mut mistakes);
        self.piece(out, &mistakes)
    }

    fn encoder<'e>(&'e mut self, mistakes: &'e mut Mistakes) -> Standalone<'e> {
        Standalone::new(&mut self.object, &self.vocabulary, self.unit, mistakes)
    }

    fn number(&mut self, word: Word<A>) -> Number {
        let Some(anchor) = word.anchor else {
            return word.addend.into();
        };
        let label = *self.labels.entry(anchor).or_insert_with(|| {
            let label = self.object.label("anchor");
            self.anchors.insert(label, anchor);
            label
        });
        Number::from(label).add(word.addend.into())
    }

    fn piece(&self, fragment: Fragment, mistakes: &Mistakes) -> Result<Piece<A>, Unencodable> {
        if !mistakes.is_empty() {
            return Err(Unencodable(
                "a value has no encoding in this version of DWARF",
            ));
        }
        Piece::new(&fragment, &self.anchors, self.object.machine.endian)
    }
}
