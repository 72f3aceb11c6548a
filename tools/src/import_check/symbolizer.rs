//! What LLVM's tools say of each packet of the compiler's own file.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use opdwarf_reader::Frame;
use serde::Deserialize;

use crate::Result;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct LlvmFrame {
    function_name: String,
    file_name: String,
    line: u64,
    column: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    symbol: Vec<LlvmFrame>,
}

impl LlvmFrame {
    pub fn has_position_of(&self, ours: &Frame) -> bool {
        (self.line, self.column) == (ours.line(), ours.column())
    }

    pub fn has_name_of(&self, ours: &Frame) -> bool {
        let short = self.function_name.split('<').next().unwrap_or_default();
        ours.function().is_some_and(|ours| ours.contains(short))
    }

    fn has_file_of(&self, ours: &Frame) -> bool {
        let file = ours.file().unwrap_or_default().trim_start_matches("./");
        self.line == 0 || Path::new(&self.file_name).ends_with(file)
    }
}

pub fn is_same_chain(ours: &[Frame], theirs: &[LlvmFrame]) -> bool {
    ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(ours, theirs)| {
            theirs.has_position_of(ours) && theirs.has_name_of(ours) && theirs.has_file_of(ours)
        })
}

/// The chain at each address, innermost frame first.
pub fn chains(object: &Path, addresses: &[u64]) -> Result<HashMap<u64, Vec<LlvmFrame>>> {
    let mut queries = tempfile::tempfile()?;
    let lines: String = addresses.iter().map(|pc| format!("{pc:#x}\n")).collect();
    queries.write_all(lines.as_bytes())?;
    queries.rewind()?;
    // llvm-symbolizer's full names can come from an object's data symbols, so this asks for the short ones.
    let output = Command::new("timeout")
        .env("DEBUGINFOD_URLS", "")
        .args([
            "600",
            "llvm-symbolizer-22",
            "--output-style=JSON",
            "--functions=short",
            "--obj",
        ])
        .arg(object)
        .stdin(queries)
        .output()?;
    let mut chains = HashMap::new();
    for (line, &pc) in String::from_utf8_lossy(&output.stdout)
        .lines()
        .zip(addresses)
    {
        chains.insert(pc, serde_json::from_str::<Answer>(line)?.symbol);
    }
    if addresses.iter().any(|pc| !chains.contains_key(pc)) {
        return Err("llvm-symbolizer-22 did not answer for every packet".into());
    }
    Ok(chains)
}

/// The line of the first row at each address, in each sequence that has it. `llvm-symbolizer` shows
/// only the last row, which may hide a function's opening line.
pub fn first_lines(object: &Path) -> Result<HashMap<u64, Vec<u64>>> {
    let output = Command::new("timeout")
        .env("DEBUGINFOD_URLS", "")
        .args(["600", "llvm-dwarfdump-22", "--debug-line"])
        .arg(object)
        .output()?;
    let row = |text: &str| {
        let mut fields = text.strip_prefix("0x")?.split_whitespace();
        Some((
            u64::from_str_radix(fields.next()?, 16).ok()?,
            fields.next()?.parse().ok()?,
        ))
    };
    let listing = String::from_utf8_lossy(&output.stdout);
    let (mut lines, mut previous) = (HashMap::<u64, Vec<u64>>::new(), None);
    for text in listing.lines() {
        let row = row(text).filter(|_| !text.contains("end_sequence"));
        if let Some((address, line)) = row
            && previous != Some(address)
        {
            lines.entry(address).or_default().push(line);
        }
        previous = row.map(|(address, _)| address);
    }
    Ok(lines)
}
