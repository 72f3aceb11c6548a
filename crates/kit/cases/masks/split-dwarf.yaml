# Split DWARF 5. DW_AT_VLIW_version and the masks are on the split unit, in the .dwo file. The line table is
# the skeleton's.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:4]
# ask 0x1010[0-3]   f[f.h:12] @ main[main.c:3]
# ask 0x1020[0]     f[f.h:13] @ main[main.c:3]
# ask 0x1020[1]     g[g.h:21] @ main[main.c:5]
# ask 0x1020[2-3]   f[f.h:14] @ main[main.c:3]
# ask 0x1030[0-3]   main[main.c:6]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dwo_id: 0x1234
    addresses: {label: addresses, entries: [0x1000, 0x1020]}
    dies:
      - tag: skeleton_unit
        dwo_name: split-dwarf.dwo
        comp_dir: .
        addr_base: addresses
        low_pc: 0x1000
        high_pc: 0x40
    lines:
      files: [main.c, main.c, f.h, g.h]
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: f.h:12}
        - {address: 0x1020, op_index: 0, at: f.h:13}
        - {address: 0x1020, op_index: 1, at: g.h:21}
        - {address: 0x1020, op_index: 2, at: f.h:14}
        - {address: 0x1030, op_index: 0, at: main.c:6}
        - {address: 0x1040, end_sequence: true}
