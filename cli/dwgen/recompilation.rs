//! The arguments with which `dwgen import` and `dwgen annotate` compile the IR again.

use std::path::{Path, PathBuf};

use opdwarf::output;
use opdwarf_importer::Options;

#[derive(clap::Args)]
pub struct Recompilation {
    /// The LLVM IR, as text or bitcode, that the code was compiled from with -g
    #[arg(value_name = "IR", required = true)]
    pub ir: Vec<PathBuf>,
    /// The llc to run [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The llvm-objdump to run [default: the one beside llc]
    #[arg(long, value_name = "PROGRAM")]
    objdump: Option<PathBuf>,
    /// The options that the code was compiled with, as clang or llc takes them
    #[arg(last = true, value_name = "COMPILER_OPTION")]
    compiler_options: Vec<String>,
}

impl Recompilation {
    /// Refuses an output that is one of these inputs.
    pub fn check_output(&self, output: &Path) -> Result<(), String> {
        (self.ir.iter()).try_for_each(|ir| output::check(output, ir, "IR"))?;
        let mut programs = self.llc.iter().chain(&self.objdump);
        programs.try_for_each(|program| output::check(output, program, "program"))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.llc = self.llc.clone();
        options.objdump = self.objdump.clone();
        options.compiler_options = self.compiler_options.clone();
        options
    }
}
