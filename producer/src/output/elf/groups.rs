//! An object's section groups, for which `object`'s builder has no support.

use std::collections::{HashMap, HashSet};

use object::build::Id;
use object::build::elf::{SectionData, SectionId, SymbolId};
use object::{Endian, elf};

use super::File;
use crate::assembly::{Group, Object};

impl File {
    /// The gABI wants a group's section before its members. `fill_groups` gives it its contents.
    pub(super) fn add_groups(&mut self, object: &Object) {
        let mut seen = HashSet::new();
        for index in self.written.clone() {
            if let Some(group) = &object.sections[index].stated.group
                && seen.insert(group)
            {
                let data = SectionData::Data(Vec::new().into());
                let section = self.add_section(".group", elf::SHT_GROUP, data);
                (section.sh_addralign, section.sh_entsize) = (4, 4);
                let id = section.id();
                self.groups.push((group.clone(), id));
            }
        }
    }

    pub(super) fn fill_groups(&mut self, object: &Object, tables: &[SectionId], symtab: SectionId) {
        if self.groups.is_empty() {
            return;
        }
        let mut group_of: HashMap<usize, &Group> = HashMap::new();
        for (&index, &id) in &self.ids {
            group_of.extend(
                object.sections[index]
                    .stated
                    .group
                    .as_ref()
                    .map(|group| (id.index(), group)),
            );
        }
        // A member's relocations belong to its group too.
        for &table in tables {
            let relocated = self.builder.sections.get(table).sh_info_section;
            if let Some(&group) = relocated.and_then(|id| group_of.get(&id.index())) {
                group_of.insert(table.index(), group);
            }
        }
        let mut members: HashMap<&Group, Vec<u32>> = HashMap::new();
        for (section, index) in self.builder.sections.iter_mut().zip(1..) {
            if let Some(&group) = group_of.get(&section.id().index()) {
                section.sh_flags.insert(elf::SHF_GROUP);
                members.entry(group).or_default().push(index);
            }
        }

        let names = object.symbols.iter().map(|symbol| &*symbol.name);
        let by_name: HashMap<&str, SymbolId> =
            names.zip(self.symbols.iter().copied()).rev().collect();
        let mut signatures = Vec::new();
        for (group, id) in &self.groups {
            signatures.push(by_name.get(&*group.signature).copied().unwrap_or_else(|| {
                let symbol = self.builder.symbols.add();
                symbol.name = group.signature.as_bytes().to_vec().into();
                symbol.section = Some(*id);
                symbol.id()
            }));
        }
        // The builder writes the local symbols first.
        let mut order: Vec<_> = self.builder.symbols.iter().collect();
        order.sort_by_key(|symbol| symbol.st_bind() != elf::STB_LOCAL);
        let indexes: HashMap<usize, u32> = order
            .iter()
            .map(|symbol| symbol.id().index())
            .zip(1..)
            .collect();

        let endian = self.builder.endian;
        for ((group, id), signature) in self.groups.iter().zip(signatures) {
            let flags = if group.is_comdat {
                elf::GRP_COMDAT.0
            } else {
                0
            };
            let words = [flags]
                .into_iter()
                .chain(members.remove(group).unwrap_or_default());
            let bytes: Vec<u8> = words.flat_map(|word| endian.write_u32(word)).collect();
            let section = self.builder.sections.get_mut(*id);
            section.data = SectionData::Data(bytes.into());
            section.sh_link_section = Some(symtab);
            section.sh_info = indexes[&signature.index()];
        }
    }
}
