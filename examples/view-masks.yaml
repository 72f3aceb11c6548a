# The example of spec/view-masks.md. `g` leaves no instruction, and `f` ends at a view.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: main.c
    functions:
      - {name: f, decl: main.c:10}
      - {name: g, decl: main.c:20}
      - name: main
        decl: main.c:1
        address: 0x1000
        inlines:
          - {id: g, function: g, call: main.c:2}
          - {id: f, function: f, call: main.c:3, entry: start}
        bundles:
          - {size: 16, ops: [{at: main.c:1}]}
          - size: 16
            ops:
              - views: [{at: main.c:2}, {at: main.c:21, in: g}, {at: main.c:10, in: f, id: start}]
                at: main.c:11
                in: f
          - {size: 16, ops: [{at: main.c:12, in: f}]}
          - size: 16
            ops:
              - views: [{at: main.c:13, in: f}]
                at: main.c:4
