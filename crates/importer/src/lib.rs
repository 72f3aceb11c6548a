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
mod data;
mod error;
mod excerpt;
mod flags;
mod image;
mod language;
mod machine;
mod matcher;
mod matching;
mod metadata;
mod mir;
mod model;
mod options;
mod recover;
pub mod recovered;
mod rows;
mod search;
mod target;
mod tools;
mod unit;
mod verify;

use std::collections::HashSet;
use std::path::Path;

pub use compile::MACHINE_IR_OPTION;
pub use error::Error;
pub use machine::MachineIr;
pub use options::Options;
pub use recover::{Code, Recovery};
pub use target::{is_supported_elf, is_supported_triple};

use compile::Compiler;
use image::Image;
use matcher::Matcher;
use model::Model;
use tools::Tools;

/// How many functions a warning names.
const MAX_NAMED: usize = 5;

/// A model, and how much of the code it accounts for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Import {
    /// The YAML text.
    pub model: String,
    /// A warning for each packet that was not mapped, and for each kind of function that was left out.
    pub warnings: Vec<String>,
    /// For each IR file with functions that do not compile to the object's code, how they differ. The
    /// model leaves those functions out.
    pub mismatches: Vec<String>,
    /// The functions in the model that have code.
    pub functions: usize,
    /// The packets in those functions, not counting packets that hold only padding.
    pub packets: usize,
    /// The packets with operations that got line 0, since their locations were not found.
    pub unmapped_packets: usize,
    /// The operations in all packets.
    pub operations: usize,
    /// The operations in the packets that were mapped.
    pub mapped_operations: usize,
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
    let disassemblies = Default::default();
    let mut importer = Importer {
        image: &image,
        compiler,
        matcher: Matcher::new(&image, target, &tools, &disassemblies),
        taken: HashSet::new(),
        differing: HashSet::new(),
        model: Model::new(&image, target),
        import: Import::default(),
    };
    for path in ir {
        importer.add(path.as_ref())?;
    }
    importer.finish(ir[0].as_ref())
}

struct Importer<'i> {
    image: &'i Image,
    compiler: Compiler<'i>,
    matcher: Matcher<'i>,
    /// The places of the functions in the model. An alias, or an inline function that several files
    /// define, has its code once.
    taken: HashSet<(usize, u64)>,
    /// The names of the functions whose code differs from what their IR compiles to.
    differing: HashSet<String>,
    model: Model<'i>,
    import: Import,
}

impl Importer<'_> {
    /// Adds the functions of one IR file.
    fn add(&mut self, path: &Path) -> Result<(), Error> {
        let image = self.image;
        let compiled = self.compiler.compile(path, image)?;
        let (module, mut functions) = self.matcher.functions(&self.compiler, &compiled, path)?;
        functions.retain(|function| self.taken.insert(function.symbol.place()));
        for function in &functions {
            self.import.count(image, function.symbol, &function.packets);
        }
        self.model.add(&module, &functions, path, &compiled.flags);

        let (pairing, ir) = (&compiled.pairing, path.display());
        let differing = pairing
            .differences
            .iter()
            .map(|difference| &difference.name);
        self.differing.extend(differing.clone().cloned());
        self.import
            .mismatches
            .extend(compiled.mismatch(path, image));
        self.import.leave_out(
            &format!("whose code is not what {ir} compiles to"),
            differing,
        );
        self.import.leave_out(
            &format!("of {ir} that {} lacks", image.path.display()),
            pairing.absent.iter(),
        );
        self.import.leave_out(
            "whose code cannot be told from that of another of the name",
            pairing.ambiguous.iter(),
        );
        Ok(())
    }

    fn finish(mut self, first_ir: &Path) -> Result<Import, Error> {
        let object = self.image.path.display();
        if self.import.functions == 0 {
            let none = || {
                format!(
                    "{object} has none of the functions that {} defines",
                    first_ir.display()
                )
            };
            return Err(Error::Mismatch(
                self.import
                    .mismatches
                    .into_iter()
                    .next()
                    .unwrap_or_else(none),
            ));
        }
        let others = self.image.functions.iter().filter(|function| {
            self.taken.insert(function.place()) && !self.differing.contains(&function.name)
        });
        let what = format!("of {object} that no IR file gives");
        self.import
            .leave_out(&what, others.map(|function| &function.name));
        for warning in &self.import.warnings {
            self.model.warn(warning);
        }
        self.import.model = self.model.finish();
        Ok(self.import)
    }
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
                "the packet at {place} has operations whose location is not known, and which get line 0: {cause}"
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
