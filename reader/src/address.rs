//! Addresses as people and kernels write them.

use std::fmt;

use opdwarf_dwarf::container::{
    DebugFile, Error, ErrorKind, Layout, Section, SizeMatch, Symbol, Symbols,
};

/// How many of the places that an ambiguous name could mean are listed.
const MAX_LISTED: usize = 20;

const SMALLEST_PAGE: u64 = 4096;

/// An address in one file. In a relocatable file it is an offset in a section.
///
/// It displays as `0x1000` or as `.text+0x4dd`.
#[derive(Clone, Debug)]
pub struct Address<'a> {
    section: Option<&'a Section>,
    value: u64,
    /// The symbol that it was given by, which says which of several folded functions is meant.
    symbol: Option<&'a str>,
    warning: Option<String>,
    /// Why the offset may be wrong: it lies past the end of its symbol.
    overrun: Option<String>,
}

impl<'a> Address<'a> {
    /// The section's name, in a relocatable file.
    pub fn section(&self) -> Option<&'a str> {
        self.section.map(|section| section.name.as_str())
    }

    /// The address, or the offset in [`section`](Self::section) where there is one.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// Why the text may describe another build or another place, as when the size after its `/` is
    /// not the symbol's. Every chain at the address is then inexact.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref().or(self.overrun.as_deref())
    }

    /// The name of the symbol that the address was given by.
    pub fn symbol(&self) -> Option<&'a str> {
        self.symbol
    }

    /// The same place, as part of the function with this ELF symbol. Lookups ignore a symbol that
    /// does not hold the address.
    pub fn with_symbol(self, symbol: Option<&'a str>) -> Self {
        Self { symbol, ..self }
    }

    /// The same place, with the symbol and the doubts of the text that named another.
    pub(crate) fn by_same_text(self, other: &Self) -> Self {
        Self {
            section: self.section,
            value: self.value,
            ..other.clone()
        }
    }

    /// The address this many bytes further on, in the same section and by the same symbol.
    pub fn moved(&self, by: i128) -> Option<Self> {
        let value = i128::from(self.value).checked_add(by)?;
        Some(Self {
            value: value.try_into().ok()?,
            overrun: None,
            ..self.clone()
        })
    }

    /// The address in the one space that lookups use, in which a relocatable file's sections have been
    /// given places. None for an offset past its section's end.
    pub fn placed(&self) -> Option<u64> {
        match self.section {
            Some(section) if self.value < section.size => section.address.checked_add(self.value),
            Some(_) => None,
            None => Some(self.value),
        }
    }

    pub(crate) fn aligned(&self, alignment: u64) -> Self {
        Self {
            value: self.value - self.value % alignment,
            ..self.clone()
        }
    }

    fn new(section: Option<&'a Section>, value: u64) -> Self {
        Self {
            section,
            value,
            symbol: None,
            warning: None,
            overrun: None,
        }
    }

    /// A bare number in a relocatable file is an offset in `.text`, as GNU addr2line takes it.
    pub(crate) fn from_number(layout: &'a Layout, value: u64) -> Result<Self, Error> {
        if !layout.is_relocatable {
            return Ok(Self::new(None, value));
        }
        let mut sections: Vec<&Section> = layout
            .code_sections()
            .filter(|section| section.name == ".text")
            .collect();
        if sections.is_empty() {
            sections.extend(
                layout
                    .code_sections()
                    .filter(|section| value < section.size),
            );
        }
        if sections.len() > 1 {
            let places = sections
                .iter()
                .map(|section| format!("{}+{value:#x}", section.name));
            return Err(ambiguous(&format!("{value:#x}"), places.collect()));
        }
        let section = sections.pop().or_else(|| layout.code_sections().next());
        Ok(Self::new(section, value))
    }

    /// The inverse of `placed`, for code.
    pub(crate) fn from_placed(layout: &'a Layout, pc: u64) -> Self {
        match layout.code_at(pc) {
            Some(section) => Self::in_section(layout, section, pc),
            None => Self::new(None, pc),
        }
    }

    /// The start of a symbol, which the address remembers.
    pub(crate) fn of_symbol(layout: &Layout, symbol: &Symbol<'a>) -> Self {
        Self::in_section(layout, symbol.section, symbol.address).with_symbol(Some(symbol.name))
    }

    pub(crate) fn in_section(layout: &Layout, section: &'a Section, address: u64) -> Self {
        if layout.is_relocatable {
            Self::new(Some(section), address - section.address)
        } else {
            Self::new(None, address)
        }
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(section) = self.section() {
            write!(f, "{section}+")?;
        }
        write!(f, "{:#x}", self.value)
    }
}

/// The parts of an address as it was written: `BASE[+OFFSET[/SIZE]] [[MODULE]]`
struct AddressText<'t> {
    base: &'t str,
    offset: u64,
    size: Option<u64>,
    module: Option<&'t str>,
}

impl<'t> AddressText<'t> {
    fn parse(text: &'t str) -> Result<Self, Error> {
        // Go's symbols have brackets too, but no space before them.
        let module = text
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['));
        let module = module.filter(|(rest, _)| rest.ends_with(char::is_whitespace));
        let (rest, module) = module.map_or((text, None), |(rest, name)| (rest, Some(name)));
        let (base, numbers) = rest.rsplit_once('+').unwrap_or((rest, "0"));
        let (offset, size) = match numbers.split_once('/') {
            Some((offset, size)) => (offset, Some(size)),
            None => (numbers, None),
        };
        let number = |part: &str| {
            let part = part.trim();
            let value = match without_hex_prefix(part) {
                Some(digits) => u64::from_str_radix(digits, 16),
                None => part.parse(),
            };
            value.map_err(|_| {
                bad_address(format!(
                    "`{part}` in `{text}` is not a decimal or 0x number of 64 bits"
                ))
            })
        };
        Ok(Self {
            base: base.trim(),
            offset: number(offset)?,
            size: size.map(number).transpose()?,
            module,
        })
    }
}

/// Reads an address in any of the forms of `Symbolizer::parse_address`.
pub(crate) fn parse<'s, 'a: 's>(
    text: &str,
    file: &'a DebugFile,
    symbols: impl Fn() -> &'s Symbols<'a>,
) -> Result<Address<'a>, Error> {
    let written = AddressText::parse(text.trim())?;
    let (base, layout) = (written.base, file.layout());
    let other_module = written
        .module
        .map(|brackets| crate::module::check_frame(file, brackets));
    let other_module = other_module.transpose()?.flatten();
    // `add` is a symbol if there is one, and a number otherwise. `0xadd` is always the number.
    let named = if base.starts_with(|c: char| c.is_ascii_digit()) {
        Vec::new()
    } else {
        symbols().named(base)
    };
    let digits = without_hex_prefix(base).unwrap_or(base);
    let mut address = if !named.is_empty() {
        choose_symbol(&written, named, layout, symbols())?
    } else if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let value = u64::from_str_radix(digits, 16);
        let value = value.map_err(|_| bad_address(format!("`{base}` does not fit in 64 bits")))?;
        Address::from_number(layout, value)?
    } else {
        choose_section(&written, layout)?
    };
    address.value = (address.value.checked_add(written.offset))
        .ok_or_else(|| bad_address(format!("`{text}` does not fit in 64 bits")))?;
    address.warning = other_module.or(address.warning);
    Ok(address)
}

/// The start of the symbol that the text means, among those with its name.
fn choose_symbol<'a>(
    written: &AddressText<'_>,
    mut named: Vec<&Symbol<'a>>,
    layout: &Layout,
    symbols: &Symbols<'a>,
) -> Result<Address<'a>, Error> {
    let size_match =
        |symbol: &Symbol<'_>| written.size.map(|size| symbols.match_size(symbol, size));
    let rank = |symbol: &Symbol<'_>| (symbol.section.is_code, size_match(symbol));
    let best = named.iter().map(|symbol| rank(symbol)).max();
    let place = |symbol: &&Symbol<'_>| {
        let address = layout.display(symbol.address.saturating_add(written.offset));
        format!("{address} (size {:#x})", symbol.size)
    };
    // A kernel prints the distance to the next symbol, and other tools print the symbol's own size.
    let other_match =
        (named.iter().copied()).find(|symbol| rank(symbol) == (true, Some(SizeMatch::Own)));
    named.retain(|symbol| Some(rank(symbol)) == best);
    let [symbol] = named[..] else {
        return Err(ambiguous(written.base, named.iter().map(place).collect()));
    };
    let (name, offset) = (symbol.name, written.offset);
    let mut address = Address::of_symbol(layout, symbol);
    // After a section's last symbol a kernel counts to the end of a page, whose size the file does not state.
    let ends_a_page = |size: u64| {
        [0, symbols.kernel_size(symbol) % SMALLEST_PAGE].contains(&(size % SMALLEST_PAGE))
    };
    let other_size = |size: u64| {
        let own = symbol.size;
        format!("`{name}` has size {own:#x} in this file, not {size:#x}; is it another build?")
    };
    address.warning = match (written.size, size_match(symbol), other_match) {
        (Some(size), Some(SizeMatch::No), _) => Some(other_size(size)),
        (Some(size), Some(SizeMatch::Possible), _) if !ends_a_page(size) => Some(other_size(size)),
        (_, Some(SizeMatch::Kernel), Some(other_match)) => Some(format!(
            "the size also fits another symbol named `{name}`, which would give {}",
            place(&other_match)
        )),
        _ => None,
    };
    // A label has no size, and any offset may count from it.
    let size = (symbol.size > 0).then_some(symbol.size).or(written.size);
    if let Some(size) = size.filter(|&size| offset >= size) {
        address.overrun = Some(format!(
            "the offset {offset:#x} is outside `{name}`, whose size is {size:#x}; \
             is it a return address, or from another build?"
        ));
    }
    Ok(address)
}

/// The start of the section that the text names.
fn choose_section<'a>(written: &AddressText<'_>, layout: &'a Layout) -> Result<Address<'a>, Error> {
    let base = written.base;
    let named: Vec<&Section> = layout
        .sections()
        .iter()
        .filter(|section| section.name == base)
        .collect();
    match (&named[..], written.module) {
        ([section], _) => Ok(Address::in_section(layout, section, section.address)),
        ([], Some(module)) => Err(bad_address(format!(
            "this file has no symbol `{base}`, which the address says is in the module `{module}`"
        ))),
        ([], None) => Err(bad_address(format!(
            "`{base}` is not a hexadecimal address, nor a symbol or section of this file"
        ))),
        _ => Err(bad_address(format!(
            "{} sections are named `{base}`; give a symbol instead",
            named.len()
        ))),
    }
}

fn without_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or(text.strip_prefix("0X"))
}

fn bad_address(message: String) -> Error {
    Error::new(ErrorKind::BadAddress, message)
}

/// The error for text that could mean any of these places.
pub(crate) fn ambiguous(text: &str, mut places: Vec<String>) -> Error {
    let count = places.len();
    if count > MAX_LISTED {
        places.truncate(MAX_LISTED);
        places.push("...".to_owned());
    }
    let places = places.join(", ");
    bad_address(format!(
        "`{text}` is ambiguous; give one of these {count} places: {places}"
    ))
}
