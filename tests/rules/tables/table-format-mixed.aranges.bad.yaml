# warning: the table in .debug_aranges has the 32-bit format
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x20}
  - name: .debug_aranges
    data: [u32 44, u16 2, u32 0, u8 8, u8 0, u32 0, u64 0x1000, u64 0x20, u64 0, u64 0]
units:
  - dwarf64: true
    dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}]
