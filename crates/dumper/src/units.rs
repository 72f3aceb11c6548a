//! Writes the model's `units`: each unit's header, its DIEs, and its tables in other sections.

use gimli::constants::*;
use gimli::{Encoding, Format, SectionId};
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::Set;
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex};

use crate::dumper::{Dumper, Table};
use crate::error::{Error, check_size};
use crate::input::{ListKind, Unit};
use crate::list_tables::ListReference;

/// The tables that the model writes at one unit.
#[derive(Default)]
struct UnitTables {
    /// The tables that belong to no unit, and that precede this unit's in their sections.
    unowned: Vec<Table>,
    own: Mapping,
}

impl Dumper<'_> {
    /// The items of `units` for a whole file.
    pub fn all_units(&self, list_references: &[ListReference]) -> Result<String, Error> {
        let (units, mut out) = (&self.input.units, String::new());
        let share_abbreviations = units.iter().all(|unit| unit.debug_abbrev_offset == 0);
        for (index, tables) in self.tables(list_references).into_iter().enumerate() {
            for table in tables.unowned {
                let mut keys = self.encoding_keys(table.encoding);
                keys.put_if(table.is_split, "type", "split_compile");
                Yaml::from(keys.with(table.key, table.body)).write_item(&mut out, 2);
            }
            let Some(unit) = units.get(index) else {
                break;
            };
            let (mut keys, mut header) = (self.unit_keys(unit), Mapping::default());
            if self.keeps_abbreviations() {
                header.put("debug_abbrev_offset", self.abbreviations_offset(unit));
            } else if !share_abbreviations {
                let table = (usize::from(unit.is_split()), unit.debug_abbrev_offset);
                let label = self.label(table, "table");
                keys.put("abbreviations", Mapping::default().with("table", label));
            }
            self.put_declared_unit_fields(unit, &mut header);
            for &(field, value) in &unit.invalid_fields {
                header.put(field, yaml::number(hex(value)));
            }
            keys.put_some("header", header);
            self.write_unit(unit, keys, &tables.own, &mut out)?;
        }
        Ok(out)
    }

    /// The items of `units` for an excerpt.
    pub fn kept_units(&self) -> Result<String, Error> {
        let mut out = String::new();
        for unit in &self.input.units {
            if self.kept((unit.section, unit.first_die)).is_none() {
                continue;
            }
            if unit.is_split() {
                let warning = "this is a split unit, so the model lacks its skeleton's addresses, files and rows";
                self.warn(warning.to_owned());
            }
            let mut tables = Mapping::default();
            let code = self.selection.borrow().code.get(&unit.index).cloned();
            if let Some((table, code)) = self.line_table_of(unit).zip(code) {
                let mut lines = Mapping::default();
                self.put_line_parameters(&table, unit.encoding, &mut lines);
                tables.put("lines", lines.with("rows", self.rows_of(&table, &code)));
            }
            let (mut keys, mut header) = (self.unit_keys(unit), Mapping::default());
            self.put_declared_unit_fields(unit, &mut header);
            keys.put_some("header", header);
            self.write_unit(unit, keys, &tables, &mut out)?;
        }
        Ok(out)
    }

    /// The tables at each unit, and then those that follow the last unit's.
    fn tables(&self, list_references: &[ListReference]) -> Vec<UnitTables> {
        // The addresses come before the lists, which may index them.
        let mut sections = vec![
            self.index_tables(SectionId::DebugAddr, false),
            self.aranges(),
        ];
        for is_split in [false, true] {
            sections.push(self.index_tables(SectionId::DebugStrOffsets, is_split));
            for kind in [ListKind::Ranges, ListKind::Locations] {
                for version in [4, 5] {
                    sections.push(self.list_tables(kind, version, is_split, list_references));
                }
            }
            sections.push(self.line_tables(is_split));
        }
        let unit_count = self.input.units.len();
        let mut by_unit = Vec::new();
        by_unit.resize_with(unit_count + 1, UnitTables::default);
        for section in sections {
            let mut unowned = Vec::new();
            for table in section {
                if let Some(owner) = table.owner {
                    by_unit[owner].unowned.append(&mut unowned);
                    by_unit[owner].own.put(table.key, table.body);
                } else {
                    unowned.push(table);
                }
            }
            by_unit[unit_count].unowned.append(&mut unowned);
        }
        by_unit
    }

    fn write_unit(
        &self,
        unit: &Unit,
        keys: Mapping,
        tables: &Mapping,
        out: &mut String,
    ) -> Result<(), Error> {
        keys.write_open_item(out, 2);
        out.push_str(if unit.first_die == unit.end {
            "    dies: []\n"
        } else {
            "    dies:\n"
        });
        if self.is_excerpt() {
            self.write_kept_dies(unit, 6, out)?;
        } else {
            self.write_dies(unit, 6, out)?;
        }
        tables.write(out, 4);
        check_size(out.len())
    }

    /// In an object the offset needs a relocation, which the section's name gives it.
    fn abbreviations_offset(&self, unit: &Unit) -> Yaml {
        let offset = hex(unit.debug_abbrev_offset as u64);
        let has_section = self.input.section(SectionId::DebugAbbrev, false).is_some();
        if self.is_relocatable && has_section && !unit.is_split() {
            return yaml::number(format!("{}+{offset}", SectionId::DebugAbbrev.name()));
        }
        yaml::number(offset)
    }

    fn encoding_keys(&self, encoding: Encoding) -> Mapping {
        let mut keys = Mapping::default().with("version", encoding.version);
        keys.put_if(encoding.format == Format::Dwarf64, "dwarf64", true);
        if encoding.address_size != self.input.file.address_size {
            keys.put("address_size", encoding.address_size);
        }
        keys
    }

    /// The keys for the fields of a unit's header (§7.5.1).
    fn unit_keys(&self, unit: &Unit) -> Mapping {
        let mut keys = self.encoding_keys(unit.encoding);
        let root_tag = self
            .input
            .tree(unit)
            .entries
            .iter()
            .find_map(|entry| entry.tag);
        let implied_type = match root_tag {
            Some(DW_TAG_type_unit) => DW_UT_type,
            Some(DW_TAG_partial_unit) if unit.encoding.version >= 5 => DW_UT_partial,
            Some(DW_TAG_skeleton_unit) => DW_UT_skeleton,
            _ => DW_UT_compile,
        };
        let stored_type = unit.declared_type.map_or(unit.unit_type, |(code, _)| code);
        if stored_type != implied_type {
            let name = self.code_name(Set::UnitType, stored_type.0.into());
            keys.put("type", name.map_or(Yaml::from(stored_type.0), Yaml::from));
        }
        if let Some(id) = unit.id {
            let key = if unit.type_offset.is_some() {
                "signature"
            } else {
                "dwo_id"
            };
            keys.put(key, yaml::number(hex(id)));
        }
        if let Some(offset) = unit.type_offset {
            let label = unit.type_die().and_then(|die| self.die_label(die));
            if label.is_none() {
                self.assume(Aspect::Dies);
            }
            keys.put(
                "type_die",
                yaml::number(label.unwrap_or_else(|| hex(offset as u64))),
            );
        }
        keys
    }
}
