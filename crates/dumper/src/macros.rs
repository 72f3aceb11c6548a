//! Writes `.debug_macro` (§6.3) as bytes, except for each header's offset of a line table.

use gimli::SectionId;
use opdwarf_dwarf::tables::macros::{MacroDirective, MacroHeader};
use opdwarf_dwarf::{Cursor, Field};

use crate::dumper::Dumper;

impl Dumper<'_> {
    /// The section's `data`, with labels for the line tables. None if some offset of one may have to
    /// stay a number.
    pub fn macros(&self, section: usize, is_split: bool) -> Option<Vec<String>> {
        let lines = self.input.section(SectionId::DebugLine, is_split);
        let users = lines.map(|lines| self.input.users(SectionId::DebugLine, lines));
        let (mut items, mut done) = (Vec::new(), 0);
        for field in self.line_offset_fields(section)? {
            let offset = field.value as usize;
            let user = users.as_ref().and_then(|users| users.get(&offset));
            if let Some(lines) = lines
                && user.is_some_and(|unit| self.line_table_of(unit).is_some())
            {
                items.extend(self.data(section, done..field.place.start));
                let label = self.label((lines, offset), "lines");
                items.push(format!("u{} {label}", 8 * field.place.len()));
                done = field.place.end;
            } else if offset != 0 {
                return None;
            }
        }
        items.extend(self.data(section, done..self.input.bytes(section).len()));
        Some(items)
    }

    /// Each macro unit's `debug_line_offset`. None if the section does not decode, or has a vendor's
    /// entry, which may hold such an offset too.
    fn line_offset_fields(&self, section: usize) -> Option<Vec<Field>> {
        let (mut fields, mut cursor) = (Vec::new(), Cursor::at(self.input.slice(section), 0));
        while !cursor.is_empty() {
            let header = MacroHeader::read(&mut cursor).ok()?;
            while let Some(entry) = header.read_entry(&mut cursor).ok()? {
                if matches!(entry.directive, MacroDirective::Vendor) {
                    return None;
                }
            }
            fields.extend(header.debug_line_offset);
        }
        Some(fields)
    }
}
