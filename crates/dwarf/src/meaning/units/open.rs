//! Opens a unit: reads its header and abbreviations, and what its first DIE states (§3.1, §7.5.1).

use std::sync::{Arc, OnceLock};

use gimli::constants::*;
use gimli::{Format, SectionId};
use opdwarf_codes::{DW_AT_VIEW_version, DW_AT_VLIW_version};

use super::Units;
use super::shared_abbreviations::TableKey;
use crate::cursor::Cursor;
use crate::damage::{Damage, DecodeError};
use crate::meaning::unit::{Bases, Unit, Version};
use crate::tables::abbreviations::Abbreviations;
use crate::tables::contributions::Contribution;
use crate::tables::indexed::IndexedTable;
use crate::tables::indexed::IndexedTableKind::{
    Addresses, LocationLists, RangeLists, StringOffsets,
};
use crate::tables::unit_header::UnitHeader;
use crate::tables::value::Value;

impl<'a> Units<'a> {
    /// Opens a unit for a caller that visits each once, and does not keep it.
    pub fn open(&self, index: usize) -> Result<Unit<'a>, Damage> {
        self.open_with_skeleton(index, None)
    }

    /// Opens a unit. A split unit inherits from `skeleton`, or without one from the first skeleton that
    /// has its `dwo_id`.
    pub(super) fn open_with_skeleton(
        &self,
        index: usize,
        skeleton: Option<&Arc<Unit<'a>>>,
    ) -> Result<Unit<'a>, Damage> {
        let (home, _) = self.start(index);
        let header = self
            .header(index)
            .map_err(|cause| self.header_damage(index, cause))?;
        let section = self.section(home);
        let mut unit = Unit {
            index,
            home,
            header,
            bytes: section.range(header.start..header.end),
            abbreviations: self.abbreviations(index, &header)?,
            name: None,
            comp_dir: None,
            base_address: 0,
            is_base_address_opaque: false,
            bases: Bases::default(),
            dwo_id: header.dwo_id(),
            dwo_name: None,
            stmt_list: None,
            vliw_version: Version::Absent,
            view_version: Version::Absent,
            source: self.source_of(index),
            skeleton: None,
            dies: Cursor::new(section, header.first_die..header.end),
            line_files: OnceLock::new(),
            nesting: OnceLock::new(),
        };
        let root = root_values(&unit)?;
        unit.read_bases(&root);
        if let Some(skeleton) = skeleton.or_else(|| self.skeleton_of(index, unit.dwo_id))
            && (header.is_type_unit() || unit.disagreement(skeleton).is_none())
        {
            unit.inherit_from(skeleton);
        }
        unit.read_root(&root)?;
        self.listed[index]
            .is_skeleton
            .get_or_init(|| unit.is_skeleton());
        Ok(unit)
    }

    /// The damage of a unit header that does not decode, with a message that names the faulty field.
    fn header_damage(&self, index: usize, cause: DecodeError) -> Damage {
        let (home, start) = self.start(index);
        let contribution = Contribution::read(self.section(home), start);
        let message = match (contribution.map_err(|bad| bad.overrun), cause) {
            (Err(Some((length, available))), _) => {
                format!(
                    "the unit's length is {length:#x}, and only {available:#x} bytes of {} follow",
                    home.name()
                )
            }
            (Ok(unit), DecodeError::Truncated) => {
                format!(
                    "the unit's length of {} has no room for its header",
                    unit.body.rest().len()
                )
            }
            (_, DecodeError::ReservedLength(length)) => {
                format!("the unit's length is the reserved value {length:#x}")
            }
            (_, DecodeError::UnknownVersion(version)) => {
                format!("the unit's version is {version}, not 2 to 6")
            }
            (_, DecodeError::UnknownUnitType(DwUt(code))) => {
                format!("the unit's type {code:#x} is unknown, and so is the rest of its header")
            }
            (_, DecodeError::AddressSize(size)) => {
                format!("the unit's address size is {size}, not 1 to 8")
            }
            _ => return Damage::new(home, start, "the unit's header", cause),
        };
        Damage {
            cause: Some(cause),
            ..Damage::with_message(home, start, message)
        }
    }

    /// The unit's abbreviation table, if it is valid.
    fn abbreviations(
        &self,
        index: usize,
        header: &UnitHeader,
    ) -> Result<Arc<Abbreviations>, Damage> {
        let (section, start) = (
            self.source_of(index).section(SectionId::DebugAbbrev),
            header.debug_abbrev_offset,
        );
        let damage =
            |offset, message| Damage::with_message(SectionId::DebugAbbrev, offset, message);
        if start >= section.len() {
            let size = section.len();
            let message = format!(
                "a unit's abbreviations are to start at {start:#x}, and .debug_abbrev has {size:#x} bytes"
            );
            return Err(damage(start, message));
        }
        let contribution = self.contribution(index, SectionId::DebugAbbrev);
        let key = TableKey {
            contribution: contribution.map_or(0, |part| part.start),
            offset: start,
            encoding: header.encoding,
        };
        let read = || Abbreviations::read(section, start, header.encoding, self.extensions());
        let table = self.shared_abbreviations.get(key, index, read);
        match &table.fault {
            Some((offset, why)) => Err(damage(
                *offset,
                format!("the abbreviation cannot be read: {why}"),
            )),
            None => Ok(table),
        }
    }
}

/// The values of the unit's first DIE, which must decode whole. Those whose codes a proposal has
/// given another meaning are left out.
fn root_values<'a>(unit: &Unit<'a>) -> Result<Vec<Value<'a>>, Damage> {
    let mut entries = unit.entries();
    if let Some(Some(root)) = entries.next() {
        let is_redefined = |name: DwAt| {
            let extensions = unit.extensions();
            let redefined = extensions.and_then(|known| known.redefined_attributes.get(&name.0));
            redefined.is_some_and(|requires| requires.is_none_or(|code| root.has_code(DwAt(code))))
        };
        return Ok(root
            .values()
            .filter(|value| !is_redefined(value.name))
            .collect());
    }
    let (home, start) = (unit.home, unit.header.start);
    let cause = entries.damage().and_then(|damage| damage.cause);
    let message = match cause {
        None => "the unit holds no DIE".to_owned(),
        Some(DecodeError::UnknownAbbreviation(code)) => format!(
            "the unit's first DIE has the abbreviation code {code}, which is not in the table that its header names, at .debug_abbrev+{:#x}",
            unit.header.debug_abbrev_offset
        ),
        Some(cause) => return Err(Damage::new(home, start, "the unit's first DIE", cause)),
    };
    Err(Damage {
        cause,
        ..Damage::with_message(home, start, message)
    })
}

impl<'a> Unit<'a> {
    /// Reads what the other values of the first DIE may depend on.
    fn read_bases(&mut self, root: &[Value<'a>]) {
        let encoding = self.encoding();
        if encoding.version >= 5
            && let Some(name) = StringOffsets.header_attribute()
            && let Some(value) = root.iter().find(|value| value.name == name)
            && let Some(header) = value.section_offset(encoding)
        {
            self.bases.str_offsets =
                header.saturating_add(StringOffsets.header_size(encoding.format));
        }
        for value in root {
            let base = match value.name {
                DW_AT_GNU_dwo_id => {
                    self.dwo_id = self.dwo_id.or(value.unsigned());
                    continue;
                }
                DW_AT_str_offsets_base => &mut self.bases.str_offsets,
                DW_AT_addr_base | DW_AT_GNU_addr_base => &mut self.bases.addr,
                DW_AT_loclists_base => &mut self.bases.loclists,
                DW_AT_rnglists_base | DW_AT_GNU_ranges_base => &mut self.bases.rnglists,
                _ => continue,
            };
            *base = value.section_offset(encoding).unwrap_or(*base);
        }
        // A split unit's tables start right after their headers, whatever it states (§3.1.3).
        if self.is_split() && encoding.version >= 5 {
            let strings = Contribution::read(self.section(SectionId::DebugStrOffsets), 0);
            self.bases.has_widened_str_offsets = encoding.format == Format::Dwarf32
                && strings.is_ok_and(|table| table.format == Format::Dwarf64);
            self.bases.str_offsets = StringOffsets.header_size(self.string_offsets_format());
            self.bases.loclists = LocationLists.header_size(encoding.format);
            self.bases.rnglists = RangeLists.header_size(encoding.format);
        } else if encoding.version >= 5 && self.bases.addr != 0 {
            let section = self.section(SectionId::DebugAddr);
            let table = IndexedTable::with_base(Addresses, section, self.bases.addr);
            self.bases.addr_selector_size = table.map_or(0, |table| table.segment_selector_size);
        }
    }

    /// Takes what a split unit inherits from its skeleton (§3.1.3).
    fn inherit_from(&mut self, skeleton: &Arc<Self>) {
        (self.base_address, self.comp_dir) = (skeleton.base_address, skeleton.comp_dir);
        self.is_base_address_opaque = skeleton.is_base_address_opaque;
        (self.vliw_version, self.view_version) = (skeleton.vliw_version, skeleton.view_version);
        self.bases.addr = skeleton.bases.addr;
        self.bases.addr_selector_size = skeleton.bases.addr_selector_size;
        if self.version() < 5 {
            self.bases.rnglists = skeleton.bases.rnglists;
        }
        self.source.is_paired = true;
        self.skeleton = Some(Arc::clone(skeleton));
    }

    /// Reads the first DIE's base address, names, line table and versions of the proposals.
    fn read_root(&mut self, root: &[Value<'a>]) -> Result<(), Damage> {
        let value = |name: DwAt| root.iter().copied().find(|value| value.name == name);
        if self.has_addresses()
            && let Some(low_pc) = value(DW_AT_low_pc)
        {
            let damage =
                |cause| Damage::new(self.home, self.header.start, "the unit's low_pc", cause);
            self.base_address = self.try_address(low_pc).map_err(damage)?.unwrap_or(0);
            self.is_base_address_opaque = low_pc.form == DW_FORM_null;
        }
        let [name, comp_dir, dwo_name, gnu_dwo_name] = [
            DW_AT_name,
            DW_AT_comp_dir,
            DW_AT_dwo_name,
            DW_AT_GNU_dwo_name,
        ]
        .map(|name| self.string(value(name)?));
        (self.name, self.comp_dir) = (name, comp_dir.or(self.comp_dir));
        if !self.is_split() {
            self.dwo_name = dwo_name
                .or(gnu_dwo_name)
                .map(|name| String::from_utf8_lossy(name).into_owned());
        }
        self.stmt_list =
            value(DW_AT_stmt_list).and_then(|offset| offset.section_offset(self.encoding()));
        let version =
            |name: DwAt, inherited: Version| match value(name).map(|version| version.unsigned()) {
                None => inherited,
                Some(Some(1)) => Version::One,
                Some(other) => Version::Unknown(other),
            };
        self.vliw_version = version(DW_AT_VLIW_version, self.vliw_version);
        self.view_version = version(DW_AT_VIEW_version, self.view_version);
        Ok(())
    }
}
