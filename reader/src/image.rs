//! A file as a running system shows it, for those who read its logs and profiles.

use std::ops::Range;
use std::sync::OnceLock;

use object::{Object, ObjectKind, ObjectSegment};

use crate::address::Address;
use crate::error::Error;
use crate::kallsyms::Fit;
use crate::lines::Rows;
use crate::op_text::OpText;
use crate::symbolizer::Symbolizer;

pub struct Image<'a> {
    pub symbolizer: Symbolizer<'a>,
    /// The executable segments' bytes in the file, and the address of each.
    segments: Vec<(Range<u64>, u64)>,
    /// It is a PIE or a library, so it never runs at the addresses that it states.
    pub is_movable: bool,
    op_text: OnceLock<Result<OpText, Error>>,
}

/// One of the symbols that a kernel may have meant by a name.
pub struct KernelSymbol<'a> {
    pub start: Address<'a>,
    /// As a kernel would print it.
    pub size: u64,
    pub fit: Fit,
}

impl<'a> Image<'a> {
    pub fn new(file: &'a crate::DebugFile) -> Self {
        let program = object::File::parse(file.stripped.as_deref().unwrap_or(file).bytes());
        let code = program.iter().flat_map(|elf| elf.segments());
        let segments = code.filter_map(|segment| {
            let (offset, size) = segment.file_range();
            // A separate debug file keeps the segments, but not their bytes or offsets.
            (segment.permissions().executable() && size == segment.size())
                .then(|| (offset..offset.saturating_add(size), segment.address()))
        });
        Self {
            segments: segments.collect(),
            is_movable: (program.iter()).any(|elf| elf.kind() == ObjectKind::Dynamic),
            symbolizer: Symbolizer::new(file),
            op_text: OnceLock::new(),
        }
    }

    /// In hexadecimal. Empty if there is none.
    pub fn build_id(&self) -> String {
        let bytes = self.symbolizer.units.file.build_id().iter();
        bytes.map(|byte| format!("{byte:02x}")).collect()
    }

    /// Of the file that has the DWARF.
    pub fn bytes(&self) -> &'a [u8] {
        self.symbolizer.units.file.bytes()
    }

    /// False for a separate debug file.
    pub fn has_file_offsets(&self) -> bool {
        !self.segments.is_empty()
    }

    /// The address of the code at this offset in the file.
    pub fn at_file_offset(&self, offset: u64) -> Option<u64> {
        let (bytes, address) = (self.segments.iter()).find(|it| it.0.contains(&offset))?;
        address.checked_add(offset - bytes.start)
    }

    /// Whether the number is an address of code or, in an object, an offset in a code section.
    pub fn is_code(&self, value: u64) -> bool {
        let layout = self.symbolizer.units.layout();
        match layout.is_relocatable {
            _ if layout.code_sections().next().is_none() => true,
            true => layout.code_sections().any(|section| value < section.size),
            false => layout.code_at(value).is_some_and(|it| value < it.end()),
        }
    }

    /// The demangled name of the symbol that holds the address.
    pub fn symbol_at(&self, address: &Address<'a>) -> Option<String> {
        self.symbolizer.symbol_at(address.placed()?)
    }

    /// The code symbols of this name, and how each fits the size that was printed with it.
    pub fn kernel_symbols(&self, name: &str, size: Option<u64>) -> Vec<KernelSymbol<'a>> {
        let units = &self.symbolizer.units;
        let symbols = units.symbols();
        let mut named = symbols.named(name);
        // A kernel drops the suffix that ThinLTO adds.
        named.extend(symbols.starting_with(&format!("{name}.llvm.")));
        // Under 64-bit PowerPC's first ABI, it puts a dot before a function's name.
        if let (true, Some(name)) = (named.is_empty(), name.strip_prefix('.')) {
            named = symbols.named(name);
        }
        let code = named.into_iter().filter(|symbol| symbol.section.is_code);
        code.map(|symbol| KernelSymbol {
            start: Address::in_section(units.layout(), symbol.section, symbol.address),
            size: symbols.kernel_size(symbol),
            fit: size.map_or(Fit::Kernel, |size| symbols.fit(symbol, size)),
        })
        .collect()
    }

    /// The address of the first symbol of this name.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        Some(self.symbolizer.units.symbols().named(name).first()?.address)
    }

    /// Whether any unit's bundles have more than one slot.
    pub fn has_bundles(&self) -> bool {
        let units = &self.symbolizer.units;
        let mut all = (0..units.count()).filter_map(|index| units.open(index).ok());
        all.any(|unit| {
            let header = unit.line_header().ok().flatten();
            unit.is_vliw() || header.is_some_and(|header| header.slot_in_address)
        })
    }

    pub(crate) fn op_text(&self) -> Result<&OpText, Error> {
        let read = || OpText::read(self.symbolizer.units.file);
        self.op_text
            .get_or_init(read)
            .as_ref()
            .map_err(Error::clone)
    }

    /// How many operations the bundle has. DWARF does not say, so without their text this counts up to
    /// the last slot that has a row or an owner of its own (`spec/op-masks.md`, rules 6 and 7).
    pub fn operation_count(&self, address: &Address<'a>) -> Result<u8, Error> {
        let Some(site) = self.symbolizer.site(address.placed(), Rows::All)? else {
            return Ok(1);
        };
        if let [bundle, ..] = self.op_text()?.within(site.pc..site.pc.saturating_add(1)) {
            return Ok(bundle.operations.min(site.slots()).max(1));
        }
        if site.is_ia64() {
            return Ok(site.slots());
        }
        let owners = |slot| site.claims(slot).innermost;
        let by_masks = (1..site.slots()).rfind(|&slot| owners(slot) != owners(slot - 1));
        let by_rows = site.sequence().and_then(|rows| {
            let last = rows.row_at(site.pc, u8::MAX)?;
            let is_here = last.address == site.pc || site.unit.has_op_masks();
            is_here.then(|| last.op_index.saturating_sub(last.end_sequence.into()))
        });
        let last = by_masks.max(by_rows).unwrap_or(0);
        Ok(last.saturating_add(1).min(site.slots()).max(1))
    }
}
