//! The one pass over a unit's string offsets and indexes.

use gimli::{Reader, SectionId};

use super::pools::{Flaw, Pool, Pools};
use crate::context::{Context, UnitAnalysis};
use crate::report::Report;
use crate::rules::lines::faults::OwnTable;
use crate::rules::tables::kind::Kind;
use crate::rules::tables::own::{Own, OwnTables};
use crate::rules::tables::uses::Use;
use crate::tally::Tally;

#[derive(Default)]
pub struct FaultyUses {
    /// By `Pool` and `Flaw`. Each number is the string's offset, also where the value is an index.
    offsets: [[Tally<Use>; 3]; 3],
    /// Those past the end of the unit's table.
    pub indexes: Tally<Use>,
}

impl FaultyUses {
    pub fn with(&self, pool: Pool, flaw: Flaw) -> &Tally<Use> {
        &self.offsets[pool as usize][flaw as usize]
    }
}

impl UnitAnalysis for FaultyUses {
    fn new(context: &Context<'_, '_>) -> Self {
        let (mut uses, pools) = (Self::default(), context.file.analysis::<Pools>());
        let size = usize::from(context.unit.encoding().format.word_size());
        let table = match context.analysis::<OwnTables>().get(Kind::StringOffsets) {
            Own::Entries { base, count } => {
                let section = context.unit.section(SectionId::DebugStrOffsets);
                Some((section.range_from(base..), count))
            }
            _ => None,
        };
        let is_index = |form| Kind::indexed_by(form) == Some(Kind::StringOffsets);
        context.tree.each_suspect(
            |_, _, form| Pool::of(form).is_some() || is_index(form),
            |it| Pool::of(it.form).is_some_and(|pool| pools.flaw(pool, it.number).is_none()),
            |die, mut value| {
                let pool = match (Pool::of(value.form), table) {
                    (Some(pool), _) => pool,
                    (None, Some((entries, count))) if value.number < count => {
                        let mut entry = entries.range_from(value.number as usize * size..);
                        value.number = entry.read_uint(size).unwrap_or_default();
                        Pool::Strings
                    }
                    (None, Some(_)) => {
                        return uses.indexes.add(value.offset, Use::new(die, &value));
                    }
                    (None, None) => return,
                };
                if let Some(flaw) = pools.flaw(pool, value.number) {
                    let tally = &mut uses.offsets[pool as usize][flaw as usize];
                    tally.add(value.offset, Use::new(die, &value));
                }
            },
        );
        uses
    }
}

/// Reports a flaw of a whole section where an attribute, or else the line table, first meets it.
pub fn report_once(
    context: &Context<'_, '_>,
    report: &mut Report<'_, '_>,
    flaw: Flaw,
    predicate: fn(Pool, u64) -> String,
) {
    let (uses, table) = (
        context.analysis::<FaultyUses>(),
        context.analysis::<OwnTable>(),
    );
    for pool in Pool::ALL {
        let finding = if let Some((_, first)) = uses.with(pool, flaw).first() {
            first.report(
                context,
                report,
                &predicate(pool, first.number),
                "cannot be read",
            )
        } else if let Some(path) = table.flawed_path(pool, flaw) {
            let message = format!("a line table's path {}", predicate(pool, path.string));
            let text = format!("the string at {:#x}", path.string);
            let finding = report.at(SectionId::DebugLine, path.offset, message);
            finding.show(path.offset, text, Some("cannot be read"))
        } else {
            continue;
        };
        finding
            .caused_by(pool.section(), 0, pool as u64)
            .about(pool.to_string());
    }
}
