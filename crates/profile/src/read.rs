//! Runs the steps from lines of samples to a profile.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use opdwarf_reader::{DebugFile, Image};

use crate::loaded::LoadedFile;
use crate::profile::Profile;
use crate::samples::{Columns, SampleReader};
use crate::{placement, resolve};

/// How to interpret the samples, where they do not say enough themselves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The fields of each line. By default a second field is a slot in VLIW code, and otherwise a count.
    pub columns: Option<Columns>,
    /// The number to subtract from each address. By default it comes from perf's mmap events, or is 0.
    pub load_bias: Option<u64>,
    /// perf's name or path for the file, if that differs from the file's own.
    pub dso: Option<PathBuf>,
    /// The event to count, if perf recorded several.
    pub event: Option<String>,
}

/// Why the samples cannot be counted: they are unreadable or malformed, or are of another build.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Counts the samples in a file that was opened from `path`. `input` is what `perf script` prints, QEMU's
/// trace, or lines of `PC [SLOT] [COUNT]`. `on_warning` is called with each reason why some chains are uncertain.
pub fn read(
    file: &DebugFile,
    path: &Path,
    input: impl BufRead,
    options: &Options,
    mut on_warning: impl FnMut(&str),
) -> Result<Profile, Error> {
    let image = Image::new(file);
    let mut loaded = LoadedFile::new(&image, path, options.dso.as_deref(), options.load_bias);
    let reader = SampleReader::new(
        &image,
        &mut loaded,
        options.columns,
        options.event.as_deref(),
    );
    let samples = reader.read(input).map_err(Error)?;
    let placement = placement::place(&image, &loaded, &samples.locations).map_err(Error)?;
    resolve::profile(&image, &samples, &placement, &mut on_warning).map_err(Error)
}
