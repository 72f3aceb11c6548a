# A location and a frame base in a block form, as Go writes them in DWARF 4.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    version: 4
    types: [{name: long, base: signed, size: 8}]
    functions:
      - name: f
        decl: a.c:1:5
        parameters:
          - {name: plain, type: long, location: reg5}
          - {name: block, type: long, die: {location: {block1: [reg4]}}}
          - {name: slot, type: long, location: fbreg 8}
        die: {frame_base: {block1: [breg7 0]}}
        address: 0x1000
        bundles:
          - {size: 8, ops: [{at: a.c:2}]}
