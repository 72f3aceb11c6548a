//! Checks an imported file's chains against LLVM's own account of each operation, by other means
//! than the import uses, and counts the operations that `llvm-symbolizer-22` gets wrong.
//!
//!     cargo run --release -p opdwarf-tools --bin check-import -- lz4.debug lz4.o lz4.ll -O2

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use opdwarf_tools::import_check::check;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, built, object, ir, flags @ ..] = &args[..] else {
        return Err("usage: check-import BUILT OBJECT IR [LLC_FLAG...]".into());
    };
    let comparison = check(Path::new(built), Path::new(object), Path::new(ir), flags)?;
    comparison
        .wrong
        .iter()
        .for_each(|wrong| println!("{wrong}"));
    println!(
        "{} confirmed, {} undecided, {} unchecked, {} wrong; llvm-symbolizer has another chain for {} of the {} with a line",
        comparison.confirmed,
        comparison.undecided,
        comparison.unchecked,
        comparison.wrong.len(),
        comparison.llvm_differs,
        comparison.with_line
    );
    Ok(ExitCode::from(u8::from(!comparison.wrong.is_empty())))
}
