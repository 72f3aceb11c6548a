# error: no whole number of 16-byte tuples
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - name: .debug_aranges
    data: [u32 40, u16 2, u32 0, u8 8, u8 0, u64 0x1000, u64 0x20, u64 0, u64 0]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}]
