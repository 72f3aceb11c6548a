//! The third floor: what the tables mean together.
//!
//! [`Units`] lists a file's units and ties them to their split and supplementary files. A [`Unit`]
//! resolves indexed values, lists and file names. A [`Die`] follows references and origins, and
//! [`Scopes`] and [`LineTable`] gather a unit's code by address. [`types`] gives a type's name, size
//! and members.

mod attributes;
mod companions;
mod die;
mod file_names;
mod frames;
mod language;
mod line_index;
mod lists;
mod masks;
mod module_name;
mod nesting;
mod op_text;
mod origins;
mod parts;
mod ranges;
mod rows;
mod scopes;
mod source;
mod start_scope;
pub mod types;
mod unit;
mod units;
mod values;
mod vendor;
mod view_masks;

pub use die::{Die, DieKey, Entries, Entry};
pub use file_names::{IA64_BUNDLE_SIZE, IA64_SLOTS};
pub use language::UNKNOWN_LANGUAGE;
pub use line_index::LineIndex;
pub use lists::{Bounds, ListEntry, ListItem, ListReader};
pub use masks::{MalformedMasks, Masks, Slots};
pub use op_text::{OpText, RecordedBundle};
pub use opdwarf_codes::{
    DW_AT_PART_outlined, DW_AT_VIEW_masks, DW_AT_VIEW_version, DW_AT_VLIW_entry_op,
    DW_AT_VLIW_op_masks, DW_AT_VLIW_version,
};
pub use origins::{Declaration, MAX_LINKS, Position};
pub use parts::continues_caller;
pub use ranges::RangeEntry;
pub use rows::{LineTable, Row, Sequence};
pub use scopes::{Scope, ScopeId, ScopeIndex, ScopeKind, Scopes};
pub use source::SectionPlace;
pub use start_scope::ReducedScope;
pub use unit::{Bases, Unit, Version};
pub use units::{SplitFile, Units, Unpaired};
pub use vendor::Vendor;
pub use view_masks::{view_masks, view_parents};
