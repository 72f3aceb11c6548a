//! The files that a path stands for: itself, an archive's members, or those under a directory.

use std::collections::HashSet;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive;
use super::bytes::Bytes;
use super::compressed::Compression;
use super::error::{Error, ErrorKind};
use super::macho::{bundle, universal};
use super::magic;
use super::options::OpenOptions;
use super::tree_links::{SymbolicLink, has_extension, is_named_like_a_binary};

/// One file or member of an archive, which is not read until it is opened.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    is_named: bool,
    size: u64,
    /// The file that holds its bytes.
    pub(super) path: PathBuf,
    /// Where a member lies in that file, or why nothing can be opened.
    range: Result<Option<Range<usize>>, Error>,
}

impl Input {
    /// A file, the member that `lib.a(x.o)` names, each member of an archive, each slice of a universal file, or each binary,
    /// member and compressed module under a directory, sorted by path.
    ///
    /// What cannot be read is listed too, and [`open`](Self::open) gives the cause. Under a
    /// directory no file is listed twice, and a symbolic link that leads out of it is listed with
    /// [`ErrorKind::UnfollowedLink`].
    pub fn find(path: impl AsRef<Path>) -> Vec<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            return Self::under(path);
        }
        let named = |input| {
            vec![Self {
                is_named: true,
                ..input
            }]
        };
        if !start_of(path).is_ok_and(|start| has_members(&start)) {
            return named(Self::one(path).unwrap_or_else(|error| Self::failed(path, error)));
        }
        let mut members = Self::members(path);
        // Each slice is the file that was named, so one without DWARF is not just skipped.
        if start_of(path).is_ok_and(|start| magic::is_universal(&start)) {
            for slice in members
                .iter_mut()
                .filter(|slice| !slice.name[path.display().to_string().len()..].contains(':'))
            {
                slice.is_named = true;
            }
        }
        if members.is_empty() {
            let error = Error::new(ErrorKind::NoDwarf, "no DWARF: the archive is empty");
            return named(Self::failed(path, error));
        }
        members
    }

    /// The file's path, or `lib.a(x.o)` for a member. A second member of that name is `lib.a(x.o#2)`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the path named this very file, and not a directory or an archive that holds it.
    pub fn is_named(&self) -> bool {
        self.is_named
    }

    /// The file's size in bytes before any decompression, or 0 if it cannot be read.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The real path of what a link leads to, if it was not followed.
    pub(crate) fn unfollowed_target(&self) -> Option<PathBuf> {
        match &self.range {
            Err(error) if error.kind() == ErrorKind::UnfollowedLink => {
                self.path.canonicalize().ok()
            }
            _ => None,
        }
    }

    /// The real path of the file that holds its bytes, unless it cannot be read.
    pub(crate) fn real_path(&self) -> Option<PathBuf> {
        self.range.as_ref().ok()?;
        self.path.canonicalize().ok()
    }

    /// The real path of the universal file that this is a slice of, or of the input's own file.
    pub(crate) fn whole_file(&self) -> Option<PathBuf> {
        let is_slice = || start_of(&self.path).is_ok_and(|start| magic::is_universal(&start));
        self.real_path()
            .filter(|_| self.own_path().is_some() || is_slice())
    }

    /// The input's own path. None for a member that lies inside its archive.
    pub(crate) fn own_path(&self) -> Option<&Path> {
        matches!(self.range, Ok(None)).then_some(&self.path)
    }

    pub(crate) fn bytes(&self, options: &OpenOptions) -> Result<Bytes, Error> {
        let stored = self.stored_bytes(options)?;
        match self.own_path() {
            Some(_) => stored.unpacked(),
            None => Ok(stored),
        }
    }

    /// The input's bytes before any decompression.
    pub(crate) fn stored_bytes(&self, options: &OpenOptions) -> Result<Bytes, Error> {
        let range = self.range.clone()?;
        let whole = Bytes::open(&self.path, options)?;
        if let Some(range) = range {
            let member = whole.part(range);
            let member = member.ok_or_else(|| archive::damaged("the member runs past its end"))?;
            if archive::is_archive(member.as_ref()) {
                return Err(Error::io("it is an archive inside an archive; extract it"));
            }
            if options.reads_into_memory {
                // The copy of the whole archive is freed.
                return Ok(Bytes::from(member.as_ref().to_vec()));
            }
            return Ok(member);
        }
        if archive::is_archive(whole.as_ref()) {
            let first = archive::members(whole.as_ref()).into_iter().next();
            let example = first
                .transpose()?
                .map_or("x.o".to_owned(), |member| member.label);
            let path = self.path.display();
            let message =
                format!("not an ELF file but an archive; name a member, as in `{path}({example})`");
            return Err(Error::new(ErrorKind::NotElf, message));
        }
        Ok(whole)
    }

    /// The file of this name or, if there is none, the member that `lib.a(x.o)` names.
    pub(crate) fn one(path: &Path) -> Result<Self, Error> {
        match &bundle::files_in(path)[..] {
            [] => {}
            [file] => return Ok(Self::file(file)),
            [first, ..] => {
                let first = first.display();
                return Err(Error::io(format_args!(
                    "the bundle has several files; name one, such as {first}"
                )));
            }
        }
        if path.exists() {
            return Ok(Self::file(path));
        }
        let text = path.to_str().and_then(|text| text.strip_suffix(')'));
        let text = text.unwrap_or_default();
        let mut splits = (text.match_indices('(')).map(|(at, _)| Path::new(&text[..at]));
        let is_archive = |path: &&Path| start_of(path).is_ok_and(|start| has_members(&start));
        let Some(archive) = splits.find(is_archive) else {
            return Ok(Self::file(path));
        };
        // Damage, which has no member's name, comes last.
        let is_named_member =
            |member: &Self| path == Path::new(&member.name) || member.range.is_err();
        let member = Self::members(archive).into_iter().find(is_named_member);
        member.ok_or_else(|| Error::io("the archive has no such member"))
    }

    fn file(path: &Path) -> Self {
        Self {
            name: path.display().to_string(),
            is_named: false,
            size: path.metadata().map_or(0, |metadata| metadata.len()),
            path: path.to_owned(),
            range: Ok(None),
        }
    }

    fn failed(path: &Path, error: Error) -> Self {
        Self {
            size: 0,
            range: Err(error),
            ..Self::file(path)
        }
    }

    fn members(path: &Path) -> Vec<Self> {
        let input = |member: archive::Member| {
            let name = format!("{}({})", path.display(), member.label);
            match member.range {
                Some(range) => Self {
                    name,
                    is_named: false,
                    size: range.len() as u64,
                    path: path.to_owned(),
                    range: Ok(Some(range)),
                },
                None => Self {
                    name,
                    ..Self::file(&path.parent().unwrap_or(path).join(member.name))
                },
            }
        };
        let members =
            Bytes::map(path).map_or_else(|error| vec![Err(error)], |bytes| parts(bytes.as_ref()));
        (members.into_iter())
            .map(|member| member.map_or_else(|error| Self::failed(path, error), input))
            .collect()
    }

    fn under(directory: &Path) -> Vec<Self> {
        // Each with whether it is only another name for a file: a link, or a thin archive's member.
        let mut found: Vec<(Self, bool)> = Vec::new();
        let root = directory.canonicalize().unwrap_or_default();
        for entry in WalkDir::new(directory).min_depth(1).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.path_is_symlink() => {
                    let inputs = Self::behind_link(entry.path(), &root);
                    found.extend(inputs.into_iter().map(|input| (input, true)));
                }
                Ok(entry) => found.extend(Self::in_file(entry.path()).into_iter().map(|input| {
                    let is_alias = input.path != entry.path();
                    (input, is_alias)
                })),
                Err(error) => {
                    let path = error.path().unwrap_or(directory);
                    let cause = error
                        .io_error()
                        .map_or_else(|| Error::io(&error), Error::io);
                    found.push((Self::failed(path, cause), false));
                }
            }
        }
        let identity = |input: &Self| {
            let path = input.path.canonicalize();
            let path = path.unwrap_or_else(|_| input.path.clone());
            (path, input.range.clone().ok())
        };
        let own_names = found.iter().filter(|(_, is_alias)| !is_alias);
        let mut seen: HashSet<_> = own_names.map(|(input, _)| identity(input)).collect();
        found.retain(|(input, is_alias)| !is_alias || seen.insert(identity(input)));
        found.into_iter().map(|(input, _)| input).collect()
    }

    /// The inputs that a symbolic link leads to, in the directory whose real path is `root`.
    fn behind_link(link: &Path, root: &Path) -> Vec<Self> {
        let why = match SymbolicLink::classify(link, root) {
            SymbolicLink::Inside => return Self::in_file(link),
            SymbolicLink::Outside(target) if target.is_dir() || !Self::in_file(link).is_empty() => {
                format!(
                    "it is a link out of the directory, to {}, and is not followed; name it to have it read",
                    target.display()
                )
            }
            SymbolicLink::Dangling(target) => {
                format!("it is a link to {}, which is missing", target.display())
            }
            SymbolicLink::Outside(_) | SymbolicLink::Irrelevant => return Vec::new(),
        };
        vec![Self::failed(
            link,
            Error::new(ErrorKind::UnfollowedLink, why),
        )]
    }

    /// The inputs in one file of a directory: the file itself, its members, or none.
    fn in_file(path: &Path) -> Vec<Self> {
        let is_kernel = || path.file_stem() == Some("vmlinux".as_ref());
        match start_of(path) {
            Ok(start) if has_members(&start) => Self::members(path),
            // A full disk or a failed build step leaves such a file.
            Ok(start)
                if start.is_empty()
                    && path.is_file()
                    && has_extension(path, &["debug", "dwo", "dwp", "ko"]) =>
            {
                let error = Error::new(ErrorKind::Damaged, "the file is empty");
                vec![Self::failed(path, error)]
            }
            Ok(start) => {
                let is_wanted = magic::container_of(&start).is_some()
                    || (Compression::of(&start).is_some()
                        && (is_named_like_a_binary(path) || is_kernel()));
                Vec::from_iter(is_wanted.then(|| Self::file(path)))
            }
            Err(error) => vec![Self::failed(path, Error::io(error))],
        }
    }
}

/// Whether a file that starts with these bytes is an archive or a universal file.
fn has_members(start: &[u8]) -> bool {
    archive::is_archive(start) || magic::is_universal(start)
}

/// An archive's members, or a universal file's slices. Where a slice is an archive, its members
/// stand for it, with labels such as `arm64:x.o`.
fn parts(data: &[u8]) -> Vec<Result<archive::Member, Error>> {
    if !magic::is_universal(data) {
        return archive::members(data);
    }
    let slices = match universal::slices(data) {
        Ok(slices) => slices,
        Err(error) => return vec![Err(error)],
    };
    let mut parts = Vec::new();
    for universal::Slice {
        architecture,
        range,
    } in slices
    {
        let bytes = &data[range.clone()];
        if !archive::is_archive(bytes) {
            let (name, label) = (architecture.clone(), architecture);
            parts.push(Ok(archive::Member {
                name,
                label,
                range: Some(range),
            }));
            continue;
        }
        let in_file = |member: archive::Member| archive::Member {
            label: format!("{architecture}:{}", member.label),
            range: member.range.map(|part| {
                range.start.saturating_add(part.start)..range.start.saturating_add(part.end)
            }),
            ..member
        };
        parts.extend(
            archive::members(bytes)
                .into_iter()
                .map(|member| member.map(in_file)),
        );
    }
    parts
}

/// Enough bytes to tell a file's kind. Empty for a pipe or a device, which is not opened.
fn start_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        std::fs::File::open(path)?
            .take(magic::START_SIZE)
            .read_to_end(&mut start)?;
    }
    Ok(start)
}

/// Whether the path names a file of a known container format, an archive or a compressed file, by its first bytes.
pub fn may_hold_dwarf(path: &Path) -> bool {
    start_of(path).is_ok_and(|start| {
        magic::container_of(&start).is_some()
            || has_members(&start)
            || Compression::of(&start).is_some()
    })
}

/// The bytes of the file that `DebugFile::open` would start from.
pub fn map(path: &Path) -> Result<impl AsRef<[u8]> + use<>, Error> {
    Input::one(path)?.bytes(&OpenOptions::default())
}
