//! Checks an imported or annotated file's chains against LLVM's own account of each operation, by
//! other means than the import uses, and counts the operations that `llvm-symbolizer-22` gets wrong.
//!
//!     check-import lz4.debug lz4.o lz4.ll -O2
//!     check-import --annotated annotated.o plain.o machine-code.txt
//!
//! The machine code is what clang prints with `-mllvm -print-after=stack-frame-layout`. For a linked
//! image it is that of all the sources, in any order.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use opdwarf_tools::import_check::{check, check_annotated};

const USAGE: &str = "usage: check-import BUILT OBJECT IR [LLC_FLAG...], or check-import --annotated FILE PLAIN MACHINE_CODE";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let comparison = match &args[1..] {
        [flag, annotated, plain, dump] if flag == "--annotated" => {
            let dump = std::fs::read(dump)?;
            check_annotated(
                Path::new(annotated),
                Path::new(plain),
                &String::from_utf8_lossy(&dump),
            )?
        }
        [built, object, ir, flags @ ..] if !built.starts_with('-') => {
            check(Path::new(built), Path::new(object), Path::new(ir), flags)?
        }
        _ => return Err(USAGE.into()),
    };
    for line in comparison.doubts.iter().chain(&comparison.wrong) {
        println!("{line}");
    }
    println!(
        "{} confirmed, {} keep the compiler's chain, {} undecided, {} unchecked, {} not in the dump, {} wrong; \
         llvm-symbolizer has another chain for {} of the {} with a line",
        comparison.confirmed,
        comparison.kept,
        comparison.undecided,
        comparison.unchecked,
        comparison.not_in_dump,
        comparison.wrong.len(),
        comparison.llvm_differs,
        comparison.with_line
    );
    Ok(ExitCode::from(u8::from(!comparison.wrong.is_empty())))
}
