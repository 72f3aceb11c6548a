//! Compares chains with `llvm-symbolizer-22` at seeded random code addresses of a file.
//!
//!     cargo run --release --example compare-llvm -- vmlinux 10000

mod compare;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, file, count] = &args[..] else {
        return Err("usage: compare-llvm FILE COUNT".into());
    };
    let tally = compare::compare(Path::new(file), count.parse()?)?;
    for difference in &tally.differences {
        println!("{difference}");
    }
    println!(
        "{} agree ({} of them inlined, {} ambiguous), {} are covered in neither, \
         {} have only an earlier function's line in LLVM, {} differ",
        tally.agreed,
        tally.inlined,
        tally.ambiguous,
        tally.uncovered,
        tally.line_of_earlier_code,
        tally.differences.len()
    );
    Ok(ExitCode::from(u8::from(!tally.differences.is_empty())))
}
