# The linker dropped the second unit's code, and its `f` led to the first unit's.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x20
        high_pc: 0x10
        children: [{tag: subprogram, name: f, low_pc: 0x20, high_pc: 0x10}]
    lines:
      rows: [{address: 0x20, at: a.c:2}, {address: 0x30, end_sequence: true}]
  - dies:
      - tag: compile_unit
        name: b.c
        low_pc: 0
        high_pc: 0x10
        children: [{tag: subprogram, name: f, low_pc: 0x20, high_pc: 0x10}]
    lines:
      rows: [{address: 0, at: b.c:2}, {address: 0x10, end_sequence: true}]
