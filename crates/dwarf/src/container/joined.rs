//! The contents of the sections of one name, decompressed and joined as a linker would join them.

use std::borrow::Cow;
use std::ops::Range;

/// The contents stay in the file until they have to be decompressed, joined or relocated. In each
/// method, `data` is the bytes of the whole file.
pub(super) enum JoinedSection {
    InFile(Range<usize>),
    Copied(Vec<u8>),
}

impl Default for JoinedSection {
    fn default() -> Self {
        Self::InFile(0..0)
    }
}

impl JoinedSection {
    #[inline]
    pub fn bytes<'d>(&'d self, data: &'d [u8]) -> &'d [u8] {
        match self {
            Self::InFile(range) => &data[range.clone()],
            Self::Copied(copy) => copy,
        }
    }

    pub fn bytes_mut(&mut self, data: &[u8]) -> &mut Vec<u8> {
        match self {
            Self::Copied(copy) => copy,
            Self::InFile(range) => {
                *self = Self::Copied(data[range.clone()].to_vec());
                self.bytes_mut(data)
            }
        }
    }

    pub fn into_bytes(self, data: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::InFile(range) => Cow::Borrowed(&data[range]),
            Self::Copied(copy) => Cow::Owned(copy),
        }
    }
}

/// A section's contents, unless the size that it claims is out of proportion.
pub(super) fn decompress(stored: object::CompressedData<'_>) -> Result<Cow<'_, [u8]>, String> {
    // zstd's decoder fills all the memory that a damaged header claims before it notices.
    const ALWAYS_ALLOWED: u64 = 64 << 20;
    const DEFLATES_BEST_RATIO: u64 = 1032;
    let limit = ALWAYS_ALLOWED.max((stored.data.len() as u64).saturating_mul(DEFLATES_BEST_RATIO));
    let size = stored.uncompressed_size;
    if size > limit {
        return Err(format!(
            "it claims {size} bytes when decompressed, past the limit of {limit}"
        ));
    }
    stored.decompress().map_err(|error| error.to_string())
}
