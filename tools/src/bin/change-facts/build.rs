//! A healthy library, with what llvm-objdump says of its instructions.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection};
use opdwarf_tools::Result;

/// Each compiler's name for people, and then its command.
pub const COMPILERS: [&[&str]; 4] = [
    &["GCC for x86-64", "gcc"],
    &["GCC for AArch64", "aarch64-linux-gnu-gcc-12"],
    &[
        "clang for x86-64",
        "clang-22",
        "--ld-path=ld.lld-22",
        "-gdwarf-aranges",
    ],
    &[
        "clang for AArch64",
        "clang-22",
        "--ld-path=ld.lld-22",
        "-gdwarf-aranges",
        "--target=aarch64-linux-gnu",
    ],
];

pub struct Build {
    pub bytes: Vec<u8>,
    pub is_aarch64: bool,
    /// The address of each instruction, and that past the last of each run of them.
    pub boundaries: BTreeSet<u64>,
    /// The address after each call instruction.
    pub returns: BTreeSet<u64>,
    /// The address after each call through the procedure linkage table, which may change any
    /// register that the ABI lets it.
    pub returns_from_unknown: BTreeSet<u64>,
    /// The address after each jump, which may be a tail call.
    pub after_jumps: BTreeSet<u64>,
}

fn run(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

impl Build {
    pub fn new(compiler: &[&str], source: &Path) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let library = directory.path().join("library.so");
        run(Command::new(compiler[1])
            .args(&compiler[2..])
            .args([
                "-O2",
                "-g",
                "-fPIC",
                "-shared",
                "-nostdlib",
                "-Wl,--eh-frame-hdr",
                "-o",
            ])
            .args([&library, source]))?;
        let bytes = std::fs::read(&library)?;
        let mut build = Self {
            is_aarch64: object::File::parse(&*bytes)?.architecture()
                == object::Architecture::Aarch64,
            bytes,
            boundaries: BTreeSet::new(),
            returns: BTreeSet::new(),
            returns_from_unknown: BTreeSet::new(),
            after_jumps: BTreeSet::new(),
        };
        for line in run(Command::new("llvm-objdump-22")
            .env("DEBUGINFOD_URLS", "")
            .arg("-d")
            .arg(&library))?
        .lines()
        {
            build.add_instruction(line);
        }
        Ok(build)
    }

    /// Reads a line of the form `ADDRESS: BYTES <tab> MNEMONIC <tab> OPERANDS`.
    fn add_instruction(&mut self, line: &str) -> Option<()> {
        let (address, rest) = line.split_once(':')?;
        let address = u64::from_str_radix(address.trim(), 16).ok()?;
        let (bytes, text) = rest.split_once('\t')?;
        let end = address + bytes.chars().filter(char::is_ascii_hexdigit).count() as u64 / 2;
        self.boundaries.extend([address, end]);
        match text.split_whitespace().next()? {
            "callq" | "bl" | "blr" => {
                self.returns.insert(end);
                if text.contains("@plt") && !text.contains("__tls_get_addr") {
                    self.returns_from_unknown.insert(end);
                }
            }
            "jmp" | "jmpq" | "b" | "br" => _ = self.after_jumps.insert(end),
            _ => {}
        }
        Some(())
    }

    /// A section's offset in the file, its address and its bytes.
    pub fn section(&self, name: &str) -> Option<(usize, u64, &[u8])> {
        let elf = object::File::parse(&*self.bytes).ok()?;
        let section = elf.section_by_name(name)?;
        Some((
            section.file_range()?.0 as usize,
            section.address(),
            section.data().ok()?,
        ))
    }

    /// The size of the shortest instruction.
    pub fn step(&self) -> u64 {
        if self.is_aarch64 { 4 } else { 1 }
    }
}
