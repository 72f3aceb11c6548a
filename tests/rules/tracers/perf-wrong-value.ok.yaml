version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    types: [{name: int, base: signed, size: 4}]
    functions:
      - name: f
        decl: a.c:10:5
        variables:
          - {name: x, type: int, location: [breg5 1, deref_size 4, stack_value]}
        address: 0x1000
        bundles:
          - {size: 8, ops: [{at: a.c:11}]}
          - {id: later, size: 8, ops: [{at: a.c:12}]}
