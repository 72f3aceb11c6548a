//! The one pass over a unit's string offsets and indexes.

use gimli::SectionId;
use opdwarf_dwarf::tables::indexed::IndexedTableKind;

use crate::context::{Context, UnitAnalysis};
use crate::first_fault::FirstFault;
use crate::indexed_tables::attribute_use::AttributeUse;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rules::lines::faults::OwnTable;
use crate::string_sections::{StringFault, StringSection, StringSections};

/// A unit's attributes that lead to no string.
#[derive(Default)]
pub struct FaultyUses {
    /// For each `StringSection` and `StringFault`, the attributes that have the fault. Each one's number is the
    /// string's offset, even where the attribute holds an index.
    offsets: [[FirstFault<AttributeUse>; 3]; 3],
    /// The attributes whose indexes are past the end of the unit's table.
    pub indexes: FirstFault<AttributeUse>,
}

impl FaultyUses {
    pub fn with(&self, section: StringSection, fault: StringFault) -> &FirstFault<AttributeUse> {
        &self.offsets[section as usize][fault as usize]
    }
}

impl UnitAnalysis for FaultyUses {
    fn new(context: &Context<'_, '_>) -> Self {
        let (mut uses, sections) = (Self::default(), context.file.analysis::<StringSections>());
        let entries = match context
            .analysis::<UnitTables>()
            .get(IndexedTableKind::StringOffsets)
        {
            UnitTable::Valid(table) => {
                Some(table.entries(context.unit.section(SectionId::DebugStrOffsets)))
            }
            _ => None,
        };
        let is_index =
            |form| IndexedTableKind::indexed_by(form) == Some(IndexedTableKind::StringOffsets);
        context.values().each_suspect(
            |_, form| StringSection::of(form).is_some() || is_index(form),
            |column| {
                let largest_offset = context.values().max(column);
                StringSection::of(column.form)
                    .is_none_or(|section| sections.fault(section, largest_offset).is_some())
            },
            |die, mut value| {
                let section = match (StringSection::of(value.form), entries) {
                    (Some(section), _) => section,
                    (None, Some(entries)) => {
                        let index = usize::try_from(value.number).unwrap_or(usize::MAX);
                        let Some(offset) = entries.get(index) else {
                            return uses
                                .indexes
                                .add(value.offset, AttributeUse::new(die, &value));
                        };
                        value.number = offset.value;
                        StringSection::Strings
                    }
                    (None, None) => return,
                };
                if let Some(fault) = sections.fault(section, value.number) {
                    let same_fault = &mut uses.offsets[section as usize][fault as usize];
                    same_fault.add(value.offset, AttributeUse::new(die, &value));
                }
            },
        );
        uses
    }
}

/// Reports a fault of a whole section where an attribute, or else the line table, first meets it.
pub fn report_once(
    context: &Context<'_, '_>,
    report: &mut Report<'_, '_>,
    fault: StringFault,
    predicate: impl Fn(StringSection, u64) -> String,
) {
    let (uses, table) = (
        context.analysis::<FaultyUses>(),
        context.analysis::<OwnTable>(),
    );
    for section in StringSection::ALL {
        let finding = if let Some((_, first)) = uses.with(section, fault).first() {
            first.report(
                context,
                report,
                &predicate(section, first.number),
                "cannot be read",
            )
        } else if let Some(path) = table.flawed_path(section, fault) {
            let message = format!("a line table's path {}", predicate(section, path.string));
            let text = format!("the string at {:#x}", path.string);
            let finding = report.at(SectionId::DebugLine, path.offset, message);
            finding.show(path.offset, text, Some("cannot be read"))
        } else {
            continue;
        };
        finding
            .caused_by(section.id(), 0, section as u64)
            .about(section.to_string());
    }
}
