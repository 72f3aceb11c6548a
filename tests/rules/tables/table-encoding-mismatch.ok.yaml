version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: {raw: 0}}
        str_offsets_base: table
        children: [{tag: base_type, name: int, encoding: signed, byte_size: 4}]
  - {dwarf64: false, string_offsets: {label: table, entries: [a.c]}}
