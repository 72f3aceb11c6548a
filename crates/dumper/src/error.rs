//! Why a dump fails.

/// Why a file cannot be dumped.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be read, is not ELF, or has no DWARF.
    #[error(transparent)]
    File(#[from] opdwarf_reader::Error),
    /// No function of the given name has code. The text says what to try instead.
    #[error("{0}")]
    NoFunction(String),
    /// The model would be larger than the producer accepts.
    #[error("its model would be larger than the limit of {} MiB; keep one function", opdwarf_yaml::MAX_BYTES >> 20)]
    TooLarge,
}

/// Refuses a model of this many bytes if the producer would.
pub fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes > opdwarf_yaml::MAX_BYTES {
        return Err(Error::TooLarge);
    }
    Ok(())
}
