version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    dwarf64: true
    lines: {dwarf64: true}
    functions: [{name: f, address: 0x1000, bundles: [{size: 4, ops: [{at: a.c:2}]}]}]
