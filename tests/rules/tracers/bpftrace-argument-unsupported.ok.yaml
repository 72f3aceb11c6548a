version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    types: [{name: int, base: signed, size: 4}]
    functions:
      - name: f
        decl: a.c:10:5
        parameters:
          - {name: a, type: int, location: reg5}
          - {name: b, type: int, location: reg4}
          - {name: c, type: int, location: reg1}
          - {name: d, type: int, location: reg2}
          - {name: e, type: int, location: reg8}
          - {name: g, type: int, location: reg9}
        address: 0x1000
        bundles:
          - {size: 8, ops: [{at: a.c:11}]}
          - {id: later, size: 8, ops: [{at: a.c:12}]}
