# error: a table of .debug_rnglists has version 4
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - range_lists: {header: {version: 4}}
    dies: [{tag: compile_unit, name: a.c, low_pc: 0, ranges: [start_length 0x1000 0x10]}]
