//! The reader's answers as the structs of `opdwarf.h`. A new member goes at the end, here and there.

use std::ffi::c_char;

use opdwarf_reader::{self as reader, LineCode, LinePlace};

use crate::owned::{Arena, List};

#[repr(C)]
struct Frame {
    function: *const c_char,
    file: *const c_char,
    line: u64,
    column: u64,
}

impl Frame {
    fn kept(frame: &reader::Frame, arena: &mut Arena) -> *const Self {
        let frame = Self {
            function: arena.text(frame.function()),
            file: arena.text(frame.file()),
            line: frame.line(),
            column: frame.column(),
        };
        arena.keep(frame)
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Chain {
    address: u64,
    section: *const c_char,
    op_index: u32,
    view: i64,
    frames: List<*const Frame>,
    doubts: List<*const c_char>,
    alternatives: List<*const Chain>,
}

impl Chain {
    pub fn new(chain: &reader::Chain<'_>, arena: &mut Arena) -> Self {
        let first = Self {
            address: chain.address().value(),
            section: arena.text(chain.address().section()),
            op_index: chain.op_index().into(),
            view: chain.view().map_or(-1, |view| view as i64),
            frames: arena.list(chain.frames(), Frame::kept),
            doubts: arena.list(chain.doubts(), |doubt, arena| {
                arena.text(Some(&doubt.to_string()))
            }),
            alternatives: arena.list([], Self::kept),
        };
        let alternatives = arena.list(chain.alternatives(), |frames, arena| {
            let frames = arena.list(frames, Frame::kept);
            arena.keep(Self { frames, ..first })
        });
        Self {
            alternatives,
            ..first
        }
    }

    fn kept(chain: &reader::Chain<'_>, arena: &mut Arena) -> *const Self {
        let chain = Self::new(chain, arena);
        arena.keep(chain)
    }
}

#[repr(C)]
pub struct Bundle {
    chains: List<*const Chain>,
}

impl Bundle {
    pub fn new(chains: &[reader::Chain<'_>], arena: &mut Arena) -> Self {
        Self {
            chains: arena.list(chains, Chain::kept),
        }
    }
}

#[repr(C)]
struct Place {
    chain: *const Chain,
    size: u64,
    copy: usize,
    text: *const c_char,
    is_stmt: bool,
}

impl Place {
    fn kept(place: &LinePlace<'_>, arena: &mut Arena) -> *const Self {
        let place = Self {
            chain: Chain::kept(&place.chain, arena),
            size: place.size,
            copy: place.copy,
            text: arena.text(place.text.as_deref()),
            is_stmt: place.is_stmt,
        };
        arena.keep(place)
    }
}

#[repr(C)]
pub struct Line {
    places: List<*const Place>,
    line_before: u64,
    line_after: u64,
    damage: *const c_char,
    has_file: bool,
}

impl Line {
    pub fn new(code: &LineCode<'_>, arena: &mut Arena) -> Self {
        Self {
            places: arena.list(&code.places, Place::kept),
            line_before: code.nearby.before.unwrap_or(0),
            line_after: code.nearby.after.unwrap_or(0),
            damage: arena.text(code.damage.as_ref().map(ToString::to_string).as_deref()),
            has_file: code.nearby.has_file,
        }
    }
}
