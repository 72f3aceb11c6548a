//! Recovers each operation's location in VLIW code that stock LLVM compiled, as a model for
//! `opdwarf-producer`.
//!
//! It runs `llc` and `llvm-objdump`. `docs/import.md` in the repository has the method.
//!
//! ```no_run
//! let import = opdwarf_importer::import(&["lz4.ll"], "lz4.o", &Default::default())?;
//! println!("{} of {} operations", import.mapped_operations, import.operations);
//! std::fs::write("lz4.yaml", import.model)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The files are checked before any tool runs:
//!
//! ```
//! use opdwarf_importer::{Error, import};
//!
//! let error = import(&["lz4.ll"], "missing.o", &Default::default()).unwrap_err();
//! assert!(matches!(error, Error::Input { path, .. } if path.ends_with("missing.o")));
//! ```
#![warn(missing_docs)]

mod assembly;
mod compile;
mod flags;
mod image;
mod matching;
mod metadata;
mod mir;
mod model;
mod target;
mod tools;
mod unit;
mod verify;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use compile::Compiler;
use image::Image;
use model::Model;
use tools::Tools;

/// How many functions a warning names.
const MAX_NAMED: usize = 5;

/// How to compile the IR again.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The `llc` to run. Default: the one on `PATH`, of the object's LLVM version if there is a choice.
    pub llc: Option<PathBuf>,
    /// The `llvm-objdump` to run. Default: the one beside `llc`.
    pub objdump: Option<PathBuf>,
    /// The options that the object was compiled with, as clang or `llc` takes them.
    pub compiler_options: Vec<String>,
}

/// A model, and how much of the code it accounts for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Import {
    /// The YAML text.
    pub model: String,
    /// One for each packet that was not mapped, and for each kind of function that was left out.
    pub warnings: Vec<String>,
    /// The functions in the model that have code.
    pub functions: usize,
    /// Their packets, but for those that hold only padding.
    pub packets: usize,
    /// The packets whose operations all got one location, since their own were not found.
    pub unmapped_packets: usize,
    /// The operations in all packets.
    pub operations: usize,
    /// The operations in the packets that were mapped.
    pub mapped_operations: usize,
}

/// Why there is no model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or is not of the kind that is needed.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Input {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An LLVM tool is missing or failed.
    #[error("{0}")]
    Tool(String),
    /// The IR does not compile to the object's code.
    #[error("{0}")]
    Mismatch(String),
}

impl Error {
    fn input(path: &Path, cause: impl ToString) -> Self {
        Self::Input {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// Makes a model of the functions in `object`, a relocatable file or a linked image, that were
/// compiled from these files of IR text or bitcode.
pub fn import(
    ir: &[impl AsRef<Path>],
    object: impl AsRef<Path>,
    options: &Options,
) -> Result<Import, Error> {
    let image = Image::open(object.as_ref())?;
    let target = target::of(&image)?;
    for path in ir.iter().map(AsRef::as_ref) {
        std::fs::File::open(path).map_err(|error| Error::input(path, error))?;
    }
    if ir.is_empty() {
        return Err(Error::input(&image.path, "no IR file is given for it"));
    }
    let tools = Tools::find(options, image.llvm_version)?;
    let compiler = Compiler::new(&tools, target, &options.compiler_options)?;
    let mut disassemblies = HashMap::new();

    let (mut import, mut model) = (Import::default(), Model::new(&image, target));
    let mut taken = HashSet::new();
    for path in ir.iter().map(AsRef::as_ref) {
        let compiled = compiler.compile(path, &image)?;
        let (module, texts) = (
            mir::Module::parse(&compiled.mir, target),
            assembly::parse(&compiled.assembly, target),
        );
        if !module.metadata.has_units() {
            return Err(Error::input(
                path,
                "it has no debug locations; compile with -g",
            ));
        }
        let sections = match disassemblies.entry(compiled.features()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let sections = tools.disassemble(&image, target, new.key())?;
                new.insert(sections)
            }
        };
        let mut functions = Vec::new();
        // An inline function that several files define, or an alias, has its code once.
        for found in compiled
            .pairing
            .found
            .iter()
            .map(|&index| &image.functions[index])
        {
            if let Some(machine) = module.functions.get(&found.name)
                && taken.insert(found.place())
            {
                let source = texts.get(&found.name).map_or(&[][..], Vec::as_slice);
                let packets = matching::map(
                    &machine.steps,
                    source,
                    &sections[&found.section],
                    found,
                    target,
                );
                import.count(&image, found, &packets);
                functions.push(model::Function {
                    symbol: found,
                    subprogram: machine.subprogram,
                    packets,
                });
            }
        }
        model.add(&module, &functions, path, &compiled.flags);
        let what = format!("of {} that {} lacks", path.display(), image.path.display());
        import.leave_out(&what, compiled.pairing.absent.iter());
        import.leave_out(
            "whose code cannot be told from that of another of the name",
            compiled.pairing.ambiguous.iter(),
        );
    }
    if import.functions == 0 {
        let (ir, object) = (ir[0].as_ref().display(), image.path.display());
        return Err(Error::Mismatch(format!(
            "{object} has none of the functions that {ir} defines"
        )));
    }
    let others = image
        .functions
        .iter()
        .filter(|function| taken.insert(function.place()));
    import.leave_out(
        &format!("of {} that no IR file gives", image.path.display()),
        others.map(|function| &function.name),
    );
    import.model = model.finish();
    Ok(import)
}

impl Import {
    fn count(
        &mut self,
        image: &Image,
        function: &image::Function,
        packets: &[matching::Packet<'_>],
    ) {
        self.functions += 1;
        for packet in packets.iter().filter(|packet| !packet.is_padding) {
            self.packets += 1;
            self.operations += packet.ops.len();
            let Some(cause) = &packet.unmapped else {
                self.mapped_operations += packet.ops.len();
                continue;
            };
            self.unmapped_packets += 1;
            let place = image.describe(function, packet.offset);
            self.warnings.push(format!(
                "the packet at {place} has one location for all its operations: {cause}"
            ));
        }
    }

    fn leave_out<'n>(&mut self, what: &str, names: impl Iterator<Item = &'n String>) {
        let mut names: Vec<&str> = names.map(String::as_str).collect();
        let count = names.len();
        if count > MAX_NAMED {
            names.splice(MAX_NAMED.., ["..."]);
        }
        if count > 0 {
            let noun = if count == 1 { "function" } else { "functions" };
            self.warnings.push(format!(
                "left out {count} {noun} {what}: {}",
                names.join(", ")
            ));
        }
    }
}
