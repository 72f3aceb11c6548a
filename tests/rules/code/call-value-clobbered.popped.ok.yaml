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
          - ops: [{at: t.c:11, bytes: c3}] # ret
      - name: f
        decl: t.c:1
        address: 0x1010
        bundles:
          - ops: [{at: t.c:2, bytes: 53}] # push %rbx
          - ops: [{at: t.c:2, bytes: 48 89 fb}] # mov %rdi,%rbx
          - ops: [{at: t.c:3, bytes: 48 89 df}] # mov %rbx,%rdi
          - ops: [{at: t.c:3, bytes: 5b}] # pop %rbx
          - ops:
              - at: t.c:3
                bytes: eb e6 # jmp g
                call: {function: g, tail: true, parameters: [{location: reg5, value: entry_value (reg5)}]}
