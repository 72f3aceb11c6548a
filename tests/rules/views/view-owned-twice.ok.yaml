version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - {name: f, decl: t.c:10}
      - {name: g, decl: t.c:20}
      - name: main
        decl: t.c:1
        address: 0x1000
        inlines:
          - {id: g, function: g, call: t.c:2}
          - {id: f, function: f, call: t.c:3, die: {VIEW_masks: 01 04}}
        bundles:
          - {size: 16, ops: [{at: t.c:1}]}
          - {size: 16, ops: [{views: [{at: t.c:2}, {at: t.c:21, in: g}], at: t.c:11, in: f}]}
          - {size: 16, ops: [{at: t.c:4}]}
