version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        bundles:
          - ops: [{at: t.c:2, bytes: 20 c0 00 78}] # r0 = #1
          - ops: [{at: t.c:3, bytes: 00 c0 9f 52}] # jumpr r31
