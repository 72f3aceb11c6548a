# In DWARF 2 an offset is a constant of any size.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - version: 2
    dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: {addr: 0x1040}
        stmt_list: {data2: 0}
    lines:
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1040, end_sequence: true}]
