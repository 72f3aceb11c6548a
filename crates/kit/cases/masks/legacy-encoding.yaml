# The legacy encoding, with no op_index and no masks. Each whole bundle has the chain of its first operation.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1010[0]     g[g.h:22] @ main[main.c:5]
# ask 0x1020[0]     main[main.c:6]
# ask 0x1040[0]     main[main.c:6]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
encoding: legacy
units:
  - name: main.c
    functions:
      - {name: f, decl: f.h:10}
      - {name: g, decl: g.h:20}
      - name: main
        decl: main.c:1
        address: 0x1000
        inlines:
          - {id: f, function: f, call: main.c:3}
          - {id: g, function: g, call: main.c:5}
        bundles:
          - ops: [{at: main.c:2}, {at: main.c:2}, {at: f.h:11, in: f}, {at: g.h:21, in: g}]
          - ops: [{at: g.h:22, in: g}, {at: f.h:12, in: f}]
          - ops: [{at: main.c:6}, {at: main.c:6}]
          - ops: [{at: main.c:6}]
          - ops: [{at: main.c:6}, {at: main.c:7}]
