# error: .debug_line is missing or empty
version: 1
target: {machine: x86-64}
units:
  - dies: [{tag: compile_unit, name: a.c, stmt_list: {sec_offset: 0}}]
  - type_die: int
    signature: 1
    dies:
      - tag: type_unit
        stmt_list: {sec_offset: 0}
        children: [{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}]
  - type_die: long
    signature: 2
    dies:
      - tag: type_unit
        stmt_list: {sec_offset: 0}
        children: [{tag: base_type, label: long, name: long, encoding: signed, byte_size: 4}]
