//! Compares chains with `llvm-symbolizer-22` at seeded random code addresses of a file.
//!
//!     cargo run --release -p opdwarf-tools --bin compare-llvm -- vmlinux 10000

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use opdwarf_tools::llvm_comparison::compare;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, file, count] = &args[..] else {
        return Err("usage: compare-llvm FILE COUNT".into());
    };
    let comparison = compare(Path::new(file), count.parse()?)?;
    for difference in &comparison.differences {
        println!("{difference}");
    }
    println!(
        "{} agree ({} of them inlined, {} ambiguous), {} are covered in neither, \
         {} have only an earlier function's line in LLVM, {} differ",
        comparison.agreed,
        comparison.inlined,
        comparison.ambiguous,
        comparison.uncovered,
        comparison.line_of_earlier_code,
        comparison.differences.len()
    );
    Ok(ExitCode::from(u8::from(!comparison.differences.is_empty())))
}
