//! Recovers each operation's location as plain data, which `opdwarf-annotator` writes into the file.

use std::collections::HashMap;
use std::path::Path;

use crate::compile::{Compiled, Compiler};
use crate::error::Error;
use crate::image::Image;
use crate::machine::{self, MachineIr};
use crate::matcher::{Disassemblies, Matcher};
use crate::metadata::Metadata;
use crate::mir;
use crate::options::Options;
use crate::recovered::{Converter, Function, UnitSource};
use crate::target::{self, Target};
use crate::tools::Tools;
use crate::verify::Pairing;

const AMBIGUOUS: &str = "its code cannot be told from that of another function of the name";

/// What is known of the functions of one file.
#[derive(Debug, Default)]
pub struct Recovery {
    /// The functions whose every operation was matched. Several IR files may give the same one.
    pub functions: Vec<Function>,
    /// The name of each other function that an IR file and the user's file both have, and the reason
    /// as a clause about it.
    pub unmatched: Vec<(String, String)>,
    /// For each IR file with functions that do not compile to the file's code, how they differ.
    pub mismatches: Vec<String>,
    /// The IR is meant to give only some of the file's functions, so the lack of others is no fault.
    pub is_partial: bool,
}

/// An object or a linked image, with the tools that suit it.
pub struct Code {
    image: Image,
    target: &'static dyn Target,
    tools: Tools,
    options: Options,
    disassemblies: Disassemblies,
}

impl Code {
    /// Reads the ELF file in `bytes`, which messages call `name`. None if it has no function.
    pub fn new(bytes: &[u8], name: &Path, options: &Options) -> Result<Option<Self>, Error> {
        let image = Image::from_bytes(bytes, name)?;
        if image.functions.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            target: target::of(&image)?,
            tools: Tools::find(options, image.llvm_version)?,
            image,
            options: options.clone(),
            disassemblies: Disassemblies::default(),
        }))
    }

    /// The most operations that one of the machine's packets holds.
    pub fn max_ops(&self) -> u8 {
        self.target.description().max_ops
    }

    /// The size in bytes of which every packet's size is a multiple.
    pub fn word_size(&self) -> u8 {
        self.target.description().word_size as u8
    }

    /// Each function symbol's name, the ELF index of its section, and its value.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, usize, u64)> {
        let functions = self.image.functions.iter();
        functions.map(|function| (function.name.as_str(), function.section, function.address))
    }

    /// The compilation units of an IR file. This compiles nothing.
    pub fn units_of(&self, ir: &Path) -> Result<Vec<UnitSource>, Error> {
        let text = self.compiler()?.module_text(ir)?;
        let mut metadata = Metadata::default();
        text.lines()
            .for_each(|line| metadata.add(line.trim_start()));
        if !metadata.has_units() {
            return Err(Error::input(
                ir,
                "it has no debug locations; compile with -g",
            ));
        }
        let units = metadata.units();
        Ok(units.map(|unit| UnitSource::of(&metadata, unit)).collect())
    }

    /// Compiles these files of IR text or bitcode, and matches their functions with the file's.
    pub fn recover(&self, ir: &[impl AsRef<Path>]) -> Result<Recovery, Error> {
        let compiler = self.compiler()?;

        let mut recovery = Recovery::default();
        for path in ir.iter().map(AsRef::as_ref) {
            let mut compiled = compiler.compile_to_machine_ir(path, &self.image)?;
            let module = mir::Module::parse(&compiled.mir, self.target);
            let quick = compiler.quick_assembly(&compiled, &module);
            compiled.assembly = quick.unwrap_or_default();
            let mut found = self.matched(&compiler, &compiled, path)?;
            if !found.unmatched.is_empty() {
                compiled.assembly = compiler.assembly(path, &compiled.flags)?;
                found = self.matched(&compiler, &compiled, path)?;
            }
            recovery.functions.append(&mut found.functions);
            recovery.unmatched.append(&mut found.unmatched);
            recovery.unmatched.extend(unpaired(&compiled.pairing, path));
            recovery
                .mismatches
                .extend(compiled.mismatch(path, &self.image));
        }
        Ok(recovery)
    }

    /// Matches the functions of a module's final machine IR with the file's. This compiles nothing.
    /// Messages call the module `name`.
    pub fn recover_machine_ir(&self, machine: &MachineIr, name: &Path) -> Result<Recovery, Error> {
        let compiler = self.compiler()?;
        let compiled = machine::compiled(machine, (&self.image, self.target), &compiler)?;

        let mut recovery = self.matched(&compiler, &compiled, name)?;
        // In a linked image, static functions of several units can have the module's name and file name.
        let mut matches: HashMap<String, usize> = HashMap::new();
        for function in &recovery.functions {
            *matches.entry(function.name.clone()).or_default() += 1;
        }
        recovery
            .unmatched
            .retain(|(name, _)| !matches.contains_key(name));
        let is_tied = |function: &mut Function| matches[&function.name] > 1;
        let tied = recovery.functions.extract_if(.., is_tied);
        recovery
            .unmatched
            .extend(tied.map(|function| (function.name, AMBIGUOUS.to_owned())));
        recovery.unmatched.dedup();
        Ok(recovery)
    }

    /// The assembly text of a whole module's machine IR. `llc` cannot read back all that it prints, so
    /// the compiler's own text is better where it can be had.
    pub fn assembly_of(&self, machine: &MachineIr) -> Result<String, Error> {
        self.compiler()?
            .print_machine_ir(&machine.unpaired(), &machine.text)
    }

    /// The code generator's options for the assembly text in a [`MachineIr`].
    pub fn assembly_options(&self) -> &'static [&'static str] {
        self.target.description().keep_order
    }

    fn compiler(&self) -> Result<Compiler<'_>, Error> {
        Compiler::new(&self.tools, self.target, &self.options.compiler_options)
    }

    /// Matches the packets of the functions that are paired with the file's.
    fn matched(
        &self,
        compiler: &Compiler<'_>,
        compiled: &Compiled,
        path: &Path,
    ) -> Result<Recovery, Error> {
        let mut recovery = Recovery::default();
        let matcher = Matcher::new(&self.image, self.target, &self.tools, &self.disassemblies);
        let (module, functions) = matcher.functions(compiler, compiled, path)?;
        let mut converter = Converter::new(&module.metadata);
        for function in &functions {
            let unmapped = function.packets.iter().find_map(|packet| {
                let place = self.image.describe(function.symbol, packet.offset);
                let cause = packet.unmapped.as_ref()?;
                Some(format!("its packet at {place} was not matched: {cause}"))
            });
            match unmapped {
                Some(reason) => (recovery.unmatched).push((function.symbol.name.clone(), reason)),
                None => recovery
                    .functions
                    .extend(converter.function(function, self.target)),
            }
        }
        Ok(recovery)
    }
}

/// The functions that the file has, but not with the code that the IR at `path` compiles to.
fn unpaired(pairing: &Pairing, path: &Path) -> impl Iterator<Item = (String, String)> {
    let reason = format!("its code is not what {} compiles to", path.display());
    let differing = pairing.differences.iter().chain(&pairing.replaced);
    let differing = differing.map(move |difference| (difference.name.clone(), reason.clone()));
    let ambiguous = pairing.ambiguous.iter();
    differing.chain(ambiguous.map(|name| (name.clone(), AMBIGUOUS.to_owned())))
}
