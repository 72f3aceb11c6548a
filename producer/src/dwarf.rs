//! DWARF as DIEs and line opcodes, with labels in place of offsets. The encoder takes this form.
#![allow(non_upper_case_globals)]

use std::rc::Rc;

use gimli::write::Address;
use gimli::{DwAt, DwTag, LineEncoding, RunTimeEndian};

pub const DW_AT_VLIW_op_masks: DwAt = DwAt(0x3c70);
pub const DW_AT_VLIW_version: DwAt = DwAt(0x3c71);

pub struct Dwarf {
    pub address_size: u8,
    pub endian: RunTimeEndian,
    pub units: Vec<Unit>,
}

pub struct Unit {
    /// In the order written, each with its depth. Being flat, no nesting can overflow the stack.
    pub dies: Vec<Die>,
    pub line_program: LineProgram,
    /// Each start and length for `.debug_aranges`.
    pub aranges: Vec<(Address, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub unit: usize,
    pub number: usize,
}

pub struct Die {
    /// 0 for the unit's own DIE.
    pub depth: usize,
    pub tag: DwTag,
    pub label: Option<Label>,
    pub attributes: Vec<(DwAt, Value)>,
}

/// One variant for each class (§7.5.5).
pub enum Value {
    Address(Address),
    Block(Vec<u8>),
    Constant(u64),
    Flag,
    /// The unit's own line program.
    LinePtr,
    RangeList(Vec<RangeListEntry>),
    Reference(Label),
    String(Rc<str>),
}

/// §2.17.3
pub enum RangeListEntry {
    BaseAddress(Address),
    OffsetPair(u64, u64),
    StartLength(Address, u64),
}

pub struct LineProgram {
    pub encoding: LineEncoding,
    pub comp_dir: Rc<str>,
    pub files: Vec<Rc<str>>,
    pub opcodes: Vec<LineOpcode>,
}

/// §6.2.5
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOpcode {
    /// The adjusted opcode, which is the byte less `OPCODE_BASE`.
    Special(u8),
    AdvancePc(u64),
    AdvanceLine(i64),
    SetFile(u64),
    SetColumn(u64),
    ConstAddPc,
    FixedAdvancePc(u16),
    EndSequence,
    SetAddress(Address),
}

impl LineOpcode {
    pub const OPCODE_BASE: u8 = 13;
}
