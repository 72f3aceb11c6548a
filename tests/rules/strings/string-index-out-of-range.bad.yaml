# error: has the index 3, but the unit's table in .debug_str_offsets has 1 entry
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: {raw: 3}}, encoding: signed, byte_size: 4}]
  - dies: [{tag: compile_unit, name: {strx1: b.c}}]
