//! Collects the edits of all units, and then those of the tables that refer to them.

use std::collections::HashMap;

use opdwarf_dwarf::container::raw::ElfHeader;
use opdwarf_dwarf::meaning::{DW_AT_VLIW_version, OpText, Unit, Units};
use opdwarf_producer::Encoding;

use super::abbreviations::AbbreviationTables;
use super::dies::Attribute;
use super::name_indexes::{self, ChangedUnits, NewNames};
use super::range_lists::ListUsers;
use super::scopes::ScopeEditor;
use super::splices::Edits;
use super::{line_table, offsets};
use crate::anchor::Writer;
use crate::error::Cause;
use crate::plan::UnitPlan;

/// What the edits depend on of the file's machine.
#[derive(Clone, Copy)]
pub struct Machine {
    pub header: ElfHeader,
    pub max_ops: u8,
    pub word_size: u8,
}

pub struct FileEditor<'u, 'a> {
    units: &'u Units<'a>,
    machine: Machine,
    encoding: Encoding,
    edits: Edits,
    abbreviations: AbbreviationTables,
    list_users: ListUsers,
    changed: ChangedUnits,
    /// The unit whose rows each changed line table has, by the table's offset.
    line_tables: HashMap<usize, usize>,
}

impl<'u, 'a> FileEditor<'u, 'a> {
    pub fn new(units: &'u Units<'a>, machine: Machine, encoding: Encoding) -> Self {
        Self {
            units,
            machine,
            encoding,
            edits: Edits::default(),
            abbreviations: AbbreviationTables::new(units),
            list_users: ListUsers::count(units),
            changed: ChangedUnits::new(),
            line_tables: HashMap::new(),
        }
    }

    pub fn edit_unit(&mut self, mut plan: UnitPlan<'u, 'a>) -> Result<(), Cause> {
        let (unit, max_ops) = (plan.unit, self.machine.max_ops);
        let mut writer = self.writer(unit);
        for (start, function) in &plan.texts {
            self.edits
                .append(OpText::SECTION, None, writer.op_text(*start, function)?);
        }
        if plan.functions.is_empty() {
            return Ok(());
        }
        let header = unit.line_header()?.ok_or("a unit has no line table")?;
        if self.line_tables.insert(header.start, unit.index).is_some() {
            let offset = header.start;
            return Err(format!(
                "two compilation units share the table at .debug_line+{offset:#x}"
            )
            .into());
        }

        let mut scopes = ScopeEditor::new(
            (unit, self.units),
            (&mut plan.files, &mut self.list_users),
            (&mut writer, &mut self.edits),
            self.encoding,
        );
        plan.functions
            .iter()
            .for_each(|function| scopes.learn_callees(function));
        for function in &plan.functions {
            scopes.function(function, max_ops)?;
        }
        if !unit.has_op_masks() {
            let version = Attribute::constant(DW_AT_VLIW_version, 1_u8);
            scopes.dies.change(unit.root(), &[], vec![version]);
        }
        let ScopeEditor {
            dies,
            lists,
            callees,
            new_names,
            ..
        } = scopes;
        dies.finish(&mut writer, &mut self.abbreviations, &mut self.edits)?;
        lists.finish(&mut writer, &mut self.edits)?;
        let names = NewNames {
            with_code: new_names,
            abstract_instances: callees.added,
        };
        self.changed.insert(unit.header.start, names);

        let rows = line_table::rows(&plan, max_ops, &mut writer);
        let sizes = (self.machine.word_size, max_ops);
        line_table::add_files(header, &plan.files.new, &mut writer, &mut self.edits)?;
        line_table::replace_program(header, &rows, sizes, &mut writer, &mut self.edits)
    }

    /// All the edits, or None if the file stays as it is.
    pub fn finish(mut self) -> Result<Option<Edits>, Cause> {
        if let Some(&index) = self.line_tables.values().min() {
            let (units, mut writer) = (self.units, self.writer(self.units.get(index)?));
            self.abbreviations.finish(&mut self.edits);
            name_indexes::update_name_indexes(units, &self.changed, &mut writer, &mut self.edits)?;
            name_indexes::update_public_names(units, &self.changed, &mut writer, &mut self.edits)?;
            offsets::note_all(units, &mut self.edits)?;
        }
        Ok((!self.edits.sections.is_empty()).then_some(self.edits))
    }

    fn writer(&self, unit: &Unit<'_>) -> Writer {
        let header = self.machine.header;
        Writer::new(
            (header.machine.0, header.endian),
            unit.encoding(),
            self.encoding,
        )
    }
}
