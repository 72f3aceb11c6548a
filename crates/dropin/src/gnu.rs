//! GNU binutils' `addr2line`.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::path::Path;

use opdwarf_demangle::{demangle_or_keep, is_mangled};
use opdwarf_dwarf::container::Symbol;
use opdwarf_reader::{DebugFile, Error, ErrorKind, OpenOptions};
use opdwarf_text::Escaped;

use crate::frames::{self, Frame, Frames, Wanted};
use crate::llvm::{Declarations, declarations};
use crate::module::Module;
use crate::numbers::{leading_hex, leading_integer, split_op_index};
use crate::paths::PathStyle;

/// The command's flags.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-a`: print the address before its answer.
    pub addresses: bool,
    /// `-f`: print each frame's function.
    pub functions: bool,
    /// `-i`: print every frame, and not only the innermost.
    pub inlines: bool,
    /// `-C`: demangle names.
    pub demangle: bool,
    /// `-p`: print each frame on one line.
    pub pretty: bool,
    /// `-s`: print files without their directories.
    pub basenames: bool,
    /// `-j`: addresses are offsets in this section.
    pub section: Option<String>,
    /// The slot that an address without `:OP_INDEX` asks for.
    pub op_index: u8,
}

/// Answers addresses in one file.
pub struct Addr2line {
    module: Option<Module>,
    /// The address and the size of the section that `-j` names.
    section: Option<(u64, u64)>,
    address_size: u8,
    /// The global variables, which are read when one is first asked for.
    declarations: OnceCell<Declarations>,
    options: Options,
}

impl Addr2line {
    /// Opens a file, which need have neither DWARF nor symbols.
    pub fn open(path: &Path, open: &OpenOptions, options: Options) -> Result<Self, Error> {
        let module = Module::open(path, open, "choose one with -e 'FILE(ARCH)'")?;
        let mut section = None;
        if let (Some(module), Some(name)) = (&module, &options.section) {
            let Some(found) = module
                .sections()
                .iter()
                .find(|section| section.name == *name)
            else {
                let message = format!("cannot find section {name}");
                return Err(Error::new(ErrorKind::BadAddress, message));
            };
            section = Some((found.address, found.size));
        }
        let address_size = match &module {
            Some(module) => module.loader.file().header().address_size,
            None => DebugFile::header_of(path, open)?.address_size,
        };
        Ok(Self {
            module,
            section,
            address_size,
            declarations: OnceCell::new(),
            options,
        })
    }

    /// Prints the answer to one argument or line of input. If the lookup fails, the answer is that of
    /// an unknown address, which keeps the caller in step, and the result says why.
    pub fn answer(&self, text: &str, out: &mut impl Write) -> io::Result<Option<String>> {
        let (text, op_index) = split_op_index(text.trim(), self.options.op_index);
        // perf and faddr2line end each request with `,`, and wait for the answer of an unknown address.
        // So text that is no address never means address 0, where an object has code.
        let (value, pc) = self.parse(text).unwrap_or((0, None));
        if self.options.addresses {
            let width = usize::from(self.address_size) * 2;
            let end = if self.options.pretty { ": " } else { "\n" };
            write!(out, "0x{value:0width$x}{end}")?;
        }
        let found = match (&self.module, pc) {
            (Some(module), Some(pc)) => self.frames(module, pc, op_index),
            _ => Ok(Vec::new()),
        };
        self.print(found.as_deref().unwrap_or_default(), out)?;
        Ok(found.err().map(|error| error.to_string()))
    }

    /// Reads a hexadecimal number or `SYMBOL[+OFFSET]`, and gives the value with its place in the layout.
    fn parse(&self, text: &str) -> Option<(u64, Option<u64>)> {
        let first = text.chars().next()?;
        if first.is_ascii_digit() || (first.is_ascii_hexdigit() && !text.contains('+')) {
            let mut value = leading_hex(text)?;
            if self.address_size == 4 {
                value &= u64::from(u32::MAX);
            }
            let pc = match self.section {
                Some((start, size)) => start.checked_add(value).filter(|_| value < size),
                None => self.module.as_ref().and_then(|module| module.place(value)),
            };
            return Some((value, pc));
        }
        let (name, offset) = text.split_once('+').unwrap_or((text, ""));
        let module = self.module.as_ref()?;
        let symbol = *module
            .symbols_named(name.split_whitespace().next()?)
            .first()?;
        let pc = symbol
            .address
            .checked_add(leading_integer(offset.trim()).unwrap_or(0))?;
        Some((module.stated(symbol.section, pc), Some(pc)))
    }

    fn frames(&self, module: &Module, pc: u64, op_index: u8) -> Result<Vec<Frame>, Error> {
        let paths = if self.options.basenames {
            PathStyle::Base
        } else {
            PathStyle::WholeGnu
        };
        let wanted = Wanted {
            op_index,
            paths,
            start: false,
        };
        let Frames {
            mut list,
            is_folded,
        } = frames::look_up(module, pc, wanted)?;
        if list.is_empty() {
            list.extend(self.variable(module, pc, paths));
        }
        match list.last_mut() {
            None => list.extend(preceding_symbol(module, pc).map(|symbol| Frame {
                function: Some(symbol.name.to_owned()),
                file: module.source_file(symbol).map(|file| paths.shorten(file)),
                ..Frame::default()
            })),
            Some(outermost)
                if self.options.functions && !outermost.has_linkage_name && !is_folded =>
            {
                // GCC gives a C++ function with internal linkage no linkage name, but its symbol has one.
                if let Some(symbol) = preceding_symbol(module, pc)
                    && (outermost.plain_name.is_none() || is_mangled(symbol.name))
                {
                    outermost.function = Some(symbol.name.to_owned());
                }
            }
            Some(_) => {}
        }
        if !self.options.inlines {
            list.truncate(1);
        }
        if self.options.functions && self.options.demangle {
            for frame in &mut list {
                frame.function = frame
                    .function
                    .take()
                    .map(|name| module.demangled(name, demangle_or_keep));
            }
        }
        Ok(list)
    }

    /// The declaration of the variable that starts at an address.
    fn variable(&self, module: &Module, address: u64, paths: PathStyle) -> Option<Frame> {
        let symbol = module
            .symbol_at(address)
            .filter(|symbol| symbol.is_variable)?;
        let (file, line) = self
            .declarations
            .get_or_init(|| declarations(module))
            .get(&address)?;
        Some(Frame {
            function: Some(symbol.name.to_owned()),
            has_linkage_name: true,
            file: Some(paths.shorten(file)),
            line: *line,
            ..Frame::default()
        })
    }

    fn print(&self, frames: &[Frame], out: &mut impl Write) -> io::Result<()> {
        let Options {
            functions, pretty, ..
        } = self.options;
        let Some(innermost) = frames.first() else {
            if functions {
                write!(out, "??{}", if pretty { ' ' } else { '\n' })?;
            }
            return writeln!(out, "??:0");
        };
        for (depth, frame) in frames.iter().enumerate() {
            if pretty && depth > 0 {
                write!(out, " (inlined by) ")?;
            }
            if functions {
                let name = Escaped(frame.function.as_deref().unwrap_or("??"));
                write!(out, "{name}{}", if pretty { " at " } else { "\n" })?;
            }
            write!(out, "{}:", Escaped(frame.file.as_deref().unwrap_or("??")))?;
            // GNU addr2line repeats the row's discriminator in every frame.
            match (frame.line, innermost.discriminator) {
                (0, _) => writeln!(out, "?")?,
                (line, 0) => writeln!(out, "{line}")?,
                (line, discriminator) => writeln!(out, "{line} (discriminator {discriminator})")?,
            }
        }
        Ok(())
    }
}

/// The nearest function or label before `pc` in its section, even if its size ends sooner. Of several
/// with one address and size, it is the first in the table.
fn preceding_symbol(module: &Module, pc: u64) -> Option<&Symbol<'_>> {
    let symbols = module.symbols_up_to(pc).iter().rev();
    let in_section = symbols.take_while(|symbol| pc < symbol.section.end());
    let mut code = in_section.filter(|symbol| !symbol.is_variable);
    let last = code.next()?;
    let aliases = code.take_while(|symbol| symbol.range() == last.range());
    aliases.last().or(Some(last))
}
