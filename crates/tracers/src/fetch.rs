//! A fetch argument of the kernel's probe events, such as `+8(%di):u32`: a register, constant or
//! symbol, and loads from it. This module derives the correct one from a location, to compare perf's
//! with.

use opdwarf_variables::location::{Location, Term};

use crate::access::{KernelBitField, MemberAccess};
use crate::kernel::syntax::FetchChecker;
use crate::target::Target;
use crate::types::is_signed;
use crate::verdict::{Outcome, Verdict};
use crate::{machine, names};

#[derive(Clone, Debug, PartialEq)]
pub enum FetchBase {
    Register(u16),
    Constant(i64),
    /// A symbol's address, which the kernel can only load from.
    Symbol(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fetch {
    pub base: FetchBase,
    /// The offset of each load, from the innermost.
    pub loads: Vec<i64>,
}

/// Works out fetches for one access at one address.
pub struct Fetcher<'f, 'u, 'a> {
    pub target: &'f Target<'f, 'a>,
    pub access: &'f MemberAccess<'u, 'a>,
    /// The size of an address in bytes.
    pub word: u64,
    /// At a function's entry, registers still have their entry values.
    pub is_entry: bool,
}

impl Fetcher<'_, '_, '_> {
    /// How many bytes the first read takes from the variable. Of more than 8, tracers read 8.
    pub fn first_size(&self) -> u64 {
        match (&self.access.offsets[..], self.access.bits) {
            ([_], Some(bits)) => bits.container / 8,
            ([_], None) => self.access.ty.size().unwrap_or(self.word).min(8),
            _ => self.word,
        }
    }

    /// The one piece that holds all of the first read, and the read's offset in it.
    pub fn piece<'l>(&self, location: &'l Location) -> Option<(&'l Location, i64)> {
        let (offset, size) = (self.access.offsets[0], self.first_size());
        let Location::Pieces(pieces) = location else {
            return Some((location, offset));
        };
        let mut bit = u64::try_from(offset).ok()?.checked_mul(8)?;
        for piece in pieces {
            if bit < piece.bits {
                let fits = 8 * size <= piece.bits - bit && piece.bit_offset == 0 && bit % 8 == 0;
                return fits.then_some((&piece.location, (bit / 8) as i64));
            }
            bit -= piece.bits;
        }
        None
    }

    /// The fetch that reads the access from a variable at this location. None where the kernel's syntax
    /// cannot express it.
    pub fn of(&self, location: &Location) -> Option<Fetch> {
        let start = match self.piece(location)? {
            (Location::Memory(address), offset) => {
                let (mut fetch, addend) = self.sum(address, self.word)?;
                fetch.loads.push(addend.wrapping_add(offset));
                (fetch, 0)
            }
            (&Location::Register(register), 0) => (Fetch::new(FetchBase::Register(register)), 0),
            (Location::Value(value), 0) => self.sum(value, self.first_size())?,
            (Location::Bytes(bytes), offset) => (self.constant_in(bytes, offset)?, 0),
            _ => return None,
        };
        self.finish(start)
    }

    /// The fetch that reads the access from a variable that lies at a symbol.
    pub fn at_symbol(&self, name: String) -> Option<Fetch> {
        let (base, loads) = (FetchBase::Symbol(name), vec![self.access.offsets[0]]);
        self.finish((Fetch { base, loads }, 0))
    }

    /// Follows the access's pointers from the variable's value, which is a fetch plus an addend.
    fn finish(&self, (mut fetch, mut addend): (Fetch, i64)) -> Option<Fetch> {
        for offset in &self.access.offsets[1..] {
            fetch.loads.push(offset.wrapping_add(addend));
            addend = 0;
        }
        let needs_load = matches!(fetch.base, FetchBase::Symbol(_)) || self.access.is_string();
        (addend == 0 && !(needs_load && fetch.loads.is_empty())).then_some(fetch)
    }

    /// A term as a fetch plus an addend, of which the lowest `size` bytes are wanted.
    fn sum(&self, term: &Term, size: u64) -> Option<(Fetch, i64)> {
        Some(match term {
            &Term::Register { register, offset } => {
                (Fetch::new(FetchBase::Register(register)), offset)
            }
            &Term::Constant(value) => (Fetch::new(FetchBase::Constant(value as i64)), 0),
            &Term::Address(address) => {
                let symbol = self.target.units.symbols().at(address)?;
                let base = FetchBase::Symbol(symbol.name.to_owned());
                (Fetch::new(base), (address - symbol.address) as i64)
            }
            Term::Undefined { symbol, offset } => {
                (Fetch::new(FetchBase::Symbol(symbol.clone())), *offset)
            }
            Term::EntryValue(inner) if self.is_entry => self.sum(inner, size)?,
            Term::Deref { address, size: of } => {
                let loaded = of.map_or(self.word, u64::from);
                if loaded < size || (loaded > size && !self.target.is_little_endian) {
                    return None;
                }
                let (mut fetch, addend) = self.sum(address, self.word)?;
                fetch.loads.push(addend);
                (fetch, 0)
            }
            _ => return None,
        })
    }

    fn constant_in(&self, bytes: &[u8], offset: i64) -> Option<Fetch> {
        let bytes = bytes.get(usize::try_from(offset).ok()?..)?;
        let mut bytes = bytes.get(..self.first_size() as usize)?.to_vec();
        if self.target.is_little_endian {
            bytes.reverse();
        }
        let value = (bytes.iter()).fold(0, |value: u64, &byte| value << 8 | u64::from(byte));
        Some(Fetch::new(FetchBase::Constant(value as i64)))
    }

    /// Whether both read the same. Only as much of a constant counts as is read.
    pub fn are_same(&self, a: &Fetch, b: &Fetch) -> bool {
        a.loads == b.loads
            && match (&a.base, &b.base) {
                (FetchBase::Constant(a), FetchBase::Constant(b)) => self.are_same_constant(*a, *b),
                (a, b) => a == b,
            }
    }

    pub fn are_same_constant(&self, a: i64, b: i64) -> bool {
        let unread = 64 - 8 * self.first_size().clamp(1, 8);
        a << unread == b << unread
    }

    /// Whether the kernel takes an argument that was made here, with its type.
    pub fn check(&self, argument: &str) -> Verdict {
        let (target, is_entry) = (self.target, self.is_entry);
        FetchChecker { target, is_entry }.check(argument)
    }

    /// `:u32`, for a value of this many bytes. Empty leaves the kernel's default, which is a word.
    pub fn suffix(&self, size: Option<u64>, bits: Option<KernelBitField>) -> String {
        let sign = match (self.access.path.cast.as_deref(), bits) {
            (Some(cast), _) if cast.len() > 1 => return format!(":{cast}"),
            (_, Some(bits)) => return bits.suffix(),
            (Some(sign), _) => sign,
            (None, _) if is_signed(self.access.ty) => "s",
            (None, _) => "x",
        };
        (size.filter(|&size| size > 0))
            .map_or_else(String::new, |size| format!(":{sign}{}", 8 * size.min(8)))
    }

    /// The fetch in the kernel's syntax, without its type. None for a register that the kernel does not
    /// save.
    pub fn text(&self, fetch: &Fetch) -> Option<String> {
        let (mut text, loads) = match &fetch.base {
            &FetchBase::Register(register) => {
                let name = machine::fetch_register(self.target.machine, register);
                (name.ok()??, &fetch.loads[..])
            }
            FetchBase::Constant(value) => (format!("\\{value}"), &fetch.loads[..]),
            FetchBase::Symbol(name) => {
                let (first, rest) = fetch.loads.split_first()?;
                (format!("@{name}{first:+}"), rest)
            }
        };
        let in_variable = loads.len().saturating_sub(self.access.offsets.len() - 1);
        for (index, offset) in loads.iter().enumerate() {
            let sign = if *offset < 0 { '-' } else { '+' };
            let is_user = self.access.path.is_user && index >= in_variable;
            let space = if is_user { "u" } else { "" };
            text = format!("{sign}{space}{}({text})", offset.unsigned_abs());
        }
        Some(text)
    }

    /// The whole argument, if the kernel takes it and it reads the right value.
    pub fn correct_fetch(&self, location: &Location) -> Option<String> {
        let fetch = self.of(location)?;
        if let FetchBase::Symbol(name) = &fetch.base
            && (!names::is_symbol(name) || self.target.addresses_of(name).len() > 1)
        {
            return None;
        }
        let suffix = match self.access.bits {
            // Any other type would read the bits around it too.
            Some(bits) => bits.suffix(),
            None => {
                let size = self.access.ty.size();
                self.suffix(size.map(|size| size.min(8).next_power_of_two()), None)
            }
        };
        let argument = self.text(&fetch)? + &suffix;
        (self.check(&argument).outcome == Outcome::Usable).then_some(argument)
    }
}

impl KernelBitField {
    fn suffix(self) -> String {
        format!(":b{}@{}/{}", self.size, self.offset, self.container)
    }
}

impl Fetch {
    fn new(base: FetchBase) -> Self {
        let loads = Vec::new();
        Self { base, loads }
    }
}
