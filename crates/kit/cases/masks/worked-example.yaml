# The example of the proposal, in the portable encoding: a row for every operation.
#
# ask 0x1000[0]     main[t.c:2]
# ask 0x1000[1]     f[t.c:11] @ main[t.c:3]
# ask 0x1000[2]     main[t.c:4]
# ask 0x1010[0-2]   f[t.c:12] @ main[t.c:3]
# ask 0x1020[0]     f[t.c:13] @ main[t.c:3]
# ask 0x1020[1]     main[t.c:5]
# ask 0x1020[2]     f[t.c:14] @ main[t.c:3]
# ask 0x102f[2]     f[t.c:14] @ main[t.c:3]
# ask 0x1030[0-2]   main[t.c:6]
version: 1
target: {machine: x86-64, max_ops: 3, min_inst_length: 16}
units:
  - name: t.c
    functions:
      - {name: f, decl: t.c:10}
      - name: main
        decl: t.c:1
        address: 0x1000
        inlines:
          - {id: f, function: f, call: t.c:3}
        bundles:
          - ops: [{at: t.c:2}, {at: t.c:11, in: f}, {at: t.c:4}]
          - ops: [{at: t.c:12, in: f}]
          - ops: [{at: t.c:13, in: f}, {at: t.c:5}, {at: t.c:14, in: f}]
          - ops: [{at: t.c:6}]
