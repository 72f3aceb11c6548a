//! The file's machine code, for the rules that compare DWARF with it.

use std::sync::OnceLock;

use opdwarf_dwarf::container::Symbols;
use opdwarf_dwarf::meaning::Units;
use opdwarf_machine::{Fdes, Image, ImageError};

/// The code of one file, which its split files share. Each part is read on first use, so a run that
/// allows the group `code` reads none.
pub struct Code<'f, 'a> {
    units: &'f Units<'a>,
    image: OnceLock<Result<Image<'a>, ImageError>>,
    fdes: OnceLock<Fdes<'a>>,
    symbols: OnceLock<Symbols<'a>>,
}

impl<'f, 'a> Code<'f, 'a> {
    pub fn new(units: &'f Units<'a>) -> Self {
        Self {
            units,
            image: OnceLock::new(),
            fdes: OnceLock::new(),
            symbols: OnceLock::new(),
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
        self.symbols.get_or_init(|| Symbols::new(self.units.file))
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
