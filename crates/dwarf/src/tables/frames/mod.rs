//! Call frame information in `.debug_frame` (§6.4, §7.24) and in `.eh_frame` (the Linux Standard
//! Base, "Exception Frames").
//!
//! A [`FrameSection`] lists its [entries](FrameEntry), each of which is a [`Cie`] or an [`Fde`]. Both
//! have [instructions](CallFrameInstruction), and running those gives the [rows](CfaRow) of a table.

mod entries;
mod full_rows;
mod instructions;
mod rows;
mod search_table;
mod section;

pub use entries::{BadEntry, Cie, Fde, FrameEntry};
pub use full_rows::{FrameRow, FrameRows};
pub use instructions::{CallFrameInstruction, FrameInstructions, PlacedInstruction, RegisterRule};
pub use rows::{CfaRow, CfaRule, CfaState};
pub use search_table::{SearchEntry, SearchTable};
pub use section::{FrameError, FrameSection};
