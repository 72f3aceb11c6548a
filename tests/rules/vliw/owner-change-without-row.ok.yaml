version: 1
target: {machine: ia64, max_ops: 3, min_inst_length: 16}
units:
  - name: t.c
    functions:
      - {name: f, decl: t.c:10}
      - name: main
        decl: t.c:1
        address: 0x1000
        inlines:
          - {id: f, function: f, call: t.c:3, die: {VLIW_op_masks: 01 06}}
        bundles:
          - ops: [{at: t.c:2}, {at: t.c:11, in: f}]
          - ops: [{at: t.c:6}]
