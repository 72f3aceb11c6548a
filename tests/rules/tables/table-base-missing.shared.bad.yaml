# error: the unit has no DW_AT_str_offsets_base
version: 1
target: {machine: x86-64}
units:
  - dies: [{tag: compile_unit, name: {strx1: a.c}, str_offsets_base: null}]
  - dies: [{tag: compile_unit, name: {strx1: b.c}, str_offsets_base: null}]
