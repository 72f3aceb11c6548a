//! Apple's name tables, which `.debug_names` grew out of (LLVM's "Source Level Debugging", under
//! "Name Accelerator Tables").
//!
//! A table has a header, buckets, hashes, and for each hash the offset of a chain of names. Each
//! name has entries, whose fields the header describes as atoms.

use gimli::DwForm;
use gimli::constants::*;

use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// The sections that hold such a table, by the names that they have in ELF.
pub const SECTIONS: [&str; 4] = [
    ".apple_names",
    ".apple_types",
    ".apple_namespaces",
    ".apple_objc",
];
/// The value of a bucket that has no hash.
pub const EMPTY_BUCKET: u32 = u32::MAX;

const MAGIC: u32 = u32::from_be_bytes(*b"HASH");
const ATOM_DIE_OFFSET: u16 = 1;
const ATOM_DIE_TAG: u16 = 3;
/// Producers write at most 4 atoms. The limit keeps an entry's cost in proportion to its size.
const MAX_ATOMS: u32 = 64;

/// Why a table's header does not decode. It displays as a clause about the table.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum HeaderError {
    /// The header or one of its arrays cannot be read.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The table does not start with `HASH`.
    #[error("its magic number is {0:#x}, not that of `HASH`")]
    Magic(u32),
    /// Only function 0, Bernstein's, is defined.
    #[error("its hash function {0} is unknown")]
    HashFunction(u16),
    /// The count of atoms is out of all proportion.
    #[error("it has {0} atoms")]
    AtomCount(u32),
    /// No atom is `DW_ATOM_die_offset`.
    #[error("none of its atoms is a DIE's offset")]
    NoDieOffset,
}

/// A table's header and arrays. Each number of an array comes with its offset in the section.
pub struct AppleTable<'a> {
    section: Slice<'a>,
    die_offset_base: u32,
    atoms: Vec<(u16, DwForm)>,
    /// For each bucket, the index of its first hash, or [`EMPTY_BUCKET`].
    pub buckets: Vec<(usize, u32)>,
    /// The hashes, those of one bucket together.
    pub hashes: Vec<(usize, u32)>,
    /// For each hash, the offset in the section of its chain of names.
    pub chains: Vec<(usize, u32)>,
    /// The offset past the arrays, where the chains start.
    pub data_start: usize,
}

/// One name of a chain.
pub struct AppleName {
    /// Its offset in the section.
    pub offset: usize,
    /// The offset of its text in `.debug_str`.
    pub string: u32,
    /// The DIEs that have the name.
    pub entries: Vec<AppleEntry>,
}

/// One DIE of a name.
pub struct AppleEntry {
    /// The entry's offset in the section.
    pub offset: usize,
    /// The DIE's offset in `.debug_info`.
    pub die: u64,
    /// The DIE's tag, if the table states tags.
    pub tag: Option<u64>,
}

impl<'a> AppleTable<'a> {
    /// Reads the table at the start of a section.
    pub fn parse(section: Slice<'a>) -> Result<Self, HeaderError> {
        let mut cursor = Cursor::at(section, 0);
        match (cursor.read_u32()?, cursor.read_u16()?, cursor.read_u16()?) {
            (MAGIC, 1, 0) => {}
            (MAGIC, 1, function) => return Err(HeaderError::HashFunction(function)),
            (MAGIC, version, _) => return Err(DecodeError::UnknownVersion(version).into()),
            (magic, ..) => return Err(HeaderError::Magic(magic)),
        }
        let (bucket_count, hash_count) = (cursor.read_u32()?, cursor.read_u32()?);
        let header_size = cursor.read_u32()?;
        let mut header = cursor.split(header_size.into())?;
        let (die_offset_base, atom_count) = (header.read_u32()?, header.read_u32()?);
        if atom_count > MAX_ATOMS {
            return Err(HeaderError::AtomCount(atom_count));
        }
        let mut atoms = Vec::new();
        for _ in 0..atom_count {
            let (kind, form) = (header.read_u16()?, DwForm(header.read_u16()?));
            // Eight zeros hold a value of any known form, so only an unknown form fails.
            read_atom(
                &mut Cursor::at(Slice::new(&[0; 8], cursor.endian()), 0),
                form,
            )?;
            atoms.push((kind, form));
        }
        if atoms.iter().all(|&(kind, _)| kind != ATOM_DIE_OFFSET) {
            return Err(HeaderError::NoDieOffset);
        }
        let mut array = |count: u32| -> Result<Vec<_>, DecodeError> {
            (0..count)
                .map(|_| Ok((cursor.offset(), cursor.read_u32()?)))
                .collect()
        };
        Ok(Self {
            section,
            die_offset_base,
            atoms,
            buckets: array(bucket_count)?,
            hashes: array(hash_count)?,
            chains: array(hash_count)?,
            data_start: cursor.offset(),
        })
    }

    /// The names of the chain at an offset of the section, and the offset past the chain.
    pub fn chain(&self, offset: usize) -> Result<(Vec<AppleName>, usize), DecodeError> {
        let (mut cursor, mut names) = (Cursor::at(self.section, offset), Vec::new());
        loop {
            let (offset, string) = (cursor.offset(), cursor.read_u32()?);
            if string == 0 {
                return Ok((names, cursor.offset()));
            }
            let entries = (0..cursor.read_u32()?).map(|_| self.entry(&mut cursor));
            let entries = entries.collect::<Result<_, _>>()?;
            names.push(AppleName {
                offset,
                string,
                entries,
            });
        }
    }

    fn entry(&self, cursor: &mut Cursor<'_>) -> Result<AppleEntry, DecodeError> {
        let mut entry = AppleEntry {
            offset: cursor.offset(),
            die: 0,
            tag: None,
        };
        for &(kind, form) in &self.atoms {
            let value = read_atom(cursor, form)?;
            let is_reference = (DW_FORM_ref1.0..=DW_FORM_ref_udata.0).contains(&form.0);
            match kind {
                ATOM_DIE_OFFSET if is_reference => {
                    entry.die = value.wrapping_add(self.die_offset_base.into())
                }
                ATOM_DIE_OFFSET => entry.die = value,
                ATOM_DIE_TAG => entry.tag = Some(value),
                _ => {}
            }
        }
        Ok(entry)
    }
}

fn read_atom(cursor: &mut Cursor<'_>, form: DwForm) -> Result<u64, DecodeError> {
    match form {
        DW_FORM_data1 | DW_FORM_ref1 | DW_FORM_flag => cursor.read_unsigned(1),
        DW_FORM_data2 | DW_FORM_ref2 => cursor.read_unsigned(2),
        DW_FORM_data4 | DW_FORM_ref4 => cursor.read_unsigned(4),
        DW_FORM_data8 | DW_FORM_ref8 => cursor.read_unsigned(8),
        DW_FORM_udata | DW_FORM_ref_udata => cursor.read_uleb128(),
        _ => Err(DecodeError::UnknownForm(form)),
    }
}

/// Bernstein's hash of a name. Unlike that of `.debug_names`, it folds no case.
pub fn hash(name: &[u8]) -> u32 {
    (name.iter()).fold(5381, |hash: u32, &byte| {
        hash.wrapping_mul(33).wrapping_add(byte.into())
    })
}
