//! Finds a stripped file's debug file, by build id and then by debug link, as gdb does.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use gimli::SectionId;

use super::any_format::AnyFile;
use super::error::{DebugFileTrace, Error, ErrorKind};
use super::file::DebugFile;
use super::format::{Container, SymbolKind};
use super::input::Input;
use super::options::OpenOptions;
use super::unread::Unread;
use super::{dsym, search};

pub(crate) fn find(stripped: &DebugFile, options: &OpenOptions) -> Result<Box<DebugFile>, Error> {
    if stripped.header().container == Container::MachO {
        return dsym::find(stripped, options);
    }
    let debug_directories = &options.debug_directories;
    let format = stripped.format();
    let link = format.debug_link();
    let id = stripped.build_id();
    if stripped.path.is_none() || (link.is_none() && id.is_empty()) {
        return Err(format.no_dwarf().with_trace(debug_file_trace(&format)));
    }
    let name = link.map(|(name, _)| String::from_utf8_lossy(name));
    let missing = |unread: Unread, trace| {
        let message = match &name {
            Some(name) => format!(
                "no DWARF: the file has no .debug_info; its debug link names `{name}`, but {unread}"
            ),
            None => format!("{}; {unread}", format.no_dwarf()),
        };
        Error::new(ErrorKind::NoDwarf, message).with_trace(trace)
    };
    // A distribution makes debug files for programs that were built without `-g` too. Where such a
    // file fits, nothing is missing.
    let fits_without_dwarf = Cell::new(false);
    let lacks_dwarf = |file: &DebugFile| {
        fits_without_dwarf.set(fits_without_dwarf.get() || !file.has_dwarf());
        (!file.has_dwarf()).then(|| "has no DWARF".to_owned())
    };
    let other_id = |file: &DebugFile| search::other_id("build id", file.build_id(), id);
    let mut found = search::first(
        search::by_build_id(debug_directories, id),
        options,
        |file| other_id(file).or_else(|| lacks_dwarf(file)),
    );
    if let (Some(name), Some((_, wanted))) = (&name, link) {
        let other_crc = |file: &DebugFile| {
            let found = crc32fast::hash(file.bytes());
            (found != wanted).then(|| format!("has CRC {found:#010x}, not {wanted:#010x}"))
        };
        found = found.or_else(|unread| {
            let places = places(stripped, Path::new(&**name), debug_directories);
            search::first(places, options, |file| {
                other_crc(file).or_else(|| lacks_dwarf(file))
            })
            .map_err(|more| unread.and(more))
        });
    }
    let mismatch = |file: &DebugFile| other_id(file).or_else(|| lacks_dwarf(file));
    let found = found.or_else(|unread| search::fetch(unread, id, options, mismatch));
    found.map_err(|unread| {
        let trace = if fits_without_dwarf.get() {
            None
        } else if unread.is_absent() {
            debug_file_trace(&format)
        } else {
            Some(DebugFileTrace::Certain)
        };
        missing(unread, trace)
    })
}

fn debug_file_trace(format: &AnyFile<'_>) -> Option<DebugFileTrace> {
    let has_section = |name: &str| format.section_named(name).is_some();
    // `strip` removes the `STT_FILE` symbols even where it is told to remove only debug information.
    let is_stripped = || {
        format
            .symbols()
            .all(|symbol| symbol.kind != SymbolKind::SourceFile)
    };
    if [".gnu_debuglink", ".gnu_debugdata", ".BTF"]
        .into_iter()
        .any(has_section)
    {
        Some(DebugFileTrace::Certain)
    } else if format.build_id().is_some() && is_stripped() {
        Some(DebugFileTrace::Possible)
    } else {
        format.no_dwarf().debug_file_trace()
    }
}

impl DebugFile {
    /// Joins a separate debug file to the stripped file that has its code, as a `.ko.debug` to its
    /// `.ko`. A build id, a debug link or equal contents must show that they are of one build. A
    /// stripped file that was opened itself needs no such step.
    pub fn with_code(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let code = Self::load(
            Input::one(path)?.bytes(&self.options)?,
            Some(path),
            &self.options,
        )?;
        if let Some(how) = other_build(&code, &self) {
            let message = format!("it is not the build that the DWARF describes: it {how}");
            return Err(Error::new(ErrorKind::OtherBuild, message));
        }
        if !is_shown_to_be_one_build(&code, &self) {
            let message = "nothing shows that it is the build that the DWARF describes: it has \
                no build id and no debug link; if it is, tie the two together with `objcopy \
                --add-gnu-debuglink`";
            return Err(Error::new(ErrorKind::OtherBuild, message));
        }
        let has_code_sections = self.layout.code_sections().any(|section| section.size > 0);
        if has_code_sections && instructions(&code).is_empty() {
            let message = "it has no code bytes; name the stripped file, and not a debug file";
            return Err(Error::new(ErrorKind::OtherBuild, message));
        }
        self.join(code);
        Ok(self)
    }

    /// Joins a separate debug file that was opened itself to its stripped file, if that lies beside
    /// it and passes the test of [`with_code`](Self::with_code). Says whether it did.
    pub fn find_code(&mut self) -> bool {
        let Some(path) = self.path.as_deref() else {
            return false;
        };
        let has_code = !instructions(self).is_empty();
        if self.stripped.is_some() || has_code || self.layout.code_sections().next().is_none() {
            return false;
        }
        let found = search::first(stripped_places(path), &self.options, |code| {
            let fits = !instructions(code).is_empty()
                && other_build(code, self).is_none()
                && is_shown_to_be_one_build(code, self);
            (!fits).then(|| "is another build".to_owned())
        });
        found.map(|code| self.join(*code)).is_ok()
    }

    fn join(&mut self, mut code: Self) {
        if self.layout.is_relocatable {
            code.place_like(&self.layout);
        }
        self.stripped = Some(Box::new(code));
    }
}

/// The paths at which the stripped file of the debug file at `path` may be: those from which gdb
/// would find it, with and without its last extension.
fn stripped_places(path: &Path) -> Vec<PathBuf> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut places = vec![path.clone()];
    for directory in path.ancestors().skip(1) {
        let levels = if directory.ends_with(".debug") {
            1
        } else if directory.ends_with("usr/lib/debug") {
            3
        } else {
            continue;
        };
        if let (Some(root), Ok(rest)) = (
            directory.ancestors().nth(levels),
            path.strip_prefix(directory),
        ) {
            places.push(root.join(rest));
        }
    }
    let names = places
        .into_iter()
        .flat_map(|place| [place.with_extension(""), place]);
    names
        .filter(|place| *place != path && place.is_file())
        .collect()
}

/// How `code` differs from the build that `debug` describes, if it does. The build id decides, or else
/// the debug link's checksum. The code sections must agree in any case.
fn other_build(code: &DebugFile, debug: &DebugFile) -> Option<String> {
    let sections = |file: &DebugFile| {
        let placed = |address| (!debug.layout.is_relocatable).then_some(address);
        let all = file.layout.code_sections();
        let mut all: Vec<_> = all
            .map(|section| (section.name.clone(), section.size, placed(section.address)))
            .collect();
        all.sort();
        (file.header().machine_number, all)
    };
    let by_name = match (code.build_id(), debug.build_id(), linked_crc(code)) {
        ([], [], Some(wanted)) => (crc32fast::hash(debug.bytes()) != wanted)
            .then(|| "links to another debug file".to_owned()),
        (found, [], _) => {
            (!found.is_empty()).then(|| "has a build id, and the debug file has none".to_owned())
        }
        (found, wanted, _) => search::other_id("build id", found, wanted),
    };
    by_name.or_else(|| {
        (sections(code) != sections(debug)).then(|| "has other code sections".to_owned())
    })
}

/// Whether something proves that two files, in which `other_build` finds no difference, are of one
/// build. Equal section sizes do not, since two builds often have them.
fn is_shown_to_be_one_build(code: &DebugFile, debug: &DebugFile) -> bool {
    let has_same_dwarf = || {
        let is_same = |id| code.section(id, false) == debug.section(id, false);
        code.has_units(false) && is_same(SectionId::DebugInfo) && is_same(SectionId::DebugLine)
    };
    let has_same_code = || {
        let instructions = instructions(code);
        !instructions.is_empty() && instructions == self::instructions(debug)
    };
    !code.build_id().is_empty() || linked_crc(code).is_some() || has_same_dwarf() || has_same_code()
}

/// The checksum in the file's `.gnu_debuglink`.
fn linked_crc(file: &DebugFile) -> Option<u32> {
    Some(file.format().debug_link()?.1)
}

/// The contents of the code sections. A separate debug file has none.
fn instructions(file: &DebugFile) -> Vec<&[u8]> {
    let format = file.format();
    let code = format
        .sections()
        .filter(|header| header.is_loaded && header.is_code);
    let contents = code.filter_map(|header| format.contents(header.index).ok());
    contents.filter(|bytes| !bytes.is_empty()).collect()
}

/// The paths at which gdb looks for the file that a debug link names.
fn places(stripped: &DebugFile, name: &Path, debug_directories: &[PathBuf]) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for directory in search::directories_of(stripped.path.as_deref()) {
        let beside = directory.join(name);
        places.extend([beside.clone(), directory.join(".debug").join(name)]);
        if let Ok(absolute) = std::path::absolute(beside) {
            let roots = debug_directories.iter();
            places.extend(roots.map(|root| search::below(root, &absolute)));
        }
    }
    places
}
