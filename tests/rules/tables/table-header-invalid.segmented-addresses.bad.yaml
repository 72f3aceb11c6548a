# warning: a table of .debug_addr has the segment selector size 2
version: 1
target: {machine: i386}
sections:
  - {name: .text, address: 0x1000, size: 0x20}
  - name: .debug_addr
    data: [u32 16, u16 5, u8 4, u8 2, label addresses, u16 7, u32 0x1000, u16 7, u32 0x1010]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        addr_base: addresses
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, name: first, low_pc: {addrx: {raw: 0}}, high_pc: 0x10}
          - {tag: subprogram, name: second, low_pc: {addrx: {raw: 1}}, high_pc: 0x10}
