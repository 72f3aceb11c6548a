# warning: reads arg1 from rsi, but it is in rdx (it also fails with BTF)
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
          - {name: y, type: int, location: reg1}
        address: 0x1000
        bundles:
          - {size: 8, ops: [{at: a.c:11}]}
          - {id: later, size: 8, ops: [{at: a.c:12}]}
