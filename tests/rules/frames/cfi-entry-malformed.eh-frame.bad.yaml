# error: invalid pointer encoding 0x1f
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x20}
  - name: .eh_frame
    address: 0x2000
    data:
      - u32 0x14, u32 0, u8 1, bytes 7a 52 00 01 78 10 01 1f, bytes 0c 07 08 90 01 00 00
      - u32 0x10, u32 0x1c, s32 -4128, u32 0x20, u8 0, bytes 00 00 00
      - u32 0
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
