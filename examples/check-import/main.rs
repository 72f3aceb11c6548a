//! Checks an imported file's chains against LLVM's own account of each operation, by other means
//! than the import uses, and counts the operations that `llvm-symbolizer-22` gets wrong.
//!
//!     cargo run --release --example check-import -- lz4.debug lz4.o lz4.ll -O2

mod check;
mod listings;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, built, object, ir, flags @ ..] = &args[..] else {
        return Err("usage: check-import BUILT OBJECT IR [LLC_FLAG...]".into());
    };
    let tally = check::check(Path::new(built), Path::new(object), Path::new(ir), flags)?;
    tally.wrong.iter().for_each(|wrong| println!("{wrong}"));
    println!(
        "{} confirmed, {} undecided, {} unchecked, {} wrong; llvm-symbolizer has another chain for {} of the {} with a line",
        tally.confirmed,
        tally.undecided,
        tally.unchecked,
        tally.wrong.len(),
        tally.llvm_differs,
        tally.with_line
    );
    Ok(ExitCode::from(u8::from(!tally.wrong.is_empty())))
}
