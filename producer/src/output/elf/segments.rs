//! An executable's program headers. Unless the model states them, each loaded section has a segment of its own.

use object::build::elf::Section;
use object::elf;

use super::File;
use crate::assembly::{Layout, Object, SectionKind};

impl File {
    pub(super) fn thread_local_sections(&self) -> impl Iterator<Item = &Section<'static>> {
        let sections = self.builder.sections.iter();
        sections.filter(|section| section.sh_flags.contains(elf::SHF_ALLOC | elf::SHF_TLS))
    }

    pub(super) fn add_segments(&mut self, object: &Object, layout: &Layout) {
        let is_loaded = |index: &usize| self.builder.sections.get(self.ids[index]).is_alloc();
        let loaded: Vec<usize> = self.written.iter().copied().filter(is_loaded).collect();
        match &object.header.segments {
            Some((segments, _)) => self.add_stated_segments(object, segments),
            None => self.derive_segments(object, &loaded),
        }

        let named = |name: &str| object.symbols.iter().find(|symbol| *symbol.name == *name);
        let entry = named("_start").or(named("main")).map(|symbol| symbol.value);
        let entry = object
            .header
            .entry
            .or(entry)
            .map(|entry| layout.value(&entry) as u64);
        let lowest = loaded
            .iter()
            .map(|&index| &object.sections[index])
            .find(|section| section.kind == SectionKind::Code);
        if !self.builder.segments.is_empty() {
            self.builder.header.e_phoff = self.builder.file_header_size();
        }
        let header = &mut self.builder.header;
        header.e_type = object.header.file_type;
        header.e_entry = entry.or(lowest.map(|section| section.address)).unwrap_or(0);
    }

    fn derive_segments(&mut self, object: &Object, loaded: &[usize]) {
        let has_thread_locals = self.thread_local_sections().next().is_some();
        let own_segment = |index: &usize| {
            let id = self.ids[index];
            match self.builder.sections.get(id).sh_type {
                elf::SHT_DYNAMIC => Some((id, elf::PT_DYNAMIC)),
                elf::SHT_NOTE => Some((id, elf::PT_NOTE)),
                _ => None,
            }
        };
        let own_segments: Vec<_> = loaded.iter().filter_map(own_segment).collect();
        let segments = (loaded.len() + own_segments.len()) as u64 + u64::from(has_thread_locals);
        let header_size = self.builder.file_header_size();
        let mut offset = header_size + segments * self.builder.encoder().program_header_size();
        for index in loaded {
            let (from, id) = (&object.sections[*index], self.ids[index]);
            let section = self.builder.sections.get_mut(id);
            if from.kind != SectionKind::Bss {
                offset = offset.next_multiple_of(section.sh_addralign.max(1));
            }
            section.sh_offset = offset;
            offset += from.contents.bytes.len() as u64;

            let segment = self.builder.segments.add();
            segment.p_type = elf::PT_LOAD;
            segment.p_flags = elf::PF_R;
            for (of_section, of_segment) in
                [(elf::SHF_WRITE, elf::PF_W), (elf::SHF_EXECINSTR, elf::PF_X)]
            {
                if section.sh_flags.contains(of_section) {
                    segment.p_flags |= of_segment;
                }
            }
            segment.p_align = 1;
            segment.append_section_range(section);
            segment.sections.push(id);
            // `.tbss` takes no addresses outside the TLS template.
            if from.kind == SectionKind::Bss && section.sh_flags.contains(elf::SHF_TLS) {
                segment.p_memsz = 0;
            }
        }
        for (id, p_type) in own_segments {
            let (section, segment) = (self.builder.sections.get(id), self.builder.segments.add());
            (segment.p_type, segment.p_flags, segment.p_align) = (p_type, elf::PF_R, 1);
            segment.append_section_range(section);
            segment.p_align = section.sh_addralign;
        }
        if has_thread_locals {
            self.add_thread_local_segment();
        }
    }

    /// Readers find a thread-local symbol's section through this segment.
    fn add_thread_local_segment(&mut self) {
        let sections = self.builder.sections.iter();
        let mut sections = sections
            .filter(|section| section.sh_flags.contains(elf::SHF_ALLOC | elf::SHF_TLS))
            .peekable();
        let Some(first) = sections.peek() else {
            return;
        };
        let segment = self.builder.segments.add();
        (segment.p_type, segment.p_flags) = (elf::PT_TLS, elf::PF_R);
        (segment.p_vaddr, segment.p_paddr) = (first.sh_addr, first.sh_addr);
        segment.p_offset = first.sh_offset;
        for section in sections {
            let end = section
                .sh_addr
                .wrapping_sub(segment.p_vaddr)
                .saturating_add(section.sh_size);
            segment.p_memsz = segment.p_memsz.max(end);
            segment.p_align = segment.p_align.max(section.sh_addralign);
            if section.sh_type != elf::SHT_NOBITS {
                segment.p_filesz = section.sh_offset - segment.p_offset + section.sh_size;
            }
        }
    }
}
