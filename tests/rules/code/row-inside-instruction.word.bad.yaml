# warning: inside the instruction at 0x1000
version: 1
target: {machine: aarch64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        bundles:
          - ops: [{at: t.c:2, bytes: 20 00}] # The halves of mov w0, #1.
          - ops: [{at: t.c:3, bytes: 80 52}]
          - ops: [{at: t.c:4, bytes: c0 03 5f d6}] # ret
