# error: has the offset 0x40 at index 0, which lies outside its lists
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_rnglists
    data: [u32 13, u16 5, u8 8, u8 0, u32 1, u32 0x40, u8 0]
units:
  - dies: [{tag: compile_unit, name: a.c}]
