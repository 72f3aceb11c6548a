version: 1
target: {machine: x86-64}
units:
  - string_offsets: {entries: [a.c, spare]}
    dies: [{tag: compile_unit, name: {strx1: a.c}}]
