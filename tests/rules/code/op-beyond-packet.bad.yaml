# warning: has op_index 1, but the packet at 0x1000 has 1 operation
version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        bundles:
          - ops:
              - {at: t.c:2, bytes: 00 40 00 7f} # nop
              - {at: t.c:3, bytes: 00 c0 9f 52} # jumpr r31
