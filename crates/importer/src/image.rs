//! The functions of an ELF file: their places, code and relocations.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolKind, elf,
};

use crate::error::Error;
use crate::rows::{self, Rows};

pub struct Image {
    pub path: PathBuf,
    /// The whole file, where `path` is only what messages call it.
    pub bytes: Option<Vec<u8>>,
    pub machine: elf::Machine,
    pub flags: elf::FileFlags,
    pub os_abi: elf::OsAbi,
    pub is_relocatable: bool,
    /// The file is a linked image, or several objects that `ld -r` joined.
    pub is_linked: bool,
    /// The major version of clang that `.comment` names.
    pub llvm_version: Option<u32>,
    /// The file has a section that `clang -c` writes and `llc` does not, or was linked.
    pub has_clang_marks: bool,
    /// The sections with code, by their ELF index.
    pub sections: BTreeMap<usize, Section>,
    /// The function symbols, sorted by section and address.
    pub functions: Vec<Function>,
    /// The line table's rows. They are read only for an object that `llc` just wrote.
    pub rows: Rows,
    by_name: HashMap<String, Vec<usize>>,
}

pub struct Section {
    pub name: String,
    pub address: u64,
    pub file_offset: u64,
    pub alignment: u64,
    pub bytes: Vec<u8>,
    /// By offset: the type, symbol and addend, as text to compare.
    pub relocations: BTreeMap<u64, String>,
}

pub struct Function {
    pub name: String,
    pub section: usize,
    /// In a relocatable file, an offset in the section.
    pub address: u64,
    pub size: u64,
    pub is_local: bool,
    pub is_weak: bool,
    /// The low bits of st_other.
    pub visibility: u8,
    /// For a local symbol, the name in the STT_FILE symbol before it.
    pub file: Option<String>,
}

impl Function {
    pub fn place(&self) -> (usize, u64) {
        (self.section, self.address)
    }
}

impl Image {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::input(path, error))?;
        Self::parse(&bytes, path)
    }

    /// A file that is in memory, such as a member of an archive.
    pub fn from_bytes(bytes: &[u8], name: &Path) -> Result<Self, Error> {
        let mut image = Self::parse(bytes, name)?;
        image.bytes = Some(bytes.to_vec());
        Ok(image)
    }

    /// An object that `llc` just wrote, with its rows.
    pub fn open_compiled(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::input(path, error))?;
        let mut image = Self::parse(&bytes, path)?;
        if let Ok(object) = object::File::parse(&*bytes) {
            image.rows = rows::read(&object).unwrap_or_default();
        }
        Ok(image)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let image = match object::File::parse(bytes) {
            Ok(object::File::Elf32(elf)) => Self::read(&elf, path),
            Ok(object::File::Elf64(elf)) => Self::read(&elf, path),
            Err(error) if bytes.starts_with(&elf::ELFMAG) => Err(error),
            _ => {
                return Err(Error::input(
                    path,
                    "it is not an ELF file; give the object or the linked image",
                ));
            }
        };
        image.map_err(|error| Error::input(path, format!("the ELF file is damaged: {error}")))
    }

    fn read<H: FileHeader>(elf: &ElfFile<'_, H>, path: &Path) -> object::Result<Self> {
        let is_relocatable = elf.kind() == ObjectKind::Relocatable;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut sections = BTreeMap::new();
        for section in elf
            .sections()
            .filter(|section| section.kind() == SectionKind::Text && section.size() > 0)
        {
            let mut relocations = BTreeMap::new();
            // A linked file's code already has its relocations applied.
            let pending = is_relocatable.then(|| section.relocations());
            for (offset, relocation) in pending.into_iter().flatten() {
                let mut described = format!("{:?}", relocation.flags());
                // Where a local symbol lies depends on how the data were laid out, which is not code.
                if let RelocationTarget::Symbol(index) = relocation.target()
                    && let symbol = elf.symbol_by_index(index)?
                    && !symbol.is_local()
                {
                    described += &format!("{}+{}", text(symbol.name_bytes()?), relocation.addend());
                }
                relocations.insert(offset, described);
            }
            let (name, bytes) = (text(section.name_bytes()?), section.data()?.to_vec());
            sections.insert(
                section.index().0,
                Section {
                    name,
                    address: section.address(),
                    file_offset: section.file_range().map_or(0, |(offset, _)| offset),
                    alignment: section.align().max(1),
                    bytes,
                    relocations,
                },
            );
        }

        let (mut functions, mut file) = (Vec::new(), None);
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let section = symbol
                .section_index()
                .filter(|index| sections.contains_key(&index.0));
            match (symbol.kind(), section) {
                (SymbolKind::File, _) => file = Some(text(symbol.name_bytes()?)),
                (SymbolKind::Text, Some(section)) if symbol.size() > 0 => {
                    functions.push(Function {
                        name: text(symbol.name_bytes()?),
                        section: section.0,
                        address: symbol.address(),
                        size: symbol.size(),
                        is_local: symbol.is_local(),
                        is_weak: symbol.is_weak(),
                        visibility: symbol.elf_symbol().st_other().0 & 3,
                        file: if symbol.is_local() {
                            file.clone()
                        } else {
                            None
                        },
                    })
                }
                _ => {}
            }
        }
        functions.sort_by(|a, b| (a.place(), &a.name).cmp(&(b.place(), &b.name)));
        functions.dedup_by(|a, b| (a.place(), &a.name) == (b.place(), &b.name));
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, function) in functions.iter().enumerate() {
            by_name
                .entry(function.name.clone())
                .or_default()
                .push(index);
        }

        let comment = elf
            .section_by_name(".comment")
            .and_then(|section| section.data().ok());
        let llvm_version = comment.and_then(|comment| {
            text(comment)
                .split_once("clang version ")?
                .1
                .split('.')
                .next()?
                .parse()
                .ok()
        });
        Ok(Self {
            path: path.to_owned(),
            bytes: None,
            machine: elf.elf_header().e_machine(elf.endian()),
            flags: elf.elf_header().e_flags(elf.endian()),
            os_abi: elf.elf_header().e_ident().os_abi,
            is_relocatable,
            is_linked: !is_relocatable
                || elf
                    .symbols()
                    .filter(|symbol| symbol.kind() == SymbolKind::File)
                    .count()
                    > 1,
            llvm_version,
            has_clang_marks: !is_relocatable || elf.section_by_name(".llvm_addrsig").is_some(),
            sections,
            functions,
            rows: Rows::new(),
            by_name,
        })
    }

    /// The indexes in `functions` of the functions with this name.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The functions that start here. There are several if some are aliases.
    pub fn starting_at(&self, section: usize, address: u64) -> &[Function] {
        let start = self
            .functions
            .partition_point(|function| function.place() < (section, address));
        let end = self
            .functions
            .partition_point(|function| function.place() <= (section, address));
        &self.functions[start..end]
    }

    /// The other symbols of a function. In a linked file, those may be functions that were folded into it.
    pub fn aliases(&self, function: &Function) -> Vec<&Function> {
        if self.is_linked {
            return Vec::new();
        }
        let all = self.starting_at(function.section, function.address);
        let others = all.iter().filter(|other| other.name != function.name);
        others.collect()
    }

    /// The relocation at this offset in a function.
    pub fn relocation(&self, function: &Function, offset: u64) -> Option<&String> {
        let offset = self.extent(function).start.wrapping_add(offset);
        self.sections[&function.section].relocations.get(&offset)
    }

    /// Where a function lies in its section.
    pub fn extent(&self, function: &Function) -> Range<u64> {
        let start = function
            .address
            .wrapping_sub(self.sections[&function.section].address);
        start..start.saturating_add(function.size)
    }

    /// The function's machine code. It is empty if the symbol reaches outside its section.
    pub fn code(&self, function: &Function) -> &[u8] {
        let extent = self.extent(function);
        self.sections[&function.section]
            .bytes
            .get(extent.start as usize..extent.end as usize)
            .unwrap_or_default()
    }

    pub fn describe(&self, function: &Function, offset: u64) -> String {
        let section = if self.is_relocatable {
            format!("{}+", self.sections[&function.section].name)
        } else {
            String::new()
        };
        format!(
            "{section}{:#x} ({}+{offset:#x})",
            function.address.wrapping_add(offset),
            function.name
        )
    }
}
