version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    types: [{name: long, base: signed, size: 8}]
    functions:
      - name: g
        decl: t.c:10
        address: 0x1000
        cfi: []
        bundles:
          - ops: [{at: t.c:11, bytes: c3}] # ret
      - name: f
        decl: t.c:1
        address: 0x1010
        frame_base: call_frame_cfa
        cfi: []
        variables:
          - {name: n, type: long, decl: t.c:2, locations: [{from: set, to: freed, location: fbreg -24}]}
        bundles:
          - ops: [{at: t.c:2, bytes: 76 0e}] # jbe trailer
          - ops: [{at: t.c:2, bytes: 48 83 ec 18}] # sub $24,%rsp
          - {id: set, cfi: def_cfa_offset 32, ops: [{at: t.c:3, bytes: e8 e5 ff ff ff}]} # call g
          - ops: [{at: t.c:4, bytes: 48 83 c4 18}] # add $24,%rsp
          - {id: freed, cfi: def_cfa_offset 8, ops: [{at: t.c:4, bytes: c3}]} # ret
          - ops: [{at: t.c:1, bytes: e8 db ff ff ff}] # trailer: call g
          - ops: [{at: t.c:1, bytes: eb e9}] # jmp f
frames:
  - {return_address_register: 16, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
