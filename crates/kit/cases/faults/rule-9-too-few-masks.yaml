# f has three entries and two masks. No mask can be trusted, not even the first two.
#
# dwlint: op-masks-stale
# ask 0x1000[0]     inexact main[main.c:2] or f[main.c:2] @ main[main.c:3]
# ask 0x1000[1]     inexact main[f.h:11] or f[f.h:11] @ main[main.c:3]
# ask 0x1010[0]     inexact main[f.h:12] or f[f.h:12] @ main[main.c:3]
# ask 0x1020[0]     inexact main[f.h:13] or f[f.h:13] @ main[main.c:3]
# ask 0x1020[1]     inexact g[g.h:21] @ main[main.c:5] or f[g.h:21] @ main[main.c:3]
# ask 0x1030[0-3]   main[main.c:6]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x40
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                ranges: [base_address 0x1000, offset_pair 0 0x10, offset_pair 0x10 0x20, offset_pair 0x20 0x30]
                VLIW_op_masks: 01 02 0f
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: main.c
                call_line: 5
                low_pc: 0x1020
                high_pc: 16
                VLIW_op_masks: 01 02
    lines:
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
