//! The file's machine code, for the rules that compare DWARF with it.

use std::collections::HashMap;
use std::sync::OnceLock;

use opdwarf_dwarf::container::{Layout, Program, RelocationSymbol, Symbols};
use opdwarf_dwarf::meaning::Units;
use opdwarf_machine::{Fdes, Image, ImageError};

/// The code of one file, which its split files share. Each part is read on first use, so a run that
/// allows the group `code` reads none.
pub struct Code<'f, 'a> {
    pub units: &'f Units<'a>,
    image: OnceLock<Result<Image<'a>, ImageError>>,
    fdes: OnceLock<Fdes<'a>>,
    program: OnceLock<Program<'a>>,
    /// The symbols that the dynamic linker fills in, by the address of their slot.
    linked_symbols: OnceLock<HashMap<u64, RelocationSymbol<'a>>>,
}

impl<'f, 'a> Code<'f, 'a> {
    pub fn new(units: &'f Units<'a>) -> Self {
        Self {
            units,
            image: OnceLock::new(),
            fdes: OnceLock::new(),
            program: OnceLock::new(),
            linked_symbols: OnceLock::new(),
        }
    }

    /// The instructions with their relocations, or why they cannot be decoded.
    pub fn image(&self) -> Result<&Image<'a>, &ImageError> {
        self.image.get_or_init(|| Image::new(self.units)).as_ref()
    }

    pub fn fdes(&self) -> &Fdes<'a> {
        self.fdes.get_or_init(|| Fdes::new(self.units))
    }

    pub fn symbols(&self) -> &Symbols<'a> {
        self.units.symbols()
    }

    pub fn layout(&self) -> &'a Layout {
        self.units.layout()
    }

    /// The loaded sections' bytes, on any machine.
    pub fn program(&self) -> &Program<'a> {
        match self.image() {
            Ok(image) => &image.program,
            Err(_) => self.program.get_or_init(|| Program::new(self.units.file)),
        }
    }

    /// The symbol whose address the dynamic linker writes to a slot of the GOT or PLT.
    pub fn linked_symbol(&self, slot: u64) -> Option<RelocationSymbol<'a>> {
        let read = || {
            let mut symbols = HashMap::new();
            self.program().dynamic_relocations(|relocation| {
                if !matches!(relocation.symbol, RelocationSymbol::None) {
                    symbols.insert(relocation.address, relocation.symbol);
                }
            });
            symbols
        };
        self.linked_symbols.get_or_init(read).get(&slot).copied()
    }

    /// An address as `function+0x10`, or as the layout shows it if no symbol holds it.
    pub fn place(&self, address: u64) -> String {
        let undefined = self.image().ok().and_then(|image| image.undefined(address));
        match (undefined, self.symbols().at(address)) {
            (Some(name), _) => name.to_owned(),
            (_, Some(symbol)) if symbol.address == address => symbol.name.to_owned(),
            (_, Some(symbol)) => format!("{}+{:#x}", symbol.name, address - symbol.address),
            (None, None) => self.units.layout().display(address),
        }
    }

    /// The instruction at an address as assembly, with its target by name.
    pub fn text(&self, address: u64) -> String {
        let text = |image: &Image<'_>| image.text(address, &|target| self.place(target));
        self.image().map(text).unwrap_or_default()
    }
}
