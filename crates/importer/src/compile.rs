//! Compiles the IR again, until it gives the user's code.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::Error;
use crate::flags::Flags;
use crate::image::Image;
use crate::search::{Attempt, Search};
use crate::target::Target;
use crate::tools::{self, Tools};
use crate::verify::{self, Pairing};
use crate::{excerpt, mir};

/// The code generator's option that makes it write the final machine IR in place of its output. The
/// passes that it skips change no instruction, and add many `DBG_VALUE`s.
pub const MACHINE_IR_OPTION: &str = "-stop-before=livedebugvalues";

pub struct Compiler<'c> {
    tools: &'c Tools,
    target: &'static dyn Target,
    stated: Flags,
    scratch: tempfile::TempDir,
}

pub struct Compiled {
    /// The `llc` flags that came nearest to reproducing the user's code.
    pub flags: Vec<String>,
    pub pairing: Pairing,
    /// The paired functions are known to have the user's bytes. Otherwise only their names agree.
    pub has_same_bytes: bool,
    pub mir: String,
    /// The assembly text, with each packet's operations in the machine IR's order.
    pub assembly: String,
}

impl Compiled {
    /// Says how the code differs from the user's, if it does.
    pub fn mismatch(&self, ir: &Path, given: &Image) -> Option<String> {
        let differences = &self.pairing.differences;
        let first = &differences.first()?.description;
        Some(format!(
            "{} does not compile to the code in {}: {first}. With the nearest flags, `{}`, {} of {} functions differ. \
             Give the compiler's options after `--`, use the same source, options and LLVM version for both files, \
             and write the IR with `-Xclang -emit-llvm-uselists`, since the order of uses can change the code",
            ir.display(),
            given.path.display(),
            self.flags.join(" "),
            differences.len(),
            differences.len() + self.pairing.found.len()
        ))
    }

    /// The features that any function turns on, as `--mattr` takes them.
    pub fn features(&self) -> String {
        let lists = self.mir.split("\"target-features\"=\"").skip(1);
        let lists = lists.filter_map(|rest| rest.split('"').next());
        let stated = self
            .flags
            .iter()
            .filter_map(|flag| flag.trim_start_matches('-').strip_prefix("mattr="));
        let features = lists.chain(stated).flat_map(|list| list.split(','));
        Vec::from_iter(BTreeSet::from_iter(
            features.filter(|feature| feature.starts_with('+')),
        ))
        .join(",")
    }
}

impl<'c> Compiler<'c> {
    pub fn new(
        tools: &'c Tools,
        target: &'static dyn Target,
        options: &[String],
    ) -> Result<Self, Error> {
        let scratch = tempfile::tempdir()
            .map_err(|error| Error::Tool(format!("cannot make a temporary directory: {error}")))?;
        Ok(Self {
            tools,
            target,
            stated: Flags::translate(options, target),
            scratch,
        })
    }

    /// Compiles the IR to the user's code, to its machine IR and to its assembly text.
    pub fn compile(&self, ir: &Path, given: &Image) -> Result<Compiled, Error> {
        let mut compiled = self.compile_to_machine_ir(ir, given)?;
        compiled.assembly = self.assembly(ir, &compiled.flags)?;
        Ok(compiled)
    }

    /// Like `compile`, but the assembly text is left empty.
    pub fn compile_to_machine_ir(&self, ir: &Path, given: &Image) -> Result<Compiled, Error> {
        let input = &self.readable(ir)?;
        let Attempt { flags, pairing } = self.reproduce(ir, input, given)?;
        Ok(Compiled {
            mir: self.llc(input, &flags, &[MACHINE_IR_OPTION], Path::new("-"))?,
            flags,
            pairing,
            has_same_bytes: true,
            assembly: String::new(),
        })
    }

    /// The assembly text of the whole module, which takes a run of the code generator.
    pub fn assembly(&self, ir: &Path, flags: &[String]) -> Result<String, Error> {
        let in_order = [
            &["--asm-verbose=false"],
            self.target.description().keep_order,
        ]
        .concat();
        self.llc(&self.readable(ir)?, flags, &in_order, Path::new("-"))
    }

    /// The assembly text of only the machine IR's operations, which compiles nothing. Local symbols and
    /// labels do not have their real names in it.
    pub fn quick_assembly(
        &self,
        compiled: &Compiled,
        module: &mir::Module<'_>,
    ) -> Result<String, Error> {
        self.print_machine_ir(compiled, &excerpt::of(module, self.target))
    }

    /// The assembly for `text`, which is all of the compiled module's machine IR or an excerpt of it.
    pub fn print_machine_ir(&self, compiled: &Compiled, text: &str) -> Result<String, Error> {
        let input = self.scratch.path().join("machine.mir");
        std::fs::write(&input, text).map_err(|error| Error::input(&input, error))?;
        let quoted_after = |key: &str| compiled.mir.split_once(key)?.1.split('"').next();
        let mut flags = vec![format!("--mattr={}", compiled.features())];
        flags.extend(quoted_after("\"target-cpu\"=\"").map(|cpu| format!("--mcpu={cpu}")));
        flags.extend(quoted_after("target triple = \"").map(|name| format!("--mtriple={name}")));
        let printing = ["--start-after=stack-frame-layout", "--asm-verbose=false"];
        let more = [&printing, self.target.description().keep_order].concat();
        self.llc(&input, &flags, &more, Path::new("-"))
    }

    /// The IR's path, or that of a copy without what `llc` refuses in text: the byte-order mark that an
    /// editor added, and the order of an `asm` string's uses, which clang writes and no pass consults.
    fn readable(&self, ir: &Path) -> Result<PathBuf, Error> {
        let bytes = std::fs::read(ir).map_err(|error| Error::input(ir, error))?;
        let Ok(whole) = str::from_utf8(&bytes) else {
            return Ok(ir.to_owned());
        };
        let lines = whole.trim_start_matches('\u{feff}').split_inclusive('\n');
        let text: String = lines
            .filter(|line| !line.trim_start().starts_with("uselistorder ptr asm "))
            .collect();
        if text.len() == whole.len() {
            return Ok(ir.to_owned());
        }
        let copy = self.scratch.path().join(ir.file_name().unwrap_or_default());
        std::fs::write(&copy, text).map_err(|error| Error::input(&copy, error))?;
        Ok(copy)
    }

    fn llc(
        &self,
        ir: &Path,
        flags: &[String],
        more: &[&str],
        output: &Path,
    ) -> Result<String, Error> {
        tools::run(
            Command::new(&self.tools.llc)
                .args(flags)
                .args(more)
                .arg(tools::operand(ir))
                .arg("-o")
                .arg(output),
        )
    }

    /// The module of an IR file as text.
    pub fn module_text(&self, ir: &Path) -> Result<String, Error> {
        self.print(&self.readable(ir)?)
    }

    /// Has `llc` print a module as text, which compiles nothing.
    fn print(&self, input: &Path) -> Result<String, Error> {
        let flags = ["-O0", "--stop-before=pre-isel-intrinsic-lowering"];
        self.llc(input, &[], &flags, Path::new("-"))
    }

    /// The sets of flags to start from, by level and likeliest first.
    fn candidates(
        &self,
        ir: &Path,
        input: &Path,
        given: &Image,
    ) -> Result<Vec<Vec<Vec<String>>>, Error> {
        let module = self.print(input)?;
        let machine = self.target.description().machine;
        let triple = module
            .lines()
            .find_map(|line| line.trim().strip_prefix("target triple = "))
            .unwrap_or("no target");
        if !triple.trim_start_matches('"').starts_with(machine) {
            return Err(Error::input(
                ir,
                format!(
                    "it is for {triple}, and {} for {machine}; compile it with --target={machine}",
                    given.path.display()
                ),
            ));
        }
        // clang passes on what the IR says of position independence, and `llc` must be told.
        let pic = if module.contains("!\"PIC Level\"") {
            &["--relocation-model=pic"][..]
        } else {
            &[]
        };
        let clang = [pic, self.target.description().from_clang].concat();
        let mut drivers = vec![&clang[..], &[], pic];
        if !given.has_clang_marks {
            drivers.swap(0, 1);
        }
        let has_own_section = |function: &crate::image::Function| {
            !function.is_weak
                && given.sections[&function.section]
                    .name
                    .strip_prefix(".text.")
                    == Some(&function.name)
        };
        let implied = given
            .functions
            .iter()
            .any(has_own_section)
            .then_some("--function-sections");

        let levels = match &self.stated.level {
            Some(level) => vec![level.as_str()],
            None if module.contains("isOptimized: false")
                && !module.contains("isOptimized: true") =>
            {
                vec!["-O0", "-O2"]
            }
            None => vec!["-O2", "-O3", "-O1"],
        };
        let of_level = |level: &str| {
            let mut candidates: Vec<Vec<String>> = Vec::new();
            for &driver in &drivers {
                let added = implied.iter().chain(driver).copied();
                let added = added.filter(|flag| !self.stated.states(flag));
                let stated = self.stated.others.iter().map(String::as_str);
                let flags = [level]
                    .into_iter()
                    .chain(stated)
                    .chain(added)
                    .map(str::to_owned)
                    .collect();
                if !candidates.contains(&flags) {
                    candidates.push(flags);
                }
            }
            candidates
        };
        Ok(levels.into_iter().map(of_level).collect())
    }

    /// Finds the flags that reproduce most of the user's code. `llc` reads `input`, and messages name `ir`.
    fn reproduce(&self, ir: &Path, input: &Path, given: &Image) -> Result<Attempt, Error> {
        let object = self.scratch.path().join("compiled.o");
        let compile = |flags: &[String]| {
            self.llc(input, flags, &["--filetype=obj"], &object)?;
            Ok(verify::pair(
                &Image::open_compiled(&object)?,
                given,
                self.target,
            ))
        };
        let search = Search {
            target: self.target,
            stated: &self.stated,
            processor: self
                .target
                .processor(given.flags)
                .map(|name| format!("-mcpu={name}")),
            compile: &compile,
        };
        search.run(self.candidates(ir, input, given)?)
    }

    /// A copy of the user's file with padding at these file offsets, for the disassembler.
    pub fn blanked(&self, given: &Image, places: &[Range<u64>]) -> Result<PathBuf, Error> {
        let mut bytes = match &given.bytes {
            Some(bytes) => bytes.clone(),
            None => std::fs::read(&given.path).map_err(|error| Error::input(&given.path, error))?,
        };
        for place in places {
            let data = bytes
                .get_mut(place.start as usize..place.end as usize)
                .unwrap_or_default();
            let padding = self.target.description().padding_packet.iter().cycle();
            for (byte, blank) in data.iter_mut().zip(padding) {
                *byte = *blank;
            }
        }
        let copy = self.scratch.path().join("blanked.o");
        std::fs::write(&copy, bytes).map_err(|error| Error::input(&copy, error))?;
        Ok(copy)
    }
}
