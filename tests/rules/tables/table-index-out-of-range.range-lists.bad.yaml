# error: table in .debug_rnglists has 1 entry
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - range_lists: {label: table, offsets: [code], entries: [label code, start_length 0x1000 0x10, end_of_list]}
    dies: [{tag: compile_unit, name: a.c, low_pc: 0, ranges: {rnglistx: {raw: 1}}, rnglists_base: table}]
