//! opdwarf's reader as a C library. `include/opdwarf.h` documents each function and struct.
//!
//! Every function here has one safety condition: each pointer is null or is what the header asks for.

mod answers;
mod boundary;
mod error;
mod open;
mod owned;

use std::ffi::c_char;

use opdwarf_reader::{Address, SourceLine, Symbolizer};

use crate::answers::{Bundle, Chain, Line};
use crate::boundary::{answer, free, reference, text};
use crate::error::{Code, Error, Failure};
use crate::open::{File, Options};
use crate::owned::Owned;

#[unsafe(no_mangle)]
extern "C" fn opdwarf_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_open(
    path: *const c_char,
    options: *const Options,
    file: *mut *mut File,
) -> *mut Owned<Error> {
    // SAFETY: the header asks for a string, options with their true size, and a place for the result.
    unsafe { answer(file, "file", || File::open(path, options)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_lookup(
    file: *const File,
    address: u64,
    op_index: u32,
    chain: *mut *mut Owned<Chain>,
) -> *mut Owned<Error> {
    let look_up = || {
        // SAFETY: the header asks for a file that stays open during the call.
        let file = unsafe { reference(file, "file") }?;
        file.loader.with_symbolizer(|symbolizer| {
            chain_at(file, symbolizer, &symbolizer.address(address)?, op_index)
        })
    };
    // SAFETY: the header asks for a place for the result.
    unsafe { answer(chain, "chain", look_up) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_lookup_text(
    file: *const File,
    address: *const c_char,
    op_index: u32,
    chain: *mut *mut Owned<Chain>,
) -> *mut Owned<Error> {
    let look_up = || {
        // SAFETY: the header asks for a file that stays open during the call, and a string.
        let (file, address) = unsafe { (reference(file, "file")?, text(address, "address")?) };
        file.loader.with_symbolizer(|symbolizer| {
            let address = symbolizer.parse_address(&address.to_string_lossy())?;
            chain_at(file, symbolizer, &address, op_index)
        })
    };
    // SAFETY: the header asks for a place for the result.
    unsafe { answer(chain, "chain", look_up) }
}

fn chain_at<'a>(
    file: &File,
    symbolizer: &Symbolizer<'a>,
    address: &Address<'a>,
    op_index: u32,
) -> Result<Owned<Chain>, Failure> {
    let Ok(op_index) = op_index.try_into() else {
        let message = format!("op index {op_index} is out of range: no bundle has over 255 slots");
        return Err(Failure::new(Code::OpIndex, message));
    };
    let chain = file.completed(symbolizer, symbolizer.lookup(address, op_index)?);
    Ok(Owned::new(|arena| Chain::new(&chain, arena)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_lookup_bundle(
    file: *const File,
    address: u64,
    bundle: *mut *mut Owned<Bundle>,
) -> *mut Owned<Error> {
    let look_up = || {
        // SAFETY: the header asks for a file that stays open during the call.
        let file = unsafe { reference(file, "file") }?;
        file.loader.with_symbolizer(|symbolizer| {
            let chains = symbolizer.lookup_bundle(&symbolizer.address(address)?)?;
            let chains = chains
                .into_iter()
                .map(|chain| file.completed(symbolizer, chain));
            Ok(Owned::new(|arena| {
                Bundle::new(&Vec::from_iter(chains), arena)
            }))
        })
    };
    // SAFETY: the header asks for a place for the result.
    unsafe { answer(bundle, "bundle", look_up) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_find_line(
    file: *const File,
    source: *const c_char,
    line: u64,
    column: u64,
    code: *mut *mut Owned<Line>,
) -> *mut Owned<Error> {
    let find = || {
        // SAFETY: the header asks for a file that stays open during the call, and a string.
        let (file, source) = unsafe { (reference(file, "file")?, text(source, "source")?) };
        if line == 0 {
            return Err(Failure::new(
                Code::Argument,
                "`line` is 0, and lines count from 1",
            ));
        }
        let wanted = SourceLine::new(
            source.to_string_lossy(),
            line,
            (column > 0).then_some(column),
        );
        let found = file
            .loader
            .with_symbolizer(|symbolizer| symbolizer.find_line(&wanted))?;
        Ok(Owned::new(|arena| Line::new(&found, arena)))
    };
    // SAFETY: the header asks for a place for the result.
    unsafe { answer(code, "code", find) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_close(file: *mut File) {
    // SAFETY: the header asks for a result of `opdwarf_open` that nothing uses any more.
    unsafe { free(file) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_error_free(error: *mut Owned<Error>) {
    // SAFETY: the header asks for an error that a function returned, and that is not yet freed.
    unsafe { free(error) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_chain_free(chain: *mut Owned<Chain>) {
    // SAFETY: the header asks for the result of a lookup, and not a chain inside another result.
    unsafe { free(chain) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_bundle_free(bundle: *mut Owned<Bundle>) {
    // SAFETY: the header asks for a result of `opdwarf_lookup_bundle` that is not yet freed.
    unsafe { free(bundle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opdwarf_line_free(code: *mut Owned<Line>) {
    // SAFETY: the header asks for a result of `opdwarf_find_line` that is not yet freed.
    unsafe { free(code) }
}
