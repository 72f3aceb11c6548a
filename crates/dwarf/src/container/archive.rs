//! The members of an `ar` archive.

use std::collections::HashMap;
use std::ops::Range;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveMember};

use super::error::{Error, ErrorKind};

/// One file in an archive.
pub(crate) struct Member {
    /// The name as it is stored. In a thin archive it is a path from the archive's directory.
    pub name: String,
    /// The name, with `#2` after it for the second member of that name.
    pub label: String,
    /// Where the member's bytes lie in the archive. None in a thin archive, which only names its
    /// members.
    pub range: Option<Range<usize>>,
}

/// Whether a file that starts with these bytes is an archive, thin or not.
pub fn is_archive(start: &[u8]) -> bool {
    start.starts_with(&MAGIC) || start.starts_with(&THIN_MAGIC)
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    let message = format!("the archive is damaged or cut short: {cause}");
    Error::new(ErrorKind::Damaged, message)
}

/// The members in the archive's order. Damage ends the list with an error.
pub(crate) fn members(data: &[u8]) -> Vec<Result<Member, Error>> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut describe = |member: ArchiveMember<'_>| {
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        let (start, size) = member.file_range();
        Member {
            label: match *count {
                1 => name.clone(),
                count => format!("{name}#{count}"),
            },
            name,
            range: (!member.is_thin()).then(|| start as usize..start.saturating_add(size) as usize),
        }
    };
    match ArchiveFile::parse(data) {
        Ok(archive) => (archive.members())
            .map(|member| member.map(&mut describe).map_err(damaged))
            .collect(),
        Err(cause) => vec![Err(damaged(cause))],
    }
}
