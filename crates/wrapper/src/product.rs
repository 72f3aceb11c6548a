//! An object or a linked image that the compiler wrote, and its annotation.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use opdwarf_importer::{Code, MACHINE_IR_OPTION, MachineIr, Options, Recovery};
use opdwarf_producer::Encoding;

use crate::job::{Job, starts_with};
use crate::replay::Replay;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// The name that lld gives the module into which it merges bitcode files.
const LTO_MODULE: &str = "ld-temp.o";

pub struct Product<'p> {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// The job that wrote it.
    job: &'p Job,
    /// The compilations whose code it has.
    generators: Vec<&'p Job>,
    /// The job is neither a compilation nor clang's own assembler.
    is_link: bool,
    /// The linker may have compiled bitcode into it.
    has_link_time_code: bool,
}

impl<'p> Product<'p> {
    /// None if the job's output has nothing to annotate. `streamed` is that output, if it is no file.
    pub fn of(
        job: &'p Job,
        jobs: &'p [Job],
        arguments: &[OsString],
        streamed: Option<&[u8]>,
    ) -> Option<Self> {
        let path = job.path(job.output().filter(|_| job.writes_code())?);
        let generators = generators(job, jobs);
        let is_link = !job.is_compilation() && !job.has("-cc1as");
        if generators.is_empty() && !is_link {
            return None;
        }
        let bytes = match streamed {
            Some(bytes) => bytes.to_vec(),
            None if !path.is_symlink() && opdwarf_importer::is_supported_elf(&header(&path)) => {
                std::fs::read(&path).ok()?
            }
            None => return None,
        };
        let elf = object::File::parse(&*bytes).ok()?;
        elf.section_by_name(".debug_info")
            .filter(|_| opdwarf_importer::is_supported_elf(&bytes))?;
        let has_link_time_code = is_link
            && (arguments
                .iter()
                .any(|argument| starts_with(argument, "-flto"))
                || elf.symbols().any(|symbol| symbol.name() == Ok(LTO_MODULE))
                || link_inputs(job).any(|input| has_bitcode(&input)));
        (has_link_time_code || !generators.is_empty()).then_some(Self {
            path,
            bytes,
            job,
            generators,
            is_link,
            has_link_time_code,
        })
    }

    /// The annotated file, and a warning for each function that keeps the compiler's DWARF.
    pub fn annotate(
        &self,
        replay: &Replay<'_>,
        encoding: Encoding,
    ) -> Result<(Vec<u8>, Vec<String>), String> {
        let mut options = Options::default();
        let program = &self.generators.first().unwrap_or(&self.job).program;
        options.compiler_directory = program.parent().map(Path::to_owned);
        let code = Code::new(&self.bytes, &self.path, &options);
        let Some(code) = code.map_err(|error| error.to_string())? else {
            return Ok((self.bytes.clone(), Vec::new()));
        };
        let mut modules = Vec::new();
        for job in &self.generators {
            modules.push(recover(&code, job, replay)?);
        }
        if self.has_link_time_code {
            modules.extend(recover_link_time_code(&code, self.job, &self.path, replay)?);
        }
        // A link also has other objects and libraries, which stay as they were built.
        let mut all = Recovery {
            is_partial: self.is_link,
            ..Recovery::default()
        };
        for module in modules {
            all.functions.extend(module.functions);
            all.unmatched.extend(module.unmatched);
        }
        let annotation = opdwarf_annotator::rewrite(&self.bytes, &self.path, &code, &all, encoding);
        let annotation = annotation.map_err(|error| error.to_string())?;
        Ok((annotation.bytes, annotation.warnings))
    }

    /// Sets the file's time of modification, and returns the time that it had.
    pub fn set_time(&self, time: SystemTime) -> io::Result<SystemTime> {
        let file = File::open(&self.path)?;
        let earlier = file.metadata()?.modified()?;
        file.set_modified(time).map(|()| earlier)
    }

    /// Writes a new file beside the compiler's and renames it, so that the file is always whole, and
    /// another link to it, such as ccache's, does not change.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let path = std::path::absolute(&self.path)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.as_file()
            .set_permissions(path.metadata()?.permissions())?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }
}

/// Matches the functions of one compilation.
fn recover(code: &Code, job: &Job, replay: &Replay<'_>) -> Result<Recovery, String> {
    let source = Path::new(job.input().unwrap_or_default());
    let mut machine = MachineIr::new(replay.text(job, &[MACHINE_IR_OPTION])?);
    if !machine.text.contains("!DICompileUnit(") {
        return Ok(Recovery::default());
    }
    if let Ok(recovery) = code.recover_machine_ir(&machine, source)
        && recovery.unmatched.is_empty()
    {
        return Ok(recovery);
    }
    // The assembly of the whole module costs a third run, but has what `asm` statements depend on.
    machine.assembly = Some(replay.text(job, code.assembly_options())?);
    code.recover_machine_ir(&machine, source)
        .map_err(|error| error.to_string())
}

/// Matches the functions of each module that lld compiled for the image at `path`.
fn recover_link_time_code(
    code: &Code,
    link: &Job,
    path: &Path,
    replay: &Replay<'_>,
) -> Result<Vec<Recovery>, String> {
    let mut modules = Vec::new();
    for text in replay.link_time_modules(link)? {
        if !text.contains("!DICompileUnit(") {
            continue;
        }
        let mut machine = MachineIr::new(text);
        let mut recovery = code.recover_machine_ir(&machine, path);
        // lld writes assembly text only beside the user's files, so `llc` prints the whole module.
        if !recovery
            .as_ref()
            .is_ok_and(|recovery| recovery.unmatched.is_empty())
            && let Ok(assembly) = code.assembly_of(&machine)
        {
            machine.assembly = Some(assembly);
            recovery = code.recover_machine_ir(&machine, path);
        }
        modules.push(recovery.map_err(|error| error.to_string())?);
    }
    Ok(modules)
}

/// The jobs that generate packets, among this one and those whose output leads to it.
fn generators<'j>(job: &'j Job, jobs: &'j [Job]) -> Vec<&'j Job> {
    if job.generates_packets() {
        return vec![job];
    }
    let count = jobs
        .iter()
        .take_while(|&other| !std::ptr::eq(other, job))
        .count();
    let earlier = &jobs[..count];
    let read = earlier.iter().filter(|other| job.reads(other));
    read.flat_map(|other| generators(other, earlier)).collect()
}

/// The files that a link may read: its operands, and the archives that `-l` may name.
fn link_inputs(link: &Job) -> impl Iterator<Item = PathBuf> {
    let words = || {
        link.arguments
            .iter()
            .filter_map(|argument| argument.to_str())
    };
    let libraries = words()
        .filter_map(|word| word.strip_prefix("-l"))
        .flat_map(move |name| {
            let directories = words().filter_map(|word| word.strip_prefix("-L"));
            directories.map(move |directory| Path::new(directory).join(format!("lib{name}.a")))
        });
    link.arguments.iter().map(PathBuf::from).chain(libraries)
}

/// Whether a file is bitcode, or an archive with some.
fn has_bitcode(path: &Path) -> bool {
    let header = header(path);
    if !header.starts_with(&object::archive::MAGIC) {
        return header.starts_with(BITCODE_MAGIC);
    }
    let bytes = std::fs::read(path).unwrap_or_default();
    let members = ArchiveFile::parse(&*bytes)
        .into_iter()
        .flat_map(|archive| archive.members());
    let mut contents = members.map_while(|member| member.ok()?.data(&*bytes).ok());
    contents.any(|data| data.starts_with(BITCODE_MAGIC))
}

/// The first bytes of a regular file. Anything else is not opened, since opening a pipe can block.
fn header(path: &Path) -> Vec<u8> {
    const SIZE: u64 = 64;
    let mut bytes = Vec::new();
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(SIZE).read_to_end(&mut bytes));
    }
    bytes
}
