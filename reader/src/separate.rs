//! Finds a stripped file's debug file, by build id and then by debug link, as gdb does.

use std::path::{Path, PathBuf};

use object::Object;

use crate::error::{Error, ErrorKind};
use crate::file::{self, DebugFile};
use crate::input::Input;
use crate::search;

pub(crate) fn find(
    stripped: &DebugFile,
    debug_directories: &[PathBuf],
) -> Result<Box<DebugFile>, Error> {
    let (elf, ..) = file::parse(stripped.bytes())?;
    let link = elf.gnu_debuglink().ok().flatten();
    let id = stripped.build_id();
    if stripped.path.is_none() || (link.is_none() && id.is_empty()) {
        return Err(file::no_dwarf(&elf));
    }
    let lacks_dwarf = |file: &DebugFile| (!file.has_dwarf()).then(|| "has no DWARF".to_owned());
    let by_id = search::first(search::by_build_id(debug_directories, id), |file| {
        search::other_id("build id", file.build_id(), id).or_else(|| lacks_dwarf(file))
    });
    let Some((name, wanted)) = link else {
        return by_id.map_err(|unread| {
            let message = format!("{}; {unread}", file::no_dwarf(&elf));
            Error::new(ErrorKind::NoDwarf, message)
        });
    };
    let name = String::from_utf8_lossy(name);
    let other_crc = |file: &DebugFile| {
        let found = crc32fast::hash(file.bytes());
        (found != wanted).then(|| format!("has CRC {found:#010x}, not {wanted:#010x}"))
    };
    let found = by_id.or_else(|unread| {
        let places = places(stripped, Path::new(&*name), debug_directories);
        search::first(places, |file| lacks_dwarf(file).or_else(|| other_crc(file)))
            .map_err(|more| unread.and(more))
    });
    found.map_err(|unread| {
        let message = format!(
            "no DWARF: the file has no .debug_info; its debug link names `{name}`, but {unread}"
        );
        Error::new(ErrorKind::NoDwarf, message)
    })
}

impl DebugFile {
    /// Joins a separate debug file to the stripped file that has its code, as a `.ko.debug` to its
    /// `.ko`. They must be of one build. A stripped file that was opened itself needs no such step.
    pub fn with_code(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let code = Self::load(Input::one(path)?.bytes()?, Some(path))?;
        if let Some(how) = other_build(&code, &self) {
            let message = format!("it is not the build that the DWARF describes: it {how}");
            return Err(Error::new(ErrorKind::OtherBuild, message));
        }
        self.stripped = Some(Box::new(code));
        Ok(self)
    }
}

/// By build id, else by the debug link's checksum. The code's sections must agree in any case.
fn other_build(code: &DebugFile, debug: &DebugFile) -> Option<String> {
    let sections = |file: &DebugFile| {
        let placed = |address| (!debug.layout.is_relocatable).then_some(address);
        let all = file.layout.code_sections();
        let mut all: Vec<_> = all
            .map(|it| (it.name.clone(), it.size, placed(it.address)))
            .collect();
        all.sort();
        (file.machine, all)
    };
    let link = file::parse(code.bytes())
        .ok()
        .and_then(|(elf, ..)| Some(elf.gnu_debuglink().ok()??.1));
    let by_name = match (code.build_id(), debug.build_id(), link) {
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
