# warning: DW_AT_low_pc of DW_TAG_label `out` is 0x100
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - name: f
        decl: t.c:1
        address: 0x1000
        die: {children: [{tag: label, name: out, low_pc: f+2}]}
        bundles:
          - ops: [{at: t.c:2, bytes: 48 89 f8}] # mov %rdi,%rax
          - ops: [{at: t.c:3, bytes: c3}] # ret
