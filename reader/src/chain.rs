//! The answer to a lookup.

use std::fmt;
use std::sync::Arc;

use opdwarf_dwarf::meaning::{Position, ScopeId};

use crate::address::Address;

/// One function of a chain, and the place in it.
///
/// It displays as `function[file:line]`, with `??` for what is unknown. The names come from the
/// file unescaped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub(crate) function: Option<Arc<str>>,
    pub(crate) position: Position,
}

impl Frame {
    /// The demangled name, from the symbol table where no DIE gives one.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The source file, relative to the compilation directory if it lies under it.
    pub fn file(&self) -> Option<&str> {
        self.position.file.as_deref()
    }

    /// The operation's line in the innermost frame, and the call's in the others. 0 means none.
    pub fn line(&self) -> u64 {
        self.position.line
    }

    /// The column in that line. 0 means none.
    pub fn column(&self) -> u64 {
        self.position.column
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (function, file) = (self.function().unwrap_or("??"), self.file().unwrap_or("??"));
        write!(f, "{function}[{file}:{}]", self.line())
    }
}

/// Why a chain may not be the operation's. It displays as a sentence for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// Several DIEs or line sequences claim the operation.
    #[error("the DWARF gives this operation more than one chain")]
    Ambiguous,
    /// A DIE's op masks do not match its ranges, or do not decode.
    #[error("the op masks of the DIE at .debug_info+{offset:#x} are stale or malformed")]
    #[non_exhaustive]
    StaleMasks {
        /// The DIE's offset in `.debug_info`.
        offset: u64,
    },
    /// Some of what the answer depends on could not be read.
    #[error("the chain may be wrong or incomplete: {cause}")]
    #[non_exhaustive]
    Unread {
        /// What could not be read, and why.
        cause: String,
    },
    /// A DIE's view masks do not match its ranges, or do not decode.
    #[error("the view masks of the DIE at .debug_info+{offset:#x} are stale or malformed")]
    #[non_exhaustive]
    StaleViewMasks {
        /// The DIE's offset in `.debug_info`.
        offset: u64,
    },
    /// No view mask states the view's owner, and the ranges and entry views leave it open.
    #[error("the DWARF does not say which inlined call owns a view, so its chain is a guess")]
    UnsettledView,
    /// A linker or compiler gave identical functions one copy of their code.
    #[error("several functions share this code, as identical ones do when they are folded")]
    Folded,
    /// The function was folded into another, and its own lines or inlined calls went with that.
    #[error(
        "the function was folded into an identical one, and lost its lines or its inlined calls"
    )]
    LostInFolding,
    /// Only the symbol table says what is at the address.
    #[error("only a symbol names this code: {cause}")]
    #[non_exhaustive]
    SymbolOnly {
        /// Why the DWARF does not.
        cause: String,
    },
    /// The text that named the address does not match this file, or matches another place too.
    #[error("{cause}")]
    #[non_exhaustive]
    AddressMismatch {
        /// What does not match.
        cause: String,
    },
}

impl Doubt {
    /// The doubt that an address's warning casts on every chain there.
    pub(crate) fn of_address(address: &Address<'_>) -> Option<Self> {
        let cause = address.warning()?.to_owned();
        Some(Self::AddressMismatch { cause })
    }
}

/// One chain that the DWARF allows.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub frames: Vec<Frame>,
    /// None for a bare row, and for a function whose DIEs have lost their addresses.
    pub owner: Option<Owner>,
    /// Whether the outermost frame's DIE has at most a plain name.
    pub lacks_linkage_name: bool,
    /// The row that gives the innermost frame its position.
    pub row: Option<RowPlace>,
}

/// Where a row of a line table is found again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowPlace {
    pub unit: usize,
    pub sequence: usize,
    pub pointer: (u64, u8),
    pub file: u32,
}

/// The innermost scope at the address that was looked up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owner {
    pub unit: usize,
    pub pc: u64,
    pub scope: ScopeId,
}

impl Candidate {
    /// One frame that no DIE describes.
    pub fn unowned(function: Option<Arc<str>>, position: Position) -> Self {
        Self {
            frames: vec![Frame { function, position }],
            owner: None,
            lacks_linkage_name: false,
            row: None,
        }
    }
}

/// The chain of inlined calls of one operation.
#[derive(Clone, Debug)]
pub struct Chain<'a> {
    pub(crate) address: Address<'a>,
    pub(crate) op_index: u8,
    /// The view, and how many the address has.
    pub(crate) view: Option<(usize, usize)>,
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) doubts: Vec<Doubt>,
}

impl<'a> Chain<'a> {
    pub(crate) fn new(
        address: &Address<'a>,
        op_index: u8,
        (candidates, mut doubts): (Vec<Candidate>, Vec<Doubt>),
    ) -> Self {
        doubts.splice(..0, Doubt::of_address(address));
        Self {
            address: address.clone(),
            op_index,
            view: None,
            candidates,
            doubts,
        }
    }

    /// The address that [`op_index`](Self::op_index) counts from.
    pub fn address(&self) -> &Address<'a> {
        &self.address
    }

    /// The same as [`Address::placed`] of its address.
    pub fn placed(&self) -> Option<u64> {
        self.address.placed()
    }

    /// The operation's slot.
    pub fn op_index(&self) -> u8 {
        self.op_index
    }

    /// The location view, if views were asked for.
    pub fn view(&self) -> Option<usize> {
        self.view.map(|(view, _)| view)
    }

    /// How many views the address has, if views were asked for.
    pub fn view_count(&self) -> Option<usize> {
        self.view.map(|(_, count)| count)
    }

    /// The frames, innermost first. There are none where nothing covers the address.
    pub fn frames(&self) -> &[Frame] {
        self.candidates
            .first()
            .map_or(&[], |candidate| &candidate.frames)
    }

    /// The other chains that the DWARF allows.
    pub fn alternatives(&self) -> impl Iterator<Item = &[Frame]> {
        self.candidates
            .iter()
            .skip(1)
            .map(|candidate| &candidate.frames[..])
    }

    /// Whether there is no reason to doubt [`frames`](Self::frames).
    pub fn is_exact(&self) -> bool {
        self.doubts.is_empty()
    }

    /// The reasons to doubt [`frames`](Self::frames).
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }
}
