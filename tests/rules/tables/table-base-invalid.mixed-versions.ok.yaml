version: 1
target: {machine: x86-64}
units:
  - string_offsets: {header: {version: 5}}
    dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
  - {version: 4, abbreviations: {table: older}, dies: [{tag: compile_unit, name: b.c}]}
