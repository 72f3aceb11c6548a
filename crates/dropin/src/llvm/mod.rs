//! `llvm-symbolizer` and `llvm-addr2line`.

mod answer;
mod json;
mod lookup;
mod options;
mod plain;
mod request;
mod spelling;
mod variables;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use answer::Answer;
use lookup::OpenFile;
use opdwarf_reader::{Error, ErrorKind, OpenOptions};
use serde_json::Value;

use crate::module::Module;
pub use options::{FunctionNames, Options, Style};
use request::Request;
pub(crate) use variables::{Declarations, declarations};

/// Answers requests, and keeps each file open that one has named.
pub struct Symbolizer {
    options: Options,
    open: OpenOptions,
    /// None for a file that could not be opened, or has neither DWARF nor symbols.
    files: HashMap<String, Option<OpenFile>>,
    /// The answers so far, while they are gathered into one JSON array.
    array: Option<Vec<Value>>,
}

impl Symbolizer {
    /// A symbolizer that has opened no file yet.
    pub fn new(options: Options, open: OpenOptions) -> Self {
        Self {
            options,
            open,
            files: HashMap::new(),
            array: None,
        }
    }

    /// Opens the file that `--obj` names, if any. A failure is printed in the style `JSON`, and
    /// is the result in every style.
    pub fn open_named_file(&mut self, out: &mut impl Write) -> io::Result<Option<String>> {
        let Some(module) = self.options.file.clone() else {
            return Ok(None);
        };
        let Err(message) = self.open_once(&module) else {
            return Ok(None);
        };
        if self.options.style == Style::Json {
            let place = request::Place::Address(0);
            let request = Request {
                module: &module,
                place,
                ..Request::empty(0)
            };
            self.print_json(json::object(&request, Err(&message)), out)?;
        }
        Ok(Some(format!("'{module}': {message}")))
    }

    /// Gathers the answers of the style `JSON` until [`finish`](Self::finish), as for addresses on the
    /// command line.
    pub fn start_array(&mut self) {
        self.array = (self.options.style == Style::Json).then(Vec::new);
    }

    /// Prints the answers that were gathered.
    pub fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        match self.array.take() {
            Some(array) => json::print(&array.into(), self.options.pretty, out),
            None => Ok(()),
        }
    }

    /// Prints the answer to one argument or line of input. A request that fails gets an answer too,
    /// which keeps the caller in step, and the result is then a message for standard error.
    pub fn answer(&mut self, line: &str, out: &mut impl Write) -> io::Result<Option<String>> {
        let file = self.options.file.clone();
        let mut request = Request::empty(self.options.op_index);
        let found = if line.trim().is_empty() {
            Ok(lookup::unknown(&request))
        } else if let Err(message) = request.read(line, file.as_deref(), self.options.hex_addresses)
        {
            request.command = request::Command::Code;
            Err(format!("'{line}': {message}"))
        } else if let Err(message) = self.open_once(request.module) {
            if self.options.style == Style::Json {
                self.print_json(json::object(&request, Err(&message)), out)?;
                return Ok(None);
            }
            Err(format!("'{}': {message}", request.module))
        } else if let Some(file) = &self.files[request.module] {
            let answer = file.answer(&request, &self.options);
            answer.map_err(|error| format!("'{}': {error}", request.module))
        } else {
            Ok(lookup::unknown(&request))
        };
        match &found {
            Ok(answer) => self.print(&request, answer, out)?,
            Err(_) => self.print(&request, &lookup::unknown(&request), out)?,
        }
        Ok(found.err())
    }

    /// Opens a file unless that has been tried, so each failure is reported once.
    fn open_once(&mut self, name: &str) -> Result<(), String> {
        if self.files.contains_key(name) {
            return Ok(());
        }
        let file = self.files.entry(name.to_owned()).or_default();
        let default_architecture = self.options.default_architecture.as_deref();
        let module = open_slice(name, &self.open, default_architecture)
            .map_err(|error| error.to_string())?;
        *file = module.map(OpenFile::new);
        Ok(())
    }

    fn print(
        &mut self,
        request: &Request<'_>,
        answer: &Answer,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if self.options.style == Style::Json {
            self.print_json(json::object(request, Ok(answer)), out)
        } else {
            plain::print(request, answer, &self.options, out)
        }
    }

    fn print_json(&mut self, object: Value, out: &mut impl Write) -> io::Result<()> {
        match &mut self.array {
            Some(array) => array.push(object),
            None => json::print(&object, self.options.pretty, out)?,
        }
        Ok(())
    }
}

/// Opens `FILE` or `FILE:ARCH`. As in LLVM, the default architecture matters only to a universal file.
fn open_slice(
    name: &str,
    options: &OpenOptions,
    default_architecture: Option<&str>,
) -> Result<Option<Module>, Error> {
    let (path, architecture) = match name.rsplit_once(':') {
        Some((path, architecture)) if !Path::new(name).exists() && Path::new(path).exists() => {
            (path, Some(architecture))
        }
        _ => (name, None),
    };
    let open = |architecture: Option<&str>| {
        let mut options = options.clone();
        options.architecture = architecture.map(str::to_owned);
        let advice = "choose one with --default-arch, or as in `FILE:ARCH`";
        Module::open(Path::new(path), &options, advice)
    };
    match open(architecture) {
        Err(error) if error.kind() == ErrorKind::NoSuchArchitecture && architecture.is_none() => {
            open(default_architecture)
        }
        opened => opened,
    }
}
