//! The one pass over a unit's DIEs (DWARF 5 §2.3, §7.5.2). It skips their values.

use std::collections::HashMap;

use gimli::{Abbreviation, Reader, UnitOffset};
use opdwarf_reader::internal::{Damage, ScopeKind, Slice, Unit};

use super::value::{Value, fixed_size};
use super::{NONE, Shape, Stored, Tree};
use crate::die_starts::Bits;

/// Real abbreviations have under 30. Each DIE costs time by this count, even one of a single byte.
pub const MAX_ATTRIBUTES: usize = 255;
/// Codes below this are looked up in a vector.
const DENSE_CODES: u64 = 1 << 14;

struct Parser<'u, 'a> {
    tree: Tree<'u, 'a>,
    input: Slice<'a>,
    dense: Vec<u32>,
    sparse: HashMap<u64, u32>,
}

impl<'u, 'a> Tree<'u, 'a> {
    /// Keeps the DIEs that come before any damage.
    pub fn parse(unit: &'u Unit<'a>) -> Self {
        let tree = Tree {
            unit,
            stored: Vec::with_capacity(unit.bytes.len() / 10),
            shapes: Vec::new(),
            scopes: Vec::new(),
            starts: Bits::new(unit.bytes.len()),
            unclosed: None,
            damage: None,
        };
        let input = unit.bytes.range_from(unit.raw.root_offset().0..);
        let mut parser = Parser {
            tree,
            input,
            dense: Vec::new(),
            sparse: HashMap::new(),
        };
        let mut open = NONE;
        let mut end = unit.bytes.len();
        while !parser.input.is_empty() {
            let offset = parser.offset();
            if let Err(message) = parser.entry(offset, &mut open) {
                let (section, at) = (unit.home, unit.die(UnitOffset(offset)).section_offset());
                let message = format!("the DIE cannot be read: {message}");
                let code = unit
                    .bytes
                    .range_from(offset..)
                    .read_uleb128()
                    .ok()
                    .filter(|&code| unit.raw.abbreviations.get(code).is_none());
                parser.tree.damage = Some(Damage {
                    section,
                    offset: at,
                    message,
                    cause: code.map(gimli::Error::InvalidAbbreviationCode),
                });
                end = offset;
                break;
            }
        }
        let mut tree = parser.tree;
        tree.unclosed = Some(open).filter(|&id| id != NONE && tree.damage.is_none());
        while open != NONE {
            open = tree.close(open, end);
        }
        let is_whole = tree.is_whole();
        tree.starts.finish(is_whole);
        tree
    }

    /// Ends a DIE's children, and gives its parent.
    fn close(&mut self, id: u32, after: usize) -> u32 {
        let next = self.stored.len() as u32;
        let stored = &mut self.stored[id as usize];
        (stored.next, stored.after) = (next, after);
        stored.parent
    }
}

impl<'u, 'a> Parser<'u, 'a> {
    fn offset(&self) -> usize {
        self.tree.unit.bytes.len() - self.input.len()
    }

    /// `open` is the DIE whose children are being read.
    #[inline]
    fn entry(&mut self, offset: usize, open: &mut u32) -> Result<(), String> {
        let code = self
            .input
            .read_uleb128()
            .map_err(|_| "its abbreviation code is cut short, or too large")?;
        if code == 0 {
            if *open != NONE {
                *open = self.tree.close(*open, self.offset());
            }
            return Ok(());
        }
        let code_size = (self.offset() - offset) as u8;
        let shape_id = match self.dense.get(code as usize) {
            Some(&id) if id != NONE && code < DENSE_CODES => id,
            _ => self.shape(code)?,
        };
        let shape = &self.tree.shapes[shape_id as usize];
        let (abbreviation, kind) = (shape.abbreviation, shape.kind);
        let before = self.input;
        if !shape.skip(&mut self.input, self.tree.unit) {
            return Err(self.explain(abbreviation, before));
        }
        let (id, after) = (self.tree.stored.len() as u32, self.offset());
        let mut scope = self
            .tree
            .stored
            .get(*open as usize)
            .map_or(NONE, |parent| parent.scope);
        if let Some(kind) = kind {
            self.tree.scopes.push((id, kind, scope));
            scope = self.tree.scopes.len() as u32 - 1;
        }
        self.tree.stored.push(Stored {
            offset,
            after,
            shape: shape_id,
            parent: *open,
            next: id + 1,
            scope,
            code_size,
        });
        self.tree.shapes[shape_id as usize].dies.push(id);
        self.tree.starts.set(offset);
        if abbreviation.has_children() {
            *open = id;
        }
        Ok(())
    }

    #[cold]
    fn shape(&mut self, code: u64) -> Result<u32, String> {
        if let Some(&id) = self.sparse.get(&code) {
            return Ok(id);
        }
        let unit = self.tree.unit;
        let table = unit.raw.debug_abbrev_offset().0;
        let abbreviation = unit.raw.abbreviations.get(code).ok_or_else(|| {
            format!("its abbreviation code {code} is not in the table at .debug_abbrev+{table:#x}")
        })?;
        let count = abbreviation.attributes().len();
        if count > MAX_ATTRIBUTES {
            return Err(format!(
                "its abbreviation has {count} attributes, past dwlint's limit of {MAX_ATTRIBUTES}"
            ));
        }
        let id = self.tree.shapes.len() as u32;
        self.tree.shapes.push(Shape::new(abbreviation, unit));
        if code < DENSE_CODES {
            self.dense
                .resize(self.dense.len().max(code as usize + 1), NONE);
            self.dense[code as usize] = id;
        } else {
            self.sparse.insert(code, id);
        }
        Ok(id)
    }

    #[cold]
    fn explain(&self, abbreviation: &Abbreviation, mut input: Slice<'a>) -> String {
        let unit = self.tree.unit;
        let mut faults = abbreviation.attributes().iter().filter_map(|spec| {
            let error =
                Value::read(spec, &mut input, unit.bytes.len(), unit.raw.encoding()).err()?;
            let name = spec
                .name()
                .static_string()
                .map_or_else(|| format!("DW_AT_{:#x}", spec.name().0), str::to_owned);
            Some(match error {
                gimli::Error::UnknownForm(form) => format!(
                    "{name} has the unknown form {:#x}, so its size is unknown",
                    form.0
                ),
                gimli::Error::UnexpectedEof(_) => {
                    format!("the value of {name} runs past the end of the unit")
                }
                _ => format!("the value of {name} is invalid: {error}"),
            })
        });
        faults.next().unwrap_or_default()
    }
}

impl<'u> Shape<'u> {
    fn new(abbreviation: &'u Abbreviation, unit: &Unit<'_>) -> Self {
        let (mut variable, mut tail) = (Vec::new(), 0);
        for spec in abbreviation.attributes() {
            match fixed_size(spec.form(), unit.raw.encoding()) {
                Some(size) => tail += usize::from(size),
                None => variable.push((std::mem::take(&mut tail), spec)),
            }
        }
        Self {
            abbreviation,
            kind: ScopeKind::of(abbreviation.tag()),
            variable,
            tail,
            dies: Vec::new(),
        }
    }

    #[inline]
    fn skip(&self, input: &mut Slice<'_>, unit: &Unit<'_>) -> bool {
        let mut read = |&(before, spec): &(usize, &gimli::AttributeSpecification)| {
            input.skip(before).is_ok()
                && Value::read(spec, input, unit.bytes.len(), unit.raw.encoding()).is_ok()
        };
        self.variable.iter().all(&mut read) && input.skip(self.tail).is_ok()
    }
}
