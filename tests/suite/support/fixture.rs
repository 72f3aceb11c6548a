//! DWARF written byte by byte, for faults and for encodings that dwgen does not choose.

use std::collections::HashMap;

use gimli::constants::*;
use gimli::write::{EndianVec, Writer};
use gimli::{LittleEndian, write};
use object::build::elf::{Builder, SectionData};
use object::elf;
use opdwarf_reader::DebugFile;

pub const OP_MASKS: DwAt = DwAt(0x3c70);
pub const VLIW_VERSION: DwAt = DwAt(0x3c71);
pub const ENTRY_OP: DwAt = DwAt(0x3c72);
pub const VIEW_MASKS: DwAt = DwAt(0x3c73);
pub const VIEW_VERSION: DwAt = DwAt(0x3c74);
pub const OUTLINED: DwAt = DwAt(0x3c75);

/// The bundles of the usual fixture, and its end.
pub const A: u64 = 0x1000;
pub const B: u64 = 0x1010;
pub const C: u64 = 0x1020;
pub const D: u64 = 0x1030;
pub const END: u64 = 0x1040;

#[derive(Clone)]
pub enum Value {
    Const(u64),
    Addr(u64),
    Flag,
    Text(&'static str),
    Block(Vec<u8>),
    Expr(Vec<u8>),
    /// To the DIE that has this label, and comes earlier.
    Ref(&'static str),
    Ranges(Vec<Entry>),
    /// Ranges in which the value is in a register.
    Locations(Vec<(u64, u64)>),
    Offset(u32),
}

#[derive(Clone, Copy)]
pub enum Entry {
    Base(u64),
    Offsets(u64, u64),
    StartEnd(u64, u64),
    /// Through `.debug_addr`.
    IndexLength(u64, u64),
}

#[derive(Clone)]
pub struct Die {
    pub tag: DwTag,
    pub label: &'static str,
    pub attributes: Vec<(DwAt, Value)>,
    pub children: Vec<Die>,
}

pub fn die(tag: DwTag, label: &'static str) -> Die {
    Die {
        tag,
        label,
        attributes: Vec::new(),
        children: Vec::new(),
    }
}

/// A copy of `f`, `g` or `h`, labelled as `label`.
pub fn copy(label: &'static str, of: &'static str, call_line: u64) -> Die {
    let mut die = die(DW_TAG_inlined_subroutine, label);
    die.set(DW_AT_abstract_origin, Value::Ref(of));
    die.set(DW_AT_call_file, Value::Const(1))
        .set(DW_AT_call_line, Value::Const(call_line));
    die
}

impl Die {
    pub fn set(&mut self, name: DwAt, value: Value) -> &mut Self {
        self.remove(name).attributes.push((name, value));
        self
    }

    pub fn remove(&mut self, name: DwAt) -> &mut Self {
        self.attributes.retain(|(other, _)| *other != name);
        self
    }

    pub fn pc(&mut self, start: u64, end: u64) -> &mut Self {
        self.remove(DW_AT_ranges)
            .set(DW_AT_low_pc, Value::Addr(start))
            .set(DW_AT_high_pc, Value::Addr(end))
    }

    pub fn list(&mut self, entries: &[Entry]) -> &mut Self {
        self.remove(DW_AT_low_pc)
            .remove(DW_AT_high_pc)
            .set(DW_AT_ranges, Value::Ranges(entries.into()))
    }

    pub fn ranges(&mut self, ranges: &[(u64, u64)]) -> &mut Self {
        let entries: Vec<_> = ranges
            .iter()
            .map(|&(start, end)| Entry::StartEnd(start, end))
            .collect();
        self.list(&entries)
    }

    pub fn masks(&mut self, block: &[u8]) -> &mut Self {
        self.set(OP_MASKS, Value::Block(block.into()))
    }

    pub fn views(&mut self, block: &[u8]) -> &mut Self {
        self.set(VIEW_MASKS, Value::Block(block.into()))
    }

    pub fn add(&mut self, child: Die) -> &mut Die {
        self.children.push(child);
        self.children.last_mut().unwrap()
    }

    fn find(&mut self, label: &str) -> Option<&mut Die> {
        if self.label == label {
            return Some(self);
        }
        self.children.iter_mut().find_map(|child| child.find(label))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    /// Address, op_index and line.
    Row(u64, u8, i64),
    /// One more row at the same address, for this line.
    View(i64),
    End(u64, u8),
    Raw(&'static [u8]),
}

#[derive(Clone)]
pub struct Fixture {
    pub version: u16,
    pub machine: elf::Machine,
    pub max_ops: u8,
    pub unit: Die,
    pub lines: Vec<Line>,
    /// Bytes to put before the unit in `.debug_info`.
    pub prefix: Vec<u8>,
}

type Bytes = EndianVec<LittleEndian>;

#[derive(Default)]
struct Sections {
    by_name: HashMap<&'static str, Bytes>,
    labels: HashMap<&'static str, usize>,
    codes: u64,
}

/// DWARF 5 §7.27 to §7.29, with the length still to be filled in.
fn table_header(section: &str) -> &'static [u8] {
    match section {
        ".debug_addr" => &[0, 0, 0, 0, 5, 0, 8, 0],
        ".debug_rnglists" | ".debug_loclists" => &[0, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0],
        _ => &[],
    }
}

impl Sections {
    fn get(&mut self, name: &'static str) -> &mut Bytes {
        self.by_name.entry(name).or_insert_with(|| {
            let mut bytes = Bytes::new(LittleEndian);
            bytes.write(table_header(name)).unwrap();
            bytes
        })
    }
}

impl Fixture {
    /// The proposal's example, which breaks no rule. Of three slots, the copy `f1` owns slot 1 of A,
    /// all of B, and slots 0 and 2 of C. The copy `g1` owns slot 2 of A, and `main` the rest.
    pub fn new() -> Self {
        use Line::*;
        let mut unit = die(DW_TAG_compile_unit, "unit");
        unit.set(DW_AT_name, Value::Text("t.c"))
            .set(DW_AT_stmt_list, Value::Offset(0));
        unit.set(DW_AT_low_pc, Value::Addr(A))
            .set(DW_AT_high_pc, Value::Addr(END));
        unit.set(VLIW_VERSION, Value::Const(1));
        for (name, line) in [("f", 10), ("g", 20), ("h", 30), ("main", 1)] {
            let function = unit
                .add(die(DW_TAG_subprogram, name))
                .set(DW_AT_name, Value::Text(name));
            function
                .set(DW_AT_decl_file, Value::Const(1))
                .set(DW_AT_decl_line, Value::Const(line));
        }
        let main = unit.find("main").unwrap().pc(A, END);
        main.add(copy("f1", "f", 3))
            .ranges(&[(A, B), (B, C), (C, D)])
            .masks(&[1, 2, 7, 5]);
        main.add(copy("g1", "g", 4)).pc(A, B).masks(&[1, 4]);
        #[rustfmt::skip]
        let lines = vec![
            Row(A, 0, 2), Row(A, 1, 11), Row(A, 2, 21),
            Row(B, 0, 12),
            Row(C, 0, 13), Row(C, 1, 5), Row(C, 2, 14),
            Row(D, 0, 6), End(END, 0),
        ];
        Self {
            version: 5,
            machine: elf::EM_HEXAGON,
            max_ops: 3,
            unit,
            lines,
            prefix: Vec::new(),
        }
    }

    /// For an ordinary machine. `main` calls `f1` at B, which has its parameter `p` in a register.
    pub fn scalar() -> Self {
        let mut fixture = Self {
            max_ops: 1,
            machine: elf::EM_X86_64,
            ..Self::new()
        };
        fixture
            .lines
            .retain(|line| !matches!(line, Line::Row(_, 1.., _)));
        fixture.unit.remove(VLIW_VERSION);
        fixture
            .die("f")
            .add(die(DW_TAG_formal_parameter, "p"))
            .set(DW_AT_name, Value::Text("p"));
        fixture.die("main").children.clear();
        fixture
            .die("main")
            .add(copy("f1", "f", 3))
            .pc(B, D)
            .add(located("p1"));
        fixture
    }

    /// The view-mask proposal's example. The views of B are those of `main`, of the copy `g1`,
    /// which has no instruction, and twice of the copy `f1`. Those of D are `f1`'s and `main`'s.
    pub fn with_views() -> Self {
        use Line::*;
        let mut fixture = Self::scalar();
        fixture.unit.set(VIEW_VERSION, Value::Const(1));
        fixture
            .die("f1")
            .ranges(&[(B, D), (D, D)])
            .views(&[1, 0b1100, 0b01]);
        fixture
            .die("main")
            .add(copy("g1", "g", 2))
            .pc(B, B)
            .views(&[1, 0b0010]);
        #[rustfmt::skip]
        let lines = vec![
            Row(A, 0, 1),
            Row(B, 0, 2), View(21), View(10), View(11),
            Row(C, 0, 12),
            Row(D, 0, 13), View(4), End(END, 0),
        ];
        Self { lines, ..fixture }
    }

    pub fn die(&mut self, label: &str) -> &mut Die {
        self.unit.find(label).unwrap()
    }

    pub fn drop_row(&mut self, address: u64, op_index: u8) {
        self.lines
            .retain(|line| !matches!(*line, Line::Row(a, op, _) if (a, op) == (address, op_index)));
    }

    pub fn open(&self) -> DebugFile {
        DebugFile::from_bytes(self.bytes()).unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.write().unwrap().0
    }

    /// A labelled DIE's offset in `.debug_info`.
    pub fn offset(&self, label: &str) -> u64 {
        self.write().unwrap().1[label] as u64
    }

    fn write(&self) -> write::Result<(Vec<u8>, HashMap<&'static str, usize>)> {
        let mut sections = Sections::default();
        let info = sections.get(".debug_info");
        info.write(&self.prefix)?;
        info.write_u32(0)?;
        info.write_u16(self.version)?;
        info.write(if self.version == 5 {
            &[1, 8, 0, 0, 0, 0]
        } else {
            &[0, 0, 0, 0, 8]
        })?;
        self.write_die(&mut sections, &self.unit)?;
        sections.get(".debug_abbrev").write_u8(0)?;
        let info = sections.get(".debug_info");
        info.write_u32_at(
            self.prefix.len(),
            (info.len() - self.prefix.len() - 4) as u32,
        )?;
        self.write_lines(sections.get(".debug_line"))?;

        let mut elf = Builder::new(object::Endianness::Little, true);
        (elf.header.e_type, elf.header.e_machine) = (elf::ET_EXEC, self.machine);
        let mut add = |name: &'static str, sh_type, data| {
            let section = elf.sections.add();
            (section.name, section.sh_type, section.data) = (name.into(), sh_type, data);
            section.sh_addralign = 1;
            if name == ".text" {
                (section.sh_flags, section.sh_addr) = (elf::SHF_ALLOC | elf::SHF_EXECINSTR, A);
            }
        };
        add(
            ".text",
            elf::SHT_NOBITS,
            SectionData::UninitializedData(0x100),
        );
        let mut debug: Vec<_> = sections.by_name.into_iter().collect();
        debug.sort_by_key(|(name, _)| *name);
        for (name, mut bytes) in debug {
            if !table_header(name).is_empty() {
                bytes.write_u32_at(0, bytes.len() as u32 - 4)?;
            }
            add(
                name,
                elf::SHT_PROGBITS,
                SectionData::Data(bytes.into_vec().into()),
            );
        }
        add(".shstrtab", elf::SHT_STRTAB, SectionData::SectionString);
        let mut bytes = Vec::new();
        elf.write(&mut bytes).unwrap();
        Ok((bytes, sections.labels))
    }

    fn write_die(&self, sections: &mut Sections, die: &Die) -> write::Result<()> {
        sections.codes += 1;
        let (code, offset) = (sections.codes, sections.get(".debug_info").len());
        sections.labels.insert(die.label, offset);
        sections.get(".debug_info").write_uleb128(code)?;
        for number in [code, die.tag.0.into(), (!die.children.is_empty()).into()] {
            sections.get(".debug_abbrev").write_uleb128(number)?;
        }
        for (name, value) in &die.attributes {
            let (form, bytes) = self.encode(sections, value)?;
            sections.get(".debug_info").write(&bytes)?;
            sections.get(".debug_abbrev").write_uleb128(name.0.into())?;
            sections.get(".debug_abbrev").write_uleb128(form.0.into())?;
        }
        sections.get(".debug_abbrev").write(&[0, 0])?;
        for child in &die.children {
            self.write_die(sections, child)?;
        }
        if !die.children.is_empty() {
            sections.get(".debug_info").write_u8(0)?;
        }
        Ok(())
    }

    fn encode(&self, sections: &mut Sections, value: &Value) -> write::Result<(DwForm, Vec<u8>)> {
        let offset_form = if self.version >= 4 {
            DW_FORM_sec_offset
        } else {
            DW_FORM_data4
        };
        let offset = |offset: usize| (offset as u32).to_le_bytes().to_vec();
        Ok(match value {
            Value::Const(value) => (DW_FORM_data8, value.to_le_bytes().into()),
            Value::Addr(value) => (DW_FORM_addr, value.to_le_bytes().into()),
            Value::Flag => (DW_FORM_flag, vec![1]),
            Value::Text(text) => (DW_FORM_string, [text.as_bytes(), &[0]].concat()),
            Value::Block(bytes) => (
                DW_FORM_block2,
                [&(bytes.len() as u16).to_le_bytes(), &bytes[..]].concat(),
            ),
            Value::Expr(bytes) => (DW_FORM_exprloc, [&[bytes.len() as u8], &bytes[..]].concat()),
            Value::Ref(label) => (
                DW_FORM_ref4,
                offset(sections.labels[label] - self.prefix.len()),
            ),
            Value::Offset(value) => (offset_form, offset(*value as usize)),
            Value::Ranges(entries) => (offset_form, offset(self.write_ranges(sections, entries)?)),
            Value::Locations(ranges) => {
                let out = sections.get(".debug_loclists");
                let start = out.len();
                for &(begin, end) in ranges {
                    out.write(
                        &[
                            &[DW_LLE_start_end.0][..],
                            &begin.to_le_bytes(),
                            &end.to_le_bytes(),
                            &[1, DW_OP_reg5.0],
                        ]
                        .concat(),
                    )?;
                }
                out.write_u8(0)?;
                (offset_form, offset(start))
            }
        })
    }

    fn write_ranges(&self, sections: &mut Sections, entries: &[Entry]) -> write::Result<usize> {
        let mut list = Bytes::new(LittleEndian);
        let words = |words: &[u64]| {
            words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>()
        };
        for &entry in entries {
            match (entry, self.version) {
                (Entry::Base(base), 5) => {
                    list.write(&[vec![DW_RLE_base_address.0], words(&[base])].concat())?
                }
                (Entry::StartEnd(a, b), 5) => {
                    list.write(&[vec![DW_RLE_start_end.0], words(&[a, b])].concat())?
                }
                (Entry::Offsets(a, b), 5) => {
                    list.write(&[DW_RLE_offset_pair.0, a as u8, b as u8])?
                }
                (Entry::IndexLength(start, length), _) => {
                    let addresses = sections.get(".debug_addr");
                    list.write(&[
                        DW_RLE_startx_length.0,
                        (addresses.len() / 8 - 1) as u8,
                        length as u8,
                    ])?;
                    addresses.write_u64(start)?;
                }
                (Entry::Base(base), _) => list.write(&words(&[u64::MAX, base]))?,
                (Entry::StartEnd(a, b), _) => list.write(&words(&[u64::MAX, 0, a, b]))?,
                (Entry::Offsets(a, b), _) => list.write(&words(&[a, b]))?,
            }
        }
        let out = sections.get(if self.version == 5 {
            ".debug_rnglists"
        } else {
            ".debug_ranges"
        });
        let start = out.len();
        out.write(list.slice())?;
        out.write(&[0; 16])?;
        Ok(start)
    }

    /// A version 4 table, in which each row is reached by `set_address` and `advance_pc`.
    fn write_lines(&self, out: &mut Bytes) -> write::Result<()> {
        let header = [
            &[
                16,
                self.max_ops,
                1,
                0,
                1,
                13,
                0,
                1,
                1,
                1,
                1,
                0,
                0,
                0,
                1,
                0,
                0,
                1,
                0,
            ],
            &b"t.c\0\0\0\0\0"[..],
        ]
        .concat();
        out.write(&[0, 0, 0, 0, 4, 0, header.len() as u8, 0, 0, 0])?;
        out.write(&header)?;
        let mut line = 1;
        for &step in &self.lines {
            if let Line::Row(address, op_index, _) | Line::End(address, op_index) = step {
                out.write(&[0, 9, DW_LNE_set_address.0])?;
                out.write_u64(address)?;
                out.write_u8(DW_LNS_advance_pc.0)?;
                out.write_uleb128(op_index.into())?;
            }
            match step {
                Line::Row(_, _, next) | Line::View(next) => {
                    out.write_u8(DW_LNS_advance_line.0)?;
                    out.write_sleb128(next - std::mem::replace(&mut line, next))?;
                    out.write_u8(DW_LNS_copy.0)?;
                }
                Line::End(..) => {
                    out.write(&[0, 1, DW_LNE_end_sequence.0])?;
                    line = 1;
                }
                Line::Raw(bytes) => out.write(bytes)?,
            }
        }
        out.write_u32_at(0, out.len() as u32 - 4)
    }
}

/// A copy's DIE for the parameter `p`, in a register.
pub fn located(label: &'static str) -> Die {
    let mut parameter = die(DW_TAG_formal_parameter, label);
    parameter
        .set(DW_AT_abstract_origin, Value::Ref("p"))
        .set(DW_AT_location, Value::Expr(vec![DW_OP_reg5.0]));
    parameter
}
