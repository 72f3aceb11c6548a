//! Writes a command's output file whole or not at all, and never over a file that the run reads.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::terminal::ignore_closed_pipe;

/// Linux's limit on the symbolic links in a path. A longer chain is a loop.
const MAX_LINKS: usize = 40;

/// Refuses an output that is the same file as the input, under any name. `what` names the input in
/// the message.
pub fn check(output: &Path, input: &Path, what: &str) -> Result<(), String> {
    let input = if is_dash(input) {
        Handle::stdin().ok()
    } else {
        regular_file(input)
    };
    // The shell may have opened the input as standard output, as in `dwgen dump a.o >> a.o`.
    let written = if is_dash(output) {
        Handle::stdout().ok().filter(is_regular)
    } else {
        regular_file(output)
    };
    if input.is_some() && input == written {
        let output = output.display();
        return Err(format!("the output {output} is the {what} itself"));
    }
    Ok(())
}

/// Writes text that was made from binaries. It never replaces such a file or an archive, since that
/// may be the input's debug, split or supplementary file, or hold the input as a member.
pub fn write_text(path: &Path, text: &[u8]) -> Result<(), String> {
    if !is_dash(path) && opdwarf_dwarf::container::may_hold_dwarf(path) {
        return Err(format!(
            "the output {} is an object or program, an archive or a compressed file, and text does not \
            replace one; choose another name, or remove it first",
            path.display()
        ));
    }
    write(path, text, false)
}

/// Writes a file, or standard output for `-`. `is_executable` sets the mode of a new file, and an
/// existing file keeps its own mode.
pub fn write(path: &Path, bytes: &[u8], is_executable: bool) -> Result<(), String> {
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::Stream(mut stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        Destination::File(target) => replace(&target, bytes, is_executable),
    });
    ignore_closed_pipe(written).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// Whether writing to this path adds to a stream, and so replaces nothing.
pub fn is_stream(path: &Path) -> bool {
    is_dash(path)
        || path.metadata().is_ok_and(|metadata| !metadata.is_file())
        || link_chain(path).any(|link| is_descriptor(&link))
}

enum Destination {
    /// Standard output, another open descriptor, a device or a pipe. It is written in place.
    Stream(Box<dyn Write>),
    /// A regular file that may not exist yet. The path is no symbolic link.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if !is_stream(path) {
            let target = link_chain(path).last().unwrap_or_default();
            if target.is_symlink() {
                return Err(io::Error::other("its symbolic links form a loop"));
            }
            return Ok(Self::File(target));
        }
        // Opening /dev/stdout again would give a second file position, and the shell's later
        // writes would land on top of ours.
        let file = regular_file(path);
        let is_open_as = |stream: io::Result<Handle>| file.is_some() && file == stream.ok();
        if is_dash(path) || is_open_as(Handle::stdout()) {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        if is_open_as(Handle::stderr()) {
            return Ok(Self::Stream(Box::new(io::stderr())));
        }
        let stream = File::options()
            .write(true)
            .append(path.is_file())
            .open(path)?;
        Ok(Self::Stream(Box::new(stream)))
    }
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

fn is_regular(handle: &Handle) -> bool {
    let metadata = handle.as_file().metadata();
    metadata.is_ok_and(|metadata| metadata.is_file())
}

/// Identifies a regular file. Anything else is not opened, since opening a pipe can block.
fn regular_file(path: &Path) -> Option<Handle> {
    if !path.is_file() {
        return None;
    }
    Handle::from_path(path).ok()
}

/// The path, and then the target of each symbolic link in turn. The last need not exist.
fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(MAX_LINKS + 1)
}

/// Whether the path names an open file descriptor, as `/dev/fd/3` and `/proc/self/fd/1` do.
fn is_descriptor(path: &Path) -> bool {
    let directory = path.parent().and_then(|parent| parent.canonicalize().ok());
    directory.is_some_and(|directory| {
        directory.ends_with("fd")
            && (directory.starts_with("/proc") || directory.starts_with("/dev"))
    })
}

/// Writes a new file beside the target, and then renames it, so that a failure loses nothing.
fn replace(target: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    // Renaming needs no right to the old file, but its owner may have made it read-only on purpose.
    if let Err(error) = File::options().write(true).open(target)
        && error.kind() == io::ErrorKind::PermissionDenied
    {
        return Err(error);
    }
    let (target, old) = (std::path::absolute(target)?, target.metadata().ok());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        let mode = if is_executable { 0o777 } else { 0o666 };
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    }
    // tempfile's errors would name its own file, which the user never asked for.
    let directory = target.parent().unwrap_or(&target).canonicalize()?;
    let mut file = builder
        .tempfile_in(directory)
        .map_err(|error| error.kind())?;
    if let Some(old) = old {
        copy_permissions(&old, file.as_file())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.persist(target)?;
    Ok(())
}

#[cfg(unix)]
fn copy_permissions(old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root can give a file away. The rights of a group that cannot be kept go to no other.
    let has_same_group = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())))
        .is_ok();
    let kept_bits = if has_same_group { 0o777 } else { 0o707 };
    new.set_permissions(PermissionsExt::from_mode(old.mode() & kept_bits))
}

#[cfg(not(unix))]
fn copy_permissions(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}
