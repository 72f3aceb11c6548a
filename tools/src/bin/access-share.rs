//! Reports the share of a file's loads and stores whose type is known, and why the rest are not.
//!
//!     cargo run --release -p opdwarf-tools --bin access-share -- FILE [--every N] [--list]

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::Parser;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};
use opdwarf_access::{Access, Cause, Resolver};
use opdwarf_reader::{DebugFile, Symbolizer};

#[derive(Parser)]
struct Args {
    /// An ELF file with DWARF, code and a symbol table
    file: PathBuf,
    /// Take only every Nth function, in the order of addresses
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Print each access as tab-separated fields, in place of the totals
    #[arg(long)]
    list: bool,
}

/// The address of each function that has a size, as `parse_address` reads it.
fn functions(elf: &object::File<'_>) -> Vec<String> {
    let symbols = elf
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
    let mut places: Vec<_> = symbols
        .filter_map(|symbol| Some((symbol.section_index()?.0, symbol.address())))
        .collect();
    places.sort_unstable();
    places.dedup();
    let text = |(section, address)| match elf.kind() {
        ObjectKind::Relocatable => {
            let section = elf.section_by_index(object::SectionIndex(section)).ok()?;
            Some(format!("{}+{address:#x}", section.name().ok()?))
        }
        _ => Some(format!("{address:#x}")),
    };
    places.into_iter().filter_map(text).collect()
}

fn fields(access: &Access<'_>) -> String {
    let Access {
        address, operand, ..
    } = access;
    let (direction, size) = (access.direction.name(), access.size.unwrap_or(0));
    let what = match &access.target {
        Ok(target) => {
            let path = target.member.as_ref().map_or("", |member| &member.path);
            let (kind, name) = (target.origin.kind(), target.origin.name());
            let certainty = if access.is_exact() {
                "exact"
            } else if !target.other_arrays.is_empty() {
                "other-arrays"
            } else if target.doubt.is_some() || !access.doubts.is_empty() {
                "doubt"
            } else {
                "union"
            };
            format!(
                "{kind}\t{name}\t{}\t{}\t{path}\t{certainty}",
                target.type_name, target.offset
            )
        }
        Err(why) => format!("{}\t{why}", why.cause().name()),
    };
    format!("{address}\t{direction}\t{size}\t{operand}\t{what}")
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let file = DebugFile::open(&args.file)?;
    let symbolizer = Symbolizer::new(&file);
    let mut resolver = Resolver::new(&symbolizer)?;
    let bytes = opdwarf_dwarf::container::map(file.dwarf_path().unwrap_or(&args.file))?;
    let functions = functions(&object::File::parse(bytes.as_ref())?);
    let mut out = BufWriter::new(std::io::stdout().lock());
    // A function's cold part has a symbol of its own.
    let mut seen = std::collections::HashSet::new();
    let mut counts: BTreeMap<(bool, &str), u64> = BTreeMap::new();
    let mut exact = 0;
    for function in functions.iter().step_by(args.every.get()) {
        let accesses = resolver.accesses_in_function(&symbolizer.parse_address(function)?);
        let accesses = accesses.unwrap_or_default();
        if !accesses
            .first()
            .is_some_and(|access| seen.insert(access.address.to_string()))
        {
            continue;
        }
        for access in &accesses {
            let kind = match &access.target {
                Ok(target) => (false, target.origin.kind()),
                Err(why) => (true, why.cause().name()),
            };
            *counts.entry(kind).or_default() += 1;
            exact += u64::from(access.is_exact());
            if args.list {
                writeln!(out, "{}", fields(access))?;
            }
        }
    }
    if !args.list {
        let total: u64 = counts.values().sum();
        let known: u64 = counts
            .iter()
            .filter(|(kind, _)| !kind.0)
            .map(|(_, count)| count)
            .sum();
        let stack = counts.get(&(true, Cause::Stack.name())).unwrap_or(&0);
        let share = |count: u64, of: u64| 100.0 * count as f64 / of.max(1) as f64;
        writeln!(out, "{total} loads and stores in {} functions", seen.len())?;
        writeln!(out, "{:.1}% resolved", share(known, total))?;
        writeln!(
            out,
            "{:.1}% with no alternative or doubt",
            share(exact, total)
        )?;
        writeln!(
            out,
            "{:.1}% without the stack slots that hold no variable",
            share(known, total - stack)
        )?;
        for ((is_unknown, name), count) in counts {
            let lead = if is_unknown { "unknown:" } else { "known by" };
            writeln!(
                out,
                "{count:10} {:5.1}%  {lead} {name}",
                share(count, total)
            )?;
        }
    }
    Ok(out.flush()?)
}
