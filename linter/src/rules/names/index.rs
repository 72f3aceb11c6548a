//! One name index of `.debug_names`: its header, and where its parts lie (DWARF 5 §6.1.1.4).

use gimli::{Format, Reader};
use opdwarf_dwarf::Slice;

use crate::contributions::Contribution;

/// Numbers of one size.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    start: usize,
    bytes: Slice<'a>,
    size: usize,
}

/// One of them, with its offset in the section.
#[derive(Clone, Copy)]
pub struct Item {
    pub offset: usize,
    pub value: u64,
}

impl<'a> Array<'a> {
    pub fn count(&self) -> usize {
        self.bytes.len() / self.size
    }

    pub fn get(&self, index: usize) -> Option<Item> {
        let skipped = (index < self.count()).then(|| index * self.size)?;
        let value = self.bytes.range_from(skipped..).read_uint(self.size).ok()?;
        let offset = self.start + skipped;
        Some(Item { offset, value })
    }

    pub fn iter(self) -> impl Iterator<Item = Item> + use<'a> {
        (0..).map_while(move |index| self.get(index))
    }
}

pub struct Index<'a> {
    pub section: Slice<'a>,
    pub start: usize,
    pub format: Format,
    augmentation: &'a [u8],
    pub compile_units: Array<'a>,
    pub local_type_units: Array<'a>,
    pub foreign_type_units: Array<'a>,
    pub buckets: Array<'a>,
    pub hashes: Array<'a>,
    pub string_offsets: Array<'a>,
    pub entry_offsets: Array<'a>,
    pub abbreviations: Slice<'a>,
    pub pool: Slice<'a>,
}

impl<'a> Index<'a> {
    pub fn read(section: Slice<'a>, contribution: Contribution<'a>) -> Result<Self, String> {
        let Contribution {
            start,
            format,
            mut body,
        } = contribution;
        let cut_short = |_| "it ends inside its header".to_owned();
        let version = body.read_u16().map_err(cut_short)?;
        if version != 5 {
            return Err(format!("its version is {version}, not 5"));
        }
        let padding = body.read_u16().map_err(cut_short)?;
        if padding != 0 {
            return Err(format!(
                "the padding after its version is {padding:#x}, not 0"
            ));
        }
        let mut counts = [0; 7];
        for count in &mut counts {
            *count = u64::from(body.read_u32().map_err(cut_short)?);
        }
        let [
            compile,
            local,
            foreign,
            buckets,
            names,
            abbreviations,
            augmentation,
        ] = counts;
        let mut array = |what: &str, count: u64, size: u8| {
            let (start, wanted, left) = (
                body.offset_from(section),
                count * u64::from(size),
                body.len(),
            );
            let bytes = body.split(usize::try_from(wanted).unwrap_or(usize::MAX));
            let bytes = bytes.map_err(|_| {
                format!(
                    "its header gives its {what} {wanted:#x} bytes, but only {left:#x} are left"
                )
            })?;
            let size = size.into();
            Ok::<_, String>(Array { start, bytes, size })
        };
        let word = format.word_size();
        Ok(Self {
            section,
            start,
            format,
            // LLVM's reader rounds the size up where the producer has not.
            augmentation: array("augmentation string", augmentation.next_multiple_of(4), 1)?
                .bytes
                .slice(),
            compile_units: array("list of compilation units", compile, word)?,
            local_type_units: array("list of local type units", local, word)?,
            foreign_type_units: array("list of foreign type units", foreign, 8)?,
            buckets: array("buckets", buckets, 4)?,
            hashes: array("hashes", if buckets == 0 { 0 } else { names }, 4)?,
            string_offsets: array("string offsets", names, word)?,
            entry_offsets: array("entry offsets", names, word)?,
            abbreviations: array("abbreviations table", abbreviations, 1)?.bytes,
            pool: body,
        })
    }

    /// Whether its names are those of §6.1.1.1. An augmentation string can announce other rules,
    /// as gdb's does: it respells C++ and Ada names, and leaves out what is local.
    pub fn has_standard_names(&self) -> bool {
        self.augmentation.is_empty() || self.augmentation.starts_with(b"LLVM")
    }
}
