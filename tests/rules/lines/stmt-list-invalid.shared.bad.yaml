# error: but .debug_line ends at
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      label: table
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
  - type_die: int
    signature: 1
    dies:
      - tag: type_unit
        stmt_list: table+0x999
        children: [{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}]
  - type_die: long
    signature: 2
    dies:
      - tag: type_unit
        stmt_list: table+0x999
        children: [{tag: base_type, label: long, name: long, encoding: signed, byte_size: 4}]
