# A function for the invented machine of acme.yaml, which gives the shape of its bundles and its registers.
# One bundle holds operations from two inlined calls, so their scopes have op masks.
version: 1
target: {machine: acme.yaml}
format: rel
frames:
  - {data_alignment_factor: -3, return_address_register: lr, instructions: [def_cfa sp 0]}
units:
  - name: filter.c
    types:
      - {name: int, base: signed, size: 3}
    functions:
      - {name: load, decl: dsp.h:1}
      - {name: mac, decl: dsp.h:5}
      - name: filter
        decl: filter.c:1
        address: 0x10000
        parameters: [{name: sample, type: int, location: reg r4}]
        variables:
          - {name: sum, type: int, location: reg acc1}
          - {name: saved, type: int, location: breg sp 3}
        inlines:
          - {id: load, function: load, call: filter.c:2:9}
          - {id: mac, function: mac, call: filter.c:3:9}
        cfi: []
        bundles:
          - ops: [{at: filter.c:1:1}]
          - size: 6
            cfi: [def_cfa_offset 6, offset lr 1]
            ops:
              - {at: dsp.h:2:3, in: load}
              - {at: dsp.h:6:3, in: mac}
              - {at: filter.c:4:3}
          - ops: [{at: filter.c:5:1}]
