//! Runs the steps from one IR file to its functions in the user's file, each with its packets.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::compile::{Compiled, Compiler};
use crate::error::Error;
use crate::image::{self, Image};
use crate::target::{Encoded, Target};
use crate::tools::Tools;
use crate::{assembly, data, matching, mir, unit};

/// The packets of each section with code, by its ELF index.
type Disassembly = BTreeMap<usize, Vec<Encoded>>;

/// The disassemblies of one file so far, by the target features that the disassembler was given.
#[derive(Default)]
pub struct Disassemblies(Mutex<HashMap<String, Arc<Disassembly>>>);

pub struct Matcher<'i> {
    image: &'i Image,
    target: &'static dyn Target,
    tools: &'i Tools,
    disassemblies: &'i Disassemblies,
}

impl<'i> Matcher<'i> {
    pub fn new(
        image: &'i Image,
        target: &'static dyn Target,
        tools: &'i Tools,
        disassemblies: &'i Disassemblies,
    ) -> Self {
        Self {
            image,
            target,
            tools,
            disassemblies,
        }
    }

    /// The module that the IR file at `path` was compiled to, and its functions whose code is the user's.
    pub fn functions<'c>(
        &self,
        compiler: &Compiler<'_>,
        compiled: &'c Compiled,
        path: &Path,
    ) -> Result<(mir::Module<'c>, Vec<unit::Function<'c, 'c>>), Error>
    where
        'i: 'c,
    {
        let (image, target) = (self.image, self.target);
        let module = mir::Module::parse(&compiled.mir, target);
        if !module.metadata.has_units() {
            return Err(Error::input(
                path,
                "it has no debug locations; compile with -g",
            ));
        }
        let texts = assembly::parse(&compiled.assembly, target);
        let steps_of =
            |symbol: &image::Function| texts.get(&symbol.name).map_or(&[][..], Vec::as_slice);

        let (mut found_with_data, mut blanks) = (Vec::new(), Vec::new());
        for found in &compiled.pairing.found {
            let symbol = &image.functions[found.index];
            let data = data::find(steps_of(symbol), image.code(symbol), symbol.address, target)
                .unwrap_or_default();
            let start = image.sections[&symbol.section].file_offset + image.extent(symbol).start;
            blanks.extend(
                data.iter()
                    .map(|data| start + data.range.start..start + data.range.end),
            );
            found_with_data.push((found, symbol, data));
        }
        let sections = self.disassembly(compiler, compiled, &blanks)?;

        let mut functions = Vec::new();
        for (found, symbol, data) in found_with_data {
            let Some(machine) = module.functions.get(&symbol.name) else {
                continue;
            };
            let steps = steps_of(symbol);
            let packets = matching::map(
                &machine.steps,
                steps,
                (&sections[&symbol.section], &data),
                symbol,
                compiled.has_same_bytes,
                target,
            );
            functions.push(unit::Function {
                symbol,
                aliases: image.aliases(symbol),
                subprogram: machine.subprogram,
                packets,
                rows: &found.rows,
                statements: machine
                    .steps
                    .iter()
                    .filter_map(mir::MirStep::statement)
                    .collect(),
                reaches_outside: found.has_relocations
                    || steps.is_empty()
                    || steps
                        .iter()
                        .any(|step| step.reaches_outside(&symbol.name, target)),
            });
        }
        Ok((module, functions))
    }

    /// `blanks` are the file offsets of data among the code.
    fn disassembly(
        &self,
        compiler: &Compiler<'_>,
        compiled: &Compiled,
        blanks: &[Range<u64>],
    ) -> Result<Arc<Disassembly>, Error> {
        let features = compiled.features();
        let run = |path: &Path| {
            self.tools
                .disassemble(self.image, path, self.target, &features)
                .map(Arc::new)
        };
        if !blanks.is_empty() {
            return run(&compiler.blanked(self.image, blanks)?);
        }
        let mut cache = self
            .disassemblies
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache.get(&features) {
            return Ok(Arc::clone(known));
        }
        let sections = match &self.image.bytes {
            Some(_) => run(&compiler.blanked(self.image, &[])?)?,
            None => run(&self.image.path)?,
        };
        cache.insert(features, Arc::clone(&sections));
        Ok(sections)
    }
}
