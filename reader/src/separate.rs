//! Finds a stripped file's debug file, by build id and then by debug link, as gdb does.

use std::path::{Path, PathBuf};

use object::Object;

use crate::error::{Error, ErrorKind};
use crate::file::{self, DebugFile};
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
