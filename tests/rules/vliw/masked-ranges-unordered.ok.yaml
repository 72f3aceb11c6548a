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
          - {id: f, function: f, call: t.c:3, die: {ranges: [start_length 0x1000 16, start_length 0x1010 16], VLIW_op_masks: 01 02 07}}
        bundles:
          - ops: [{at: t.c:2}, {at: t.c:11, in: f}, {at: t.c:4}]
          - ops: [{at: t.c:12, in: f}]
          - ops: [{at: t.c:6}]
