//! A struct for C, together with the memory that its pointers lead to.

use std::any::Any;
use std::ffi::c_char;
use std::ptr;
use std::rc::Rc;

/// C sees only `value`. It comes first, so a pointer to it is also a pointer to the whole.
#[repr(C)]
pub struct Owned<T> {
    pub value: T,
    arena: Arena,
}

impl<T> Owned<T> {
    pub fn new(build: impl FnOnce(&mut Arena) -> T) -> Self {
        let mut arena = Arena(Vec::new());
        Self {
            value: build(&mut arena),
            arena,
        }
    }
}

/// Keeps values at fixed addresses until it is dropped.
// Moving a `Box` would invalidate the pointers into it, and moving an `Rc` does not.
pub struct Arena(Vec<Rc<dyn Any>>);

/// C's pair of an array and its count. The array is null if it is empty.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<T: Copy> {
    items: *const T,
    count: usize,
}

impl Arena {
    pub fn keep<T: 'static>(&mut self, value: T) -> *const T {
        let value = Rc::new(value);
        self.0.push(value.clone());
        Rc::as_ptr(&value)
    }

    /// An array of what `convert` makes of each item.
    pub fn list<I, T: Copy + 'static>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut convert: impl FnMut(I, &mut Self) -> T,
    ) -> List<T> {
        let converted = Vec::from_iter(items.into_iter().map(|item| convert(item, self)));
        self.array(converted)
    }

    fn array<T: Copy + 'static>(&mut self, values: Vec<T>) -> List<T> {
        let count = values.len();
        if count == 0 {
            return List {
                items: ptr::null(),
                count,
            };
        }
        let values = Rc::new(values);
        self.0.push(values.clone());
        List {
            items: values.as_ptr(),
            count,
        }
    }

    /// A C string, or null for None. A NUL in the text, which would end it early, becomes U+FFFD.
    pub fn text(&mut self, text: Option<&str>) -> *const c_char {
        let Some(text) = text else {
            return ptr::null();
        };
        let terminated = text.replace('\0', "\u{fffd}") + "\0";
        self.array(terminated.into_bytes()).items.cast()
    }
}
