//! Takes C's pointers, hands results over, and stops panics.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use crate::error::{Code, Error, Failure};
use crate::owned::Owned;

/// Runs `work`, and stores its result or null in `result`, the argument called `name`. Returns null or
/// the error.
///
/// # Safety
///
/// `result` is null or can be written.
pub unsafe fn answer<T>(
    result: *mut *mut T,
    name: &str,
    work: impl FnOnce() -> Result<T, Failure>,
) -> *mut Owned<Error> {
    if result.is_null() {
        return Failure::null(name).into_raw();
    }
    // A file keeps only what it has parsed to the end, so a panic leaves nothing half made in it.
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(panic.downcast_ref::<&str>().copied());
        let message = format!("a bug in opdwarf: {}", cause.unwrap_or("it panicked"));
        Err(Failure::new(Code::Internal, message))
    });
    let (value, error) = match outcome {
        Ok(value) => (Box::into_raw(Box::new(value)), ptr::null_mut()),
        Err(failure) => (ptr::null_mut(), failure.into_raw()),
    };
    // SAFETY: it is not null, so the caller lets it be written.
    unsafe { result.write(value) };
    error
}

/// Frees a result or an error.
///
/// # Safety
///
/// `value` is null, or came from [`answer`] and is never used again.
pub unsafe fn free<T>(value: *mut T) {
    if value.is_null() {
        return;
    }
    // SAFETY: `answer` made it with `Box::into_raw`, and the caller gives it up.
    let value = unsafe { Box::from_raw(value) };
    _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
}

/// The value behind the argument called `name`.
///
/// # Safety
///
/// `pointer` is null, or its value lives for `'a`.
pub unsafe fn reference<'a, T: Sync>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller keeps the value alive, and `Sync` lets other threads use it meanwhile.
    unsafe { pointer.as_ref() }.ok_or_else(|| Failure::null(name))
}

/// The string behind the argument called `name`.
///
/// # Safety
///
/// `pointer` is null, or leads to a string that ends in NUL and stays unchanged for `'a`.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a CStr, Failure> {
    if pointer.is_null() {
        return Err(Failure::null(name));
    }
    // SAFETY: it is not null, so the caller vouches for the string.
    Ok(unsafe { CStr::from_ptr(pointer) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let mut result = ptr::dangling_mut::<u8>();
        // SAFETY: `result` can be written, and the error is read before it is freed.
        unsafe {
            let error = answer(&raw mut result, "result", || panic!("row\0{}", 7));
            let Error { code, message } = (*error).value;
            assert_eq!((code, result), (Code::Internal, ptr::null_mut()));
            assert_eq!(CStr::from_ptr(message), c"a bug in opdwarf: row\u{fffd}7");
            free(error);
        }
    }
}
