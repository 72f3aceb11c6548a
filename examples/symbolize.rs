//! Prints the chain of inlined calls of each operation at an address.
//!
//!     cargo run --bin dwgen -- build examples/bundle.yaml
//!     cargo run --example symbolize -- a.out 0x1000

use std::error::Error;

use opdwarf_reader::{DebugFile, Symbolizer};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, path, address] = &args[..] else {
        return Err("usage: symbolize FILE ADDRESS".into());
    };
    let file = DebugFile::open(path)?;
    let symbolizer = Symbolizer::new(&file);
    // The address may also be written as `main+4` or `.text+0x10`.
    let address = symbolizer.parse_address(address)?;
    // A VLIW bundle has a chain for each operation. An ordinary instruction has one.
    for (op_index, chain) in symbolizer.lookup_bundle(&address)?.iter().enumerate() {
        println!("op_index {op_index}");
        for frame in chain.frames() {
            let function = frame.function().unwrap_or("??");
            let source = frame.file().unwrap_or("??");
            println!("  {function} at {source}:{}", frame.line());
        }
    }
    Ok(())
}
