# note: 2 functions or clones have its name
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    types: [{name: int, base: signed, size: 4}]
    functions:
      - name: f
        decl: a.c:10:5
        parameters:
          - {name: x, type: int, location: reg5}
        address: 0x1000
        bundles:
          - {size: 8, ops: [{at: a.c:11}]}
          - {id: later, size: 8, ops: [{at: a.c:12}]}
      - name: f.isra.0
        decl: a.c:10:5
        parameters:
          - {name: x, location: reg5}
        origin: f
        address: 0x1010
        bundles:
          - {size: 8, ops: [{at: a.c:11}]}
          - {id: later, size: 8, ops: [{at: a.c:12}]}
