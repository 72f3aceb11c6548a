# error: entry 1 of a table of string offsets is 0x999
version: 1
target: {machine: x86-64}
sections: [{name: .debug_str_offsets, patches: [{at: 12, bytes: 99 09}]}]
units:
  - string_offsets: {entries: [a.c, spare]}
    dies: [{tag: compile_unit, name: {strx1: a.c}}]
