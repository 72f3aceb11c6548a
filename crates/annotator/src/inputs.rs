//! Gives an ELF file, or each member of an archive, the IR files that it was compiled from.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use opdwarf_dwarf::container::{DebugFile, ErrorKind, is_archive};
use opdwarf_dwarf::meaning::Units;
use opdwarf_importer::Code;
use opdwarf_importer::recovered::UnitSource;
use opdwarf_producer::Encoding;

use crate::annotation::Annotation;
use crate::error::Error;
use crate::file::rewrite_opened;
use crate::output::archive;
use crate::plan::source_of;

/// How to compile the IR again, and how to write the result.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How operations are written. The legacy encoding keeps the compiler's rows and scopes, and adds
    /// only the operations' text.
    pub encoding: Encoding,
    /// The tools and the compiler's options.
    pub import: opdwarf_importer::Options,
}

/// Annotates an object, an archive or a linked image whose functions were compiled from these files of
/// IR text or bitcode. Messages call the file `name`. It is an error if no function can be matched.
pub fn annotate(
    ir: &[impl AsRef<Path>],
    file: &[u8],
    name: impl AsRef<Path>,
    options: &Options,
) -> Result<Annotation, Error> {
    let (name, ir) = (name.as_ref(), Vec::from_iter(ir.iter().map(AsRef::as_ref)));
    for path in &ir {
        std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
    }
    let annotation = if is_archive(file) {
        annotate_archive(&ir, file, name, options)?
    } else {
        annotate_elf(&ir, file, name, options)?
    };
    if annotation.annotated + annotation.already_annotated == 0 && annotation.kept > 0 {
        let reasons = annotation.warnings.join("\n");
        let cause = format!("none of its functions can be annotated\n{reasons}");
        return Err(Error::file(name, cause));
    }
    Ok(annotation)
}

fn unchanged(file: &[u8]) -> Annotation {
    Annotation {
        bytes: file.to_vec(),
        ..Annotation::default()
    }
}

fn annotate_elf(
    ir: &[&Path],
    elf: &[u8],
    name: &Path,
    options: &Options,
) -> Result<Annotation, Error> {
    // A file without DWARF is refused before any tool runs.
    let file = DebugFile::from_bytes(elf.to_vec()).map_err(|error| Error::file(name, error))?;
    let has_code = file.layout().code_sections().next().is_some();
    match Code::new(elf, name, &options.import)? {
        Some(code) => rewrite_opened(
            elf,
            &file,
            name,
            &code,
            &code.recover(ir)?,
            options.encoding,
        ),
        None if has_code => Err(Error::file(
            name,
            "it has no function with a symbol and code; give the file as it was before it was stripped",
        )),
        None => Ok(unchanged(elf)),
    }
}

fn annotate_archive(
    ir: &[&Path],
    file: &[u8],
    name: &Path,
    options: &Options,
) -> Result<Annotation, Error> {
    let members = archive::members(file).map_err(|cause| Error::file(name, cause))?;
    let (mut total, mut contents) = (Annotation::default(), Vec::new());
    let (mut sources, mut has_dwarf) = (None, false);
    for member in &members {
        let bytes = &file[member.contents.clone()];
        let name = PathBuf::from(format!("{}({})", name.display(), member.name));
        let debug_file = match DebugFile::from_bytes(bytes.to_vec()) {
            Ok(debug_file) => debug_file,
            Err(error) if error.kind() == ErrorKind::Damaged => {
                return Err(Error::file(&name, error));
            }
            Err(_) => {
                contents.push(bytes.to_vec());
                continue;
            }
        };
        has_dwarf = true;
        let annotation = match Code::new(bytes, &name, &options.import)? {
            Some(code) => {
                let sources = match &sources {
                    Some(known) => known,
                    None => sources.insert(Sources::read(ir, &code)?),
                };
                let recovery = code.recover(&sources.of(&Units::new(&debug_file)))?;
                rewrite_opened(
                    bytes,
                    &debug_file,
                    &name,
                    &code,
                    &recovery,
                    options.encoding,
                )?
            }
            None => unchanged(bytes),
        };
        contents.push(total.add_member(annotation));
    }
    if !has_dwarf {
        return Err(Error::file(
            name,
            "none of its members has DWARF; compile with -g",
        ));
    }
    total.bytes =
        archive::write(file, &members, &contents).map_err(|cause| Error::file(name, cause))?;
    Ok(total)
}

/// The units of the IR files, by the last component of their source's name. With these, each IR file is
/// compiled for its own member and not for all.
struct Sources<'p>(HashMap<OsString, Vec<(UnitSource, &'p Path)>>);

impl<'p> Sources<'p> {
    fn read(ir: &[&'p Path], code: &Code) -> Result<Self, Error> {
        let mut sources: HashMap<_, Vec<_>> = HashMap::new();
        for &path in ir {
            for unit in code.units_of(path)? {
                let name = unit.name.file_name().unwrap_or_default().to_owned();
                sources.entry(name).or_default().push((unit, path));
            }
        }
        Ok(Self(sources))
    }

    /// The IR files for these units: those of the same path, or else those of the same file name.
    fn of(&self, units: &Units<'_>) -> Vec<&'p Path> {
        let mut paths = Vec::new();
        for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
            let source = source_of(unit);
            let named = self.0.get(source.name.file_name().unwrap_or_default());
            let named = named.map_or(&[][..], Vec::as_slice);
            let has_exact = named.iter().any(|(other, _)| *other == source);
            let chosen = named
                .iter()
                .filter(|(other, _)| !has_exact || *other == source);
            paths.extend(chosen.map(|&(_, path)| path));
        }
        paths.sort_unstable();
        paths.dedup();
        paths
    }
}
