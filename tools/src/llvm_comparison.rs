//! Compares the reader's chains with `llvm-symbolizer-22`'s at seeded random code addresses, or at all.

use std::collections::BTreeSet;
use std::error::Error;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, SectionFlags};
use opdwarf_reader::{DebugFile, Frame, Symbolizer};
use serde::Deserialize;

/// The counts of addresses by outcome.
#[derive(Debug, Default)]
pub struct Comparison {
    pub agreed: usize,
    pub inlined: usize,
    pub ambiguous: usize,
    pub uncovered: usize,
    /// LLVM has no function there, and gives the line of the code before the address's symbol.
    pub line_of_earlier_code: usize,
    pub differences: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LlvmAnswer {
    symbol: Vec<LlvmFrame>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LlvmFrame {
    function_name: String,
    file_name: String,
    line: u64,
    column: u64,
}

impl LlvmFrame {
    fn matches(&self, ours: &Frame) -> bool {
        // LLVM's short names lack namespaces, and it has none for code without a DIE.
        let stem = self
            .function_name
            .split(['<', '('])
            .next()
            .unwrap_or_default();
        let name = ours.function().unwrap_or_default();
        let is_qualified = name.contains(['(', '<', ':']);
        let is_same_name =
            name == self.function_name || stem.is_empty() || (is_qualified && name.contains(stem));
        is_same_name
            && Path::new(&self.file_name).ends_with(ours.file().unwrap_or_default())
            && (self.line, self.column) == (ours.line(), ours.column())
    }
}

fn ask_llvm(path: &Path, addresses: &[u64]) -> Result<Vec<LlvmAnswer>, Box<dyn Error>> {
    let mut input = tempfile::tempfile()?;
    for address in addresses {
        writeln!(input, "{address:#x}")?;
    }
    input.rewind()?;
    // With linkage names LLVM replaces the outermost function by a symbol, such as `f.cold`.
    let llvm = Command::new("timeout")
        .env("DEBUGINFOD_URLS", "")
        .args([
            "600",
            "llvm-symbolizer-22",
            "--output-style=JSON",
            "--functions=short",
            "-e",
        ])
        .arg(path)
        .stdin(input)
        .output()?;
    let answers = serde_json::Deserializer::from_slice(&llvm.stdout).into_iter();
    let answers: Vec<LlvmAnswer> = answers.collect::<Result<_, _>>()?;
    if answers.len() != addresses.len() {
        return Err(format!(
            "llvm-symbolizer-22: {}",
            String::from_utf8_lossy(&llvm.stderr)
        )
        .into());
    }
    Ok(answers)
}

pub fn compare(path: &Path, count: usize) -> Result<Comparison, Box<dyn Error>> {
    compare_at(path, path, code_addresses(path, count)?)
}

/// Compares every byte of code in `ours` with LLVM's chain in `llvms`, another build of the same code.
pub fn compare_builds(ours: &Path, llvms: &Path) -> Result<Comparison, Box<dyn Error>> {
    let code = code_sections(ours)?;
    if code != code_sections(llvms)? {
        return Err("the builds have their code at different addresses".into());
    }
    let addresses = code.iter().flat_map(|&(start, size)| start..start + size);
    compare_at(ours, llvms, addresses.collect())
}

fn compare_at(
    path: &Path,
    llvms: &Path,
    addresses: Vec<u64>,
) -> Result<Comparison, Box<dyn Error>> {
    let answers = ask_llvm(llvms, &addresses)?;
    let mut differences = Vec::new();
    let file = DebugFile::open(path)?;
    let symbolizer = Symbolizer::new(&file);
    let mut comparison = Comparison::default();
    for (address, LlvmAnswer { symbol: theirs }) in addresses.into_iter().zip(answers) {
        let chain = symbolizer.lookup(&symbolizer.address(address)?, 0)?;
        let ours = chain.frames();
        if ours.is_empty()
            && theirs
                .iter()
                .all(|frame| frame.line == 0 && frame.function_name.is_empty())
        {
            comparison.uncovered += 1;
        } else if ours.len() == theirs.len() && theirs.iter().zip(ours).all(|(a, b)| a.matches(b)) {
            comparison.agreed += 1;
            comparison.inlined += usize::from(ours.len() > 1);
            comparison.ambiguous += usize::from(!chain.is_exact());
        } else {
            differences.push((address, ours.to_vec(), theirs));
        }
    }
    if differences.is_empty() {
        return Ok(comparison);
    }
    let starts = function_starts(path)?;
    let before_symbol = |(address, ..): &(u64, _, _)| {
        let start = starts.range(..=address).next_back();
        start.map_or(0, |start| start.saturating_sub(1))
    };
    let earlier = ask_llvm(
        llvms,
        &Vec::from_iter(differences.iter().map(before_symbol)),
    )?;
    for ((address, ours, theirs), earlier) in differences.into_iter().zip(earlier) {
        let place = |frame: &LlvmFrame| (frame.file_name.clone(), frame.line, frame.column);
        let has_no_function = matches!(&theirs[..], [frame] if frame.function_name.is_empty());
        if has_no_function && theirs.first().map(place) == earlier.symbol.first().map(place) {
            comparison.line_of_earlier_code += 1;
        } else {
            let difference = format!("{address:#x}\n  ours {ours:?}\n  LLVM {theirs:?}");
            comparison.differences.push(difference);
        }
    }
    Ok(comparison)
}

fn function_starts(path: &Path) -> Result<BTreeSet<u64>, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let elf = object::File::parse(&*bytes)?;
    let sized = elf.symbols().filter(|symbol| symbol.size() > 0);
    Ok(sized.map(|symbol| symbol.address()).collect())
}

/// The address and size of each executable section. In an object only `.text` counts, since LLVM cannot be asked about
/// another.
fn code_sections(path: &Path) -> Result<Vec<(u64, u64)>, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let elf = object::File::parse(&*bytes)?;
    let is_code = |section: &object::Section<'_, '_>| match section.flags() {
        _ if elf.kind() == object::ObjectKind::Relocatable => section.name() == Ok(".text"),
        SectionFlags::Elf { sh_flags, .. } => sh_flags.contains(object::elf::SHF_EXECINSTR),
        _ => false,
    };
    let code = elf.sections().filter(is_code);
    Ok(code
        .map(|section| (section.address(), section.size()))
        .collect())
}

/// Seeded random addresses, uniform over the bytes of code.
fn code_addresses(path: &Path, count: usize) -> Result<Vec<u64>, Box<dyn Error>> {
    let code = code_sections(path)?;
    let total: u64 = code.iter().map(|(_, size)| size).sum();
    let mut state: u64 = 1;
    let pick = |_| {
        // Knuth's generator, written out so that the addresses never change with a library.
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let mut offset = (state >> 24).checked_rem(total)?;
        code.iter()
            .find_map(|&(start, size)| match offset.checked_sub(size) {
                Some(rest) => {
                    offset = rest;
                    None
                }
                None => Some(start + offset),
            })
    };
    Ok((0..count)
        .map(pick)
        .collect::<Option<_>>()
        .ok_or("the file has no code")?)
}
