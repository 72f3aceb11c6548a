//! Opens a file with the caller's options.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::{ptr, slice};

use opdwarf_reader::{Chain, DebugFile, Loader, OpenOptions, Symbolizer};

use crate::boundary::text;
use crate::error::{Code, Failure};

const MAPPED: u64 = 1;
const DEBUGINFOD: u64 = 2;
const SYMBOLS: u64 = 4;

/// No header will have larger options, so a larger `size` was never set.
const MAX_OPTIONS_SIZE: usize = 4096;

/// The header's `opdwarf_options`. A new member goes at the end, and must leave no padding there.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Options {
    size: usize,
    debug_directories: *const *const c_char,
    debug_directory_count: usize,
    flags: u64,
}

impl Options {
    const DEFAULT: Self = Self {
        size: size_of::<Self>(),
        debug_directories: ptr::null(),
        debug_directory_count: 0,
        flags: 0,
    };

    /// Copies the caller's options. Those of a later header will do if they set nothing that is new.
    ///
    /// # Safety
    ///
    /// `options` is null, or has as many bytes as its first member says.
    unsafe fn read(options: *const Self) -> Result<Self, Failure> {
        if options.is_null() {
            return Ok(Self::DEFAULT);
        }
        // SAFETY: the struct starts with its size in every header.
        let size = unsafe { options.cast::<usize>().read() };
        if !(size_of::<Self>()..=MAX_OPTIONS_SIZE).contains(&size) {
            let message = format!("`options->size` is {size}; start from OPDWARF_OPTIONS_INIT");
            return Err(Failure::new(Code::Argument, message));
        }
        // SAFETY: the struct has `size` bytes, which is at least those of `Self`.
        let (known, later) = unsafe {
            let later =
                slice::from_raw_parts(options.add(1).cast::<u8>(), size - size_of::<Self>());
            (options.read(), later)
        };
        if known.flags & !(MAPPED | DEBUGINFOD | SYMBOLS) != 0
            || later.iter().any(|&byte| byte != 0)
        {
            let message = "`options` has a flag or a member that this release does not know";
            return Err(Failure::new(Code::Argument, message));
        }
        Ok(known)
    }

    /// # Safety
    ///
    /// `debug_directories` is null, or has `debug_directory_count` entries that are null or strings.
    unsafe fn for_reader(&self) -> Result<OpenOptions, Failure> {
        let mut options = OpenOptions::default();
        if self.debug_directories.is_null() && self.debug_directory_count > 0 {
            return Err(Failure::null("options->debug_directories"));
        }
        for index in 0..self.debug_directory_count {
            let name = format!("options->debug_directories[{index}]");
            // SAFETY: the array is not null, so it has this entry, which is null or a string.
            let directory = unsafe { text(self.debug_directories.add(index).read(), &name) }?;
            options.debug_directories.insert(index, path_of(directory));
        }
        options.reads_into_memory = self.flags & MAPPED == 0;
        if self.flags & DEBUGINFOD != 0 {
            options.fetcher = opdwarf_debuginfod::from_environment();
        }
        Ok(options)
    }
}

/// The header's `opdwarf_file`.
pub struct File {
    pub loader: Loader,
    uses_symbols: bool,
}

impl File {
    /// # Safety
    ///
    /// The arguments are null, or are as the header describes them for `opdwarf_open`.
    pub unsafe fn open(path: *const c_char, options: *const Options) -> Result<Self, Failure> {
        // SAFETY: the caller vouches for the string, and for the options' size.
        let (path, options) = unsafe { (path_of(text(path, "path")?), Options::read(options)?) };
        let uses_symbols = options.flags & SYMBOLS != 0;
        // SAFETY: the caller vouches for the options' directories.
        let options = unsafe { options.for_reader() }?;
        let file = if uses_symbols {
            DebugFile::open_or_symbols(&path, &options)
        } else {
            DebugFile::open_with(&path, &options)
        };
        let loader = Loader::new(file.map_err(|error| error.about(path.display()))?);
        Ok(Self {
            loader,
            uses_symbols,
        })
    }

    /// The chain, with a symbol's name if it has no frames and the caller asked for that.
    pub fn completed<'a>(&self, symbolizer: &Symbolizer<'a>, chain: Chain<'a>) -> Chain<'a> {
        if self.uses_symbols {
            symbolizer.or_symbol(chain)
        } else {
            chain
        }
    }
}

#[cfg(unix)]
fn path_of(text: &CStr) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(text.to_bytes()).into()
}

#[cfg(not(unix))]
fn path_of(text: &CStr) -> PathBuf {
    text.to_string_lossy().into_owned().into()
}
