# note: the table in .debug_line has the 32-bit format, but its unit has the 64-bit format
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    dwarf64: true
    lines: {dwarf64: false}
    functions: [{name: f, address: 0x1000, bundles: [{size: 4, ops: [{at: a.c:2}]}]}]
