# The masks in DW_FORM_block1, block2 and block4. Those of g are wider than they need be, and the width of h
# is a padded LEB128.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2]     g[g.h:21] @ main[main.c:5]
# ask 0x1000[3]     h[h.h:31] @ main[main.c:7]
# ask 0x1010[0]     h[h.h:32] @ main[main.c:7]
# ask 0x1010[1]     g[g.h:22] @ main[main.c:5]
# ask 0x1010[2-3]   main[main.c:8]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - {tag: subprogram, label: h, name: h, inline: inlined, decl_file: h.h, decl_line: 30}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                low_pc: 0x1000
                high_pc: 16
                VLIW_op_masks: {block1: 01 02}
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: main.c
                call_line: 5
                ranges: [offset_pair 0 0x10, offset_pair 0x10 0x20]
                VLIW_op_masks: {block2: 03 04 00 00 02 00 00}
              - tag: inlined_subroutine
                abstract_origin: h
                call_file: main.c
                call_line: 7
                ranges: [offset_pair 0 0x10, offset_pair 0x10 0x20]
                VLIW_op_masks: {block4: 81 00 08 01}
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: g.h:21}
        - {address: 0x1000, op_index: 3, at: h.h:31}
        - {address: 0x1010, op_index: 0, at: h.h:32}
        - {address: 0x1010, op_index: 1, at: g.h:22}
        - {address: 0x1010, op_index: 2, at: main.c:8}
        - {address: 0x1020, end_sequence: true}
