//! Errors as the values that C receives.

use std::ffi::c_char;

use opdwarf_reader::ErrorKind;

use crate::owned::Owned;

/// The header's `OPDWARF_ERROR_` constants.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Other = 1,
    Argument = 2,
    Io = 3,
    Format = 4,
    NoDwarf = 5,
    Damaged = 6,
    Address = 7,
    OpIndex = 8,
    OtherBuild = 9,
    Internal = 10,
}

/// The header's `opdwarf_error`.
#[repr(C)]
pub struct Error {
    pub code: Code,
    pub message: *const c_char,
}

/// An error on its way to the boundary.
pub struct Failure {
    code: Code,
    message: String,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }

    pub fn null(argument: &str) -> Self {
        Self::new(Code::Argument, format!("`{argument}` is NULL"))
    }

    /// The error for C, which frees it with `opdwarf_error_free`.
    pub fn into_raw(self) -> *mut Owned<Error> {
        Box::into_raw(Box::new(Owned::new(|arena| Error {
            code: self.code,
            message: arena.text(Some(&self.message)),
        })))
    }
}

impl From<opdwarf_reader::Error> for Failure {
    fn from(error: opdwarf_reader::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Io => Code::Io,
            ErrorKind::NotElf => Code::Format,
            ErrorKind::NoDwarf => Code::NoDwarf,
            ErrorKind::Damaged => Code::Damaged,
            ErrorKind::BadAddress => Code::Address,
            ErrorKind::OpIndexOutOfRange => Code::OpIndex,
            ErrorKind::OtherBuild => Code::OtherBuild,
            _ => Code::Other,
        };
        Self::new(code, error.to_string())
    }
}
