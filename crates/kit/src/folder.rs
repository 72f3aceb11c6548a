//! Writes the kit's folder, and replaces no file that is someone else's.
//!
//! A manifest in the folder has the checksum of each file as the kit wrote it. So a later release can
//! replace its own files, and still keep a model that the user has edited.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::case::Case;
use crate::contents;
use crate::error::Error;

const MANIFEST: &str = ".dwgen-kit";
const MANIFEST_HEADING: &str = "# The CRC-32 of each file that `dwgen kit` wrote here.\n";

/// No file of the kit is nearly this large, so a larger one is not read.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Writes the cases' files, their models, a README and `expected.json`, and makes the directory if it
/// is missing. If a file is in the way that is not as the kit left it, nothing is written.
pub fn write_folder(directory: &Path, cases: &[Case]) -> Result<(), Error> {
    let files = contents::files(cases)?;
    fs::create_dir_all(directory).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            cannot_write(directory, io::ErrorKind::NotADirectory.into())
        }
        _ => cannot_write(directory, cause),
    })?;
    let manifest_path = directory.join(MANIFEST);
    let old_manifest = existing(&manifest_path)?;
    let mut checksums = match &old_manifest {
        Some(bytes) => parse_manifest(bytes).ok_or(Error::NotOurs(manifest_path.clone()))?,
        None => BTreeMap::new(),
    };
    let mut changes = Vec::new();
    for (name, bytes) in &files {
        let path = directory.join(name);
        let recorded = checksums.insert(name.clone(), crc32fast::hash(bytes));
        match existing(&path)? {
            Some(old) if old == *bytes => {}
            Some(old) if recorded != Some(crc32fast::hash(&old)) => {
                return Err(Error::NotOurs(path));
            }
            old => changes.push((path, &bytes[..], old.is_some())),
        }
    }
    let mut manifest = MANIFEST_HEADING.to_owned();
    for (name, checksum) in checksums {
        manifest += &format!("{checksum:08x} {name}\n");
    }
    if old_manifest.as_deref() != Some(manifest.as_bytes()) {
        changes.push((manifest_path, manifest.as_bytes(), old_manifest.is_some()));
    }
    changes.into_iter().try_for_each(|(path, bytes, exists)| {
        replace(&path, bytes, exists).map_err(|cause| cannot_write(&path, cause))
    })
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    let path = path.to_owned();
    Error::Write { path, cause }
}

fn parse_manifest(bytes: &[u8]) -> Option<BTreeMap<String, u32>> {
    let mut lines = str::from_utf8(bytes).ok()?.lines();
    if lines.next()? != MANIFEST_HEADING.trim_end() {
        return None;
    }
    let entry = |line: &str| {
        let (checksum, name) = line.split_once(' ')?;
        Some((name.to_owned(), u32::from_str_radix(checksum, 16).ok()?))
    };
    lines.map(entry).collect()
}

/// The contents of the file at this path, if there is one. The kit makes only regular files, so a
/// symbolic link or a pipe is someone else's.
fn existing(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found.map_err(|cause| cannot_write(path, cause))?,
    };
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(Error::NotOurs(path.to_owned()));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| cannot_write(path, cause))?;
    Ok(Some(bytes))
}

/// Makes a new file, so that another hard link to the old one keeps its contents.
fn replace(path: &Path, bytes: &[u8], exists: bool) -> io::Result<()> {
    if exists {
        fs::remove_file(path)?;
    }
    let written = File::create_new(path)?.write_all(bytes);
    // The next run would take part of a file for someone else's.
    written.inspect_err(|_| _ = fs::remove_file(path))
}
