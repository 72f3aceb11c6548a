//! The slices of a universal file, which has a Mach-O file or an archive for each architecture.

use std::ops::Range;

use object::macho::{self, CpuSubtype, CpuType};
use object::read::macho::{FatArch, MachHeader, MachOFatFile};

use crate::container::error::{Error, ErrorKind};

/// One architecture's part of a universal file.
pub(in crate::container) struct Slice {
    /// The architecture as `lipo` names it.
    pub architecture: String,
    /// Where it lies. The range is inside the file.
    pub range: Range<usize>,
}

/// The slices in the file's order. There is at least one.
pub(in crate::container) fn slices(data: &[u8]) -> Result<Vec<Slice>, Error> {
    match object::FileKind::parse(data) {
        Ok(object::FileKind::MachOFat64) => read::<macho::FatArch64>(data),
        _ => read::<macho::FatArch32>(data),
    }
}

fn read<Entry: FatArch>(data: &[u8]) -> Result<Vec<Slice>, Error> {
    let file = MachOFatFile::<Entry>::parse(data).map_err(damaged)?;
    if file.arches().is_empty() {
        return Err(damaged("it has no slice"));
    }
    let slice = |entry: &Entry| {
        let architecture = name(entry.cputype(), entry.cpusubtype());
        let Ok(bytes) = entry.data(data) else {
            return Err(damaged(format!(
                "its {architecture} slice runs past its end"
            )));
        };
        let start = (entry.file_range().0 as usize).min(data.len());
        Ok(Slice {
            architecture,
            range: start..start + bytes.len(),
        })
    };
    file.arches().iter().map(slice).collect()
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    let message = format!("the universal file is damaged or cut short: {cause}");
    Error::new(ErrorKind::Damaged, message)
}

/// The architecture of a Mach-O file that is not universal. None for any other file.
pub(in crate::container) fn architecture_of(data: &[u8]) -> Option<String> {
    fn read<Header: MachHeader>(data: &[u8]) -> Option<String> {
        let header = Header::parse(data, 0).ok()?;
        let endian = header.endian().ok()?;
        Some(name(header.cputype(endian), header.cpusubtype(endian)))
    }
    read::<macho::MachHeader64<object::Endianness>>(data)
        .or_else(|| read::<macho::MachHeader32<object::Endianness>>(data))
}

fn name(cpu: CpuType, subtype: CpuSubtype) -> String {
    // The subtype's top byte holds capabilities.
    let subtype = subtype.0 & 0x00ff_ffff;
    let name = match (cpu, subtype) {
        (macho::CPU_TYPE_ARM64, 2) => "arm64e",
        (macho::CPU_TYPE_ARM64, _) => "arm64",
        (macho::CPU_TYPE_ARM64_32, _) => "arm64_32",
        (macho::CPU_TYPE_ARM, 6) => "armv6",
        (macho::CPU_TYPE_ARM, 9) => "armv7",
        (macho::CPU_TYPE_ARM, 11) => "armv7s",
        (macho::CPU_TYPE_ARM, 12) => "armv7k",
        (macho::CPU_TYPE_X86_64, 8) => "x86_64h",
        (macho::CPU_TYPE_X86_64, _) => "x86_64",
        (macho::CPU_TYPE_X86, _) => "i386",
        (macho::CPU_TYPE_POWERPC, _) => "ppc",
        (macho::CPU_TYPE_POWERPC64, _) => "ppc64",
        _ => return format!("cpu{}.{subtype}", cpu.0),
    };
    name.to_owned()
}
