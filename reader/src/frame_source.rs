//! The DIEs and rows behind a chain's frames, for a crate that spells names and paths in its own way.

use gimli::{DW_AT_GNU_discriminator, DW_AT_call_file};
use opdwarf_dwarf::meaning::{Die, Unit, Units, continues_caller};

use crate::chain::Chain;
use crate::symbolizer::Symbolizer;

/// What one frame of a chain was made from.
#[derive(Clone, Copy, Default)]
pub struct FrameSource<'u, 'a> {
    /// The DIE of the subprogram or inlined call, after the units in which its references are followed.
    pub function: Option<(&'u Units<'a>, Die<'u, 'a>)>,
    /// The frame's file, as a unit and an index in that unit's line table.
    pub file: Option<(&'u Unit<'a>, u64)>,
    /// The row's discriminator in the innermost frame, and the call's in the others. 0 means none.
    pub discriminator: u64,
}

impl<'a> Symbolizer<'a> {
    /// The source of each of [`Chain::frames`], for opdwarf's other crates.
    pub fn frame_sources(&self, chain: &Chain<'a>) -> Vec<FrameSource<'_, 'a>> {
        let mut sources = Vec::with_capacity(chain.frames().len() + 1);
        let mut next = self.row_source(chain).unwrap_or_default();
        if let Some(point) = self.point(chain, 0) {
            for id in point.scopes.calls(point.scope) {
                let die = point.unit.die(point.scopes.list[id].offset);
                if die.declaration(point.units).is_outlined()
                    && continues_caller(point.units, point.unit, point.scopes, id)
                {
                    continue;
                }
                let function = Some((point.units, die));
                sources.push(FrameSource { function, ..next });
                let number = |name| die.entry()?.unsigned(name);
                next = FrameSource {
                    function: None,
                    file: number(DW_AT_call_file).map(|index| (die.unit, index)),
                    discriminator: number(DW_AT_GNU_discriminator).unwrap_or(0),
                };
            }
        }
        sources.push(next);
        sources.resize(chain.frames().len(), FrameSource::default());
        sources
    }

    fn row_source(&self, chain: &Chain<'a>) -> Option<FrameSource<'_, 'a>> {
        let row = chain.candidates.first()?.row?;
        let lookup = self
            .functions
            .units
            .lookup_in(row.unit, row.pointer.0)
            .ok()?;
        Some(FrameSource {
            function: None,
            file: Some((lookup.unit, row.file.into())),
            discriminator: lookup.discriminator_at(row.sequence, row.pointer)?.into(),
        })
    }
}
