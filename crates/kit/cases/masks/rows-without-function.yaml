# No subprogram covers the bundle at 0x1010, so it has no chain (Lookup, step 2). A reader may give its row,
# as a frame without a function.
#
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1010[0]     any nothing or ??[main.c:6]
# ask 0x1010[1-3]   any nothing or ??[main.c:7]
# ask 0x1020[0-3]   last[main.c:9]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x30}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x30
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                low_pc: 0x1000
                high_pc: 16
                VLIW_op_masks: 01 0e
          - tag: subprogram
            name: last
            decl_file: main.c
            decl_line: 8
            low_pc: 0x1020
            high_pc: 0x10
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1010, op_index: 1, at: main.c:7}
        - {address: 0x1020, op_index: 0, at: main.c:9}
        - {address: 0x1030, end_sequence: true}
