//! Answers a request in one file, and joins the symbol table to the DWARF as LLVM does.

use std::cell::OnceCell;

use opdwarf_reader::Error;

use super::answer::{Answer, Global};
use super::options::{FunctionNames, Options, Style};
use super::request::{Command, Place, Request};
use super::spelling::demangle_as_llvm;
use super::variables::{self, Declarations};
use crate::frames::{self, Frame, Frames, Wanted};
use crate::module::Module;

/// A module, with what `DATA` has read of it.
pub(super) struct OpenFile {
    module: Module,
    declarations: OnceCell<Declarations>,
}

/// The answer where nothing is known.
pub(super) fn unknown(request: &Request<'_>) -> Answer {
    match (request.command, request.place) {
        (Command::Data, _) => Answer::Data(Global::default()),
        (Command::Frame, _) => Answer::Frame(Vec::new()),
        (Command::Code, Place::Symbol { .. }) => Answer::Places(Vec::new()),
        (Command::Code, _) => Answer::Code(vec![Frame::default()]),
    }
}

impl OpenFile {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            declarations: OnceCell::new(),
        }
    }

    pub fn answer(&self, request: &Request<'_>, options: &Options) -> Result<Answer, Error> {
        let (module, op_index) = (&self.module, request.op_index);
        let pc = match request.place {
            Place::Address(mut address) => {
                if options.relative_addresses {
                    address = address.wrapping_add(module.loader.file().header().image_base);
                }
                module.place(address.wrapping_sub(options.adjust_vma))
            }
            Place::Symbol { name, offset } if request.command == Command::Code => {
                return self
                    .places(name, offset, op_index, options)
                    .map(Answer::Places);
            }
            _ => None,
        };
        Ok(match (request.command, pc) {
            (_, None) => unknown(request),
            (Command::Data, Some(pc)) => Answer::Data(self.global(pc, options)),
            (Command::Frame, Some(pc)) => Answer::Frame(variables::locals(module, pc, op_index)?),
            (Command::Code, Some(pc)) => Answer::Code(self.code(pc, op_index, options)?),
        })
    }

    /// The innermost frame at each symbol of this name that has a source line.
    fn places(
        &self,
        name: &str,
        offset: u64,
        op_index: u8,
        options: &Options,
    ) -> Result<Vec<Frame>, Error> {
        let options = Options {
            inlines: false,
            style: Style::Json,
            ..options.clone()
        };
        let mut places = Vec::new();
        for symbol in self.module.symbols_named(name) {
            // LLVM ignores an offset that leads out of the symbol.
            let offset = if offset < symbol.size { offset } else { 0 };
            places.extend(self.code(symbol.address.saturating_add(offset), op_index, &options)?);
        }
        places.retain(|frame| frame.file.is_some());
        Ok(places)
    }

    fn code(&self, pc: u64, op_index: u8, options: &Options) -> Result<Vec<Frame>, Error> {
        let start = options.verbose || options.style == Style::Json;
        let wanted = Wanted {
            op_index,
            paths: options.paths,
            start,
        };
        let Frames {
            mut list,
            is_folded,
        } = frames::look_up(&self.module, pc, wanted)?;
        if list.is_empty() {
            list.push(Frame::default());
        }
        // Without `--inlines`, the style GNU names the innermost function, and the others name the symbol.
        if !options.inlines && options.style != Style::Gnu {
            list.truncate(1);
        }
        if options.functions == FunctionNames::Linkage
            && let Some(outermost) = list.last_mut()
            && let Some(symbol) = self.module.symbol_at(pc)
        {
            if !is_folded || outermost.function.is_none() {
                outermost.function = Some(symbol.name.to_owned());
            }
            outermost.start_address = Some(self.module.stated(symbol.section, symbol.address));
            if outermost.file.is_none() {
                outermost.file = self.module.source_file(symbol).map(str::to_owned);
            }
        }
        if !options.inlines {
            list.truncate(1);
        }
        for frame in &mut list {
            frame.function = match options.functions {
                FunctionNames::None => None,
                FunctionNames::Short => frame.plain_name.take(),
                FunctionNames::Linkage => {
                    frame.function.take().map(|name| self.spell(name, options))
                }
            };
        }
        Ok(list)
    }

    fn global(&self, address: u64, options: &Options) -> Global {
        let Some(symbol) = self.module.symbol_at(address) else {
            return Global::default();
        };
        let declarations = self
            .declarations
            .get_or_init(|| variables::declarations(&self.module));
        let declared = declarations.get(&symbol.address).cloned();
        Global {
            name: Some(self.spell(symbol.name.to_owned(), options)),
            start: self.module.stated(symbol.section, symbol.address),
            size: symbol.size,
            declared: declared.or_else(|| Some((self.module.source_file(symbol)?.to_owned(), 0))),
        }
    }

    fn spell(&self, name: String, options: &Options) -> String {
        if options.demangle {
            self.module.demangled(name, demangle_as_llvm)
        } else {
            name
        }
    }
}
