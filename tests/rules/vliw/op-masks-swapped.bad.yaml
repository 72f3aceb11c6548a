# warning: whose line 11 lies in `f`
version: 1
target: {machine: ia64, max_ops: 3, min_inst_length: 16}
units:
  - name: t.c
    functions:
      - {name: f, decl: t.c:10}
      - {name: g, decl: t.c:20}
      - name: main
        decl: t.c:1
        address: 0x1000
        inlines:
          - {id: f, function: f, call: t.c:3, die: {VLIW_op_masks: 01 04}}
          - {id: g, function: g, call: t.c:4, die: {VLIW_op_masks: 01 02}}
        bundles:
          - ops: [{at: t.c:2}, {at: t.c:11, in: f}, {at: t.c:21, in: g}]
          - ops: [{at: t.c:6}]
