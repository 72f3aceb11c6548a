//! Writes an `ar` archive again with new contents for its members.

use std::collections::HashMap;
use std::ops::Range;

use object::archive::MAGIC;
use object::read::archive::{ArchiveFile, ArchiveKind};

use crate::error::Cause;

/// The size of a member's header, and the place of the decimal size in it.
const HEADER_SIZE: usize = 60;
const SIZE_FIELD: Range<usize> = 48..58;

pub struct Member {
    pub name: String,
    /// Where its bytes lie in the archive.
    pub contents: Range<usize>,
}

pub fn members(file: &[u8]) -> Result<Vec<Member>, Cause> {
    let damaged = |cause| format!("the archive is damaged or cut short: {cause}");
    let archive = ArchiveFile::parse(file).map_err(damaged)?;
    if archive.is_thin() {
        return Err(
            "a thin archive only names its members; annotate those, and then make it again".into(),
        );
    } else if !matches!(
        archive.kind(),
        ArchiveKind::Gnu | ArchiveKind::Gnu64 | ArchiveKind::Unknown
    ) {
        return Err(
            "the archive is not in GNU's format; make it with `llvm-ar --format=gnu`".into(),
        );
    }
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let (start, size) = (
            member.file_range().0 as usize,
            member.data(file).map_err(damaged)?.len(),
        );
        members.push(Member {
            name: String::from_utf8_lossy(member.name()).into_owned(),
            contents: start..start + size,
        });
    }
    Ok(members)
}

/// The archive with these contents for its members. Their headers and order stay, and so do the symbols
/// that the archive's index lists.
pub fn write(file: &[u8], members: &[Member], contents: &[Vec<u8>]) -> Result<Vec<u8>, Cause> {
    let (mut out, mut copied) = (Vec::new(), 0);
    let mut new_offsets = HashMap::new();
    for (member, bytes) in members.iter().zip(contents) {
        let Range { start, end } = member.contents;
        out.extend(&file[copied..start]);
        let header = out.len() - HEADER_SIZE;
        new_offsets.insert((start - HEADER_SIZE) as u64, header as u64);
        if bytes.len() != end - start {
            let size = format!("{:<1$}", bytes.len(), SIZE_FIELD.len());
            out[header..][SIZE_FIELD].copy_from_slice(size.as_bytes());
        }
        out.extend(bytes);
        // Each member starts at an even offset.
        out.resize(out.len().next_multiple_of(2), b'\n');
        copied = end.next_multiple_of(2).min(file.len());
    }
    out.extend(&file[copied..]);
    update_index(&mut out[MAGIC.len()..], &new_offsets)?;
    Ok(out)
}

/// The index is a first member with a count, and then the offset of each symbol's member. All are big-endian.
fn update_index(members: &mut [u8], new_offsets: &HashMap<u64, u64>) -> Result<(), Cause> {
    let size = match members {
        [b'/', b' ', ..] => 4,
        _ if members.starts_with(b"/SYM64/") => 8,
        _ => return Ok(()),
    };
    let read = |field: &[u8]| {
        field
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    let mut fields = members
        .get_mut(HEADER_SIZE..)
        .unwrap_or_default()
        .chunks_exact_mut(size);
    let count = fields.next().map_or(0, |field| read(field));
    for field in fields.take(count as usize) {
        let offset = new_offsets
            .get(&read(field))
            .ok_or("the archive's index points at no member; run `llvm-ranlib`")?;
        let bytes = offset.to_be_bytes();
        let (high, low) = bytes.split_at(8 - size);
        if read(high) != 0 {
            return Err("the archive would be too large for its index".into());
        }
        field.copy_from_slice(low);
    }
    Ok(())
}
