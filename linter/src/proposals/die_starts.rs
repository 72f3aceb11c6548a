//! Tells whether a DIE starts at an offset. A unit is indexed when it is first asked about.

use std::sync::OnceLock;

use opdwarf_reader::internal::{Unit, Units};

pub struct DieStarts<'p, 'a> {
    units: &'p Units<'a>,
    /// None for a unit that does not open.
    by_unit: Vec<OnceLock<Option<Starts>>>,
}

struct Starts {
    /// Ascending, in `.debug_info`.
    offsets: Vec<usize>,
    /// The rest of the unit after any damage.
    unread: std::ops::Range<usize>,
}

impl<'p, 'a> DieStarts<'p, 'a> {
    pub fn new(units: &'p Units<'a>) -> Self {
        let by_unit = (0..units.count()).map(|_| OnceLock::new()).collect();
        Self { units, by_unit }
    }

    /// True also where damage hides the answer, since that has its own finding.
    pub fn may_have(&self, offset: usize) -> bool {
        let Some(index) = self.units.index_at(offset) else {
            return false;
        };
        let read = || Some(Starts::new(&self.units.open(index).ok()?));
        self.by_unit[index]
            .get_or_init(read)
            .as_ref()
            .is_none_or(|starts| {
                starts.unread.contains(&offset) || starts.offsets.binary_search(&offset).is_ok()
            })
    }
}

impl Starts {
    fn new(unit: &Unit<'_>) -> Self {
        let (mut offsets, mut next) = (Vec::new(), unit.root().section_offset());
        let mut read = || -> gimli::Result<()> {
            let mut dies = unit.raw.entries_raw(None)?;
            while !dies.is_empty() {
                if let Some(abbreviation) = dies.read_abbreviation()? {
                    dies.skip_attributes(abbreviation.attributes())?;
                    offsets.push(next);
                }
                next = unit.die(dies.next_offset()).section_offset();
            }
            Ok(())
        };
        _ = read();
        let unread = next..unit.raw.offset().0 + unit.raw.length_including_self();
        Self { offsets, unread }
    }
}
