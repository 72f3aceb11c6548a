# Bytes that do not read as a function are not judged.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        bundles:
          - {size: 1, ops: [{at: t.c:2}]}
          - {size: 3, ops: [{at: t.c:3}]}
      - name: g
        decl: t.c:5
        address: 0x1010
        bundles:
          - ops: [{at: t.c:6, bytes: 01 02 03}]
          - ops: [{at: t.c:7, bytes: 04 05 06}]
