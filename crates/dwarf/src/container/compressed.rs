//! Files that are compressed whole, as kernel modules are.

use std::io::{self, Read};

use super::error::{Error, ErrorKind};
use super::magic;

/// Decompression may make a file this many times larger. Modules with DWARF grow about 5 to 20 times.
const MAX_RATIO: u64 = 200;
/// Any file may grow to this size.
const ALWAYS_ALLOWED: u64 = 64 << 20;
/// No file may grow past this size.
const NEVER_ALLOWED: u64 = 2 << 30;
/// The memory that an xz header may claim for its dictionary. `xz -9` needs 65 MiB.
const XZ_MEMORY_KIB: u32 = 256 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    Gzip,
    Xz,
    Zstd,
}

impl Compression {
    /// The compression that a file's first bytes show, if any.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
        }
    }

    /// Only the first stream is read, as in the kernel, so a signature may follow it.
    fn decoder(self, data: &[u8]) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(data)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(
                data,
                false,
                XZ_MEMORY_KIB,
            )),
            Self::Zstd => {
                Box::new(ruzstd::decoding::StreamingDecoder::new(data).map_err(io::Error::other)?)
            }
        })
    }

    pub fn unpack(self, data: &[u8]) -> Result<Vec<u8>, Error> {
        // The decoders' own words are about their insides.
        let damaged = |cause: io::Error| match (self, cause.kind()) {
            (Self::Xz, io::ErrorKind::OutOfMemory) => Error::io(
                "its xz stream asks for too much memory to decompress; decompress it first",
            ),
            _ => {
                let message = format!("its {} stream is damaged or cut short", self.name());
                Error::new(ErrorKind::Damaged, message)
            }
        };
        let limit = (data.len() as u64).saturating_mul(MAX_RATIO);
        let limit = limit.clamp(ALWAYS_ALLOWED, NEVER_ALLOWED);
        let mut decoder = self.decoder(data).map_err(damaged)?.take(limit + 1);
        let mut bytes = Vec::new();
        let mut start = decoder.by_ref().take(magic::START_SIZE);
        let read = start.read_to_end(&mut bytes).map_err(damaged);
        if magic::container_of(&bytes).is_none() && !magic::is_universal(&bytes) {
            read?;
            let message = "not an ELF file, even when decompressed, nor Mach-O, PE, COFF or Wasm";
            return Err(Error::new(ErrorKind::NotElf, message));
        }
        read?;
        if decoder.read_to_end(&mut bytes).map_err(damaged)? > 0 && decoder.limit() == 0 {
            return Err(Error::io(format_args!(
                "it grows past the limit of {limit} bytes when decompressed; decompress it first"
            )));
        }
        Ok(bytes)
    }
}
