# note: reads rsi over its whole scope, but the call of `g` at 0x1013 (f+0x3) may overwrite rsi
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    types: [{name: long, base: signed, size: 8}]
    functions:
      - name: g
        decl: t.c:10
        address: 0x1000
        bundles:
          - ops: [{at: t.c:11, bytes: 31 f6}] # xor %esi,%esi
          - ops: [{at: t.c:12, bytes: c3}] # ret
      - name: f
        decl: t.c:1
        address: 0x1010
        variables: [{name: n, type: long, decl: t.c:2, location: reg4}]
        bundles:
          - ops: [{at: t.c:2, bytes: 50}] # push %rax
          - ops: [{at: t.c:3, bytes: 8b 37}] # mov (%rdi),%esi, which is only an argument
          - ops: [{at: t.c:3, bytes: e8 e8 ff ff ff}] # call g
          - ops: [{at: t.c:4, bytes: 5e}] # pop %rsi, which only frees the stack
          - ops: [{at: t.c:5, bytes: c3}] # ret
