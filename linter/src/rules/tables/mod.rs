use gimli::SectionId;

use crate::context::Context;
use crate::file_context::FileContext;
use crate::rule::Group;
use kind::Kind;
use own::{DamagedFrom, Own, OwnTables};

mod contribution;
pub mod kind;
pub mod own;
pub mod table_base_invalid;
pub mod table_base_missing;
pub mod table_encoding_mismatch;
pub mod table_header_invalid;
pub mod table_header_shared;
pub mod table_index_out_of_range;
pub mod table_section_missing;
pub mod uses;
mod walk;

pub static GROUP: Group = Group {
    name: "tables",
    summary: "The tables behind indexed forms",
    rules: &[
        &table_base_invalid::RULE,
        &table_base_missing::RULE,
        &table_encoding_mismatch::RULE,
        &table_header_invalid::RULE,
        &table_header_shared::RULE,
        &table_index_out_of_range::RULE,
        &table_section_missing::RULE,
    ],
};

/// Whether this offset of `Unit::section` lies in or after a table that `table-header-invalid` reports.
pub fn is_damaged(context: &Context<'_, '_>, section: SectionId, offset: usize) -> bool {
    let kind = Kind::ALL.into_iter().find(|it| it.section() == section);
    kind.and_then(|kind| context.analysis::<DamagedFrom>().0[kind as usize])
        .is_some_and(|start| offset >= start)
}

/// Whether `table-header-invalid` reports a table of `.debug_rnglists`.
pub fn has_damaged_range_lists(file: &FileContext<'_, '_>) -> bool {
    file.analysis::<walk::FaultyHeaders>().0[Kind::RangeLists as usize].is_some()
}

/// The entries of the unit's own contribution to this section. None where the table or its base has
/// a finding, or cannot be known. 0 where the unit has no table, and no attribute's form needs one.
pub fn entry_count(context: &Context<'_, '_>, section: SectionId) -> Option<u64> {
    let kind = Kind::ALL.into_iter().find(|it| it.section() == section)?;
    match context.analysis::<OwnTables>().get(kind) {
        Own::Entries { count, .. } => Some(count),
        Own::Unneeded => Some(0),
        _ => None,
    }
}
