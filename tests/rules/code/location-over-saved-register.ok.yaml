# The slot ends where the return address starts.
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
        variables: [{name: n, type: long, decl: t.c:2, location: breg7 0}]
        bundles:
          - ops: [{at: t.c:2, bytes: 50}] # push %rax
          - ops: [{at: t.c:3, bytes: e8 ea ff ff ff}] # call g
          - ops: [{at: t.c:4, bytes: 59}] # pop %rcx
          - ops: [{at: t.c:5, bytes: c3}] # ret
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1010
    size: 8
    instructions: [advance_loc 1, def_cfa_offset 16, advance_loc 6, def_cfa_offset 8]
