version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        bundles:
          - ops: [{at: t.c:2, bytes: f0 ff 0f}] # lock decl (%rdi)
          - ops: [{at: t.c:4, bytes: c3}] # ret
