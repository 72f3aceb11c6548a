# Two sequences and one subprogram cover the code, as when lld leaves only the rows of a function that it
# folds. Different rows give a chain each. Where the rows agree, the one chain is inexact (Lookup).
#
# ask 0x1000[0]     ambiguous main[main.c:2] or main[main.c:12]
# ask 0x1000[1]     inexact f[f.h:11] @ main[main.c:3]
# ask 0x1010[0]     ambiguous main[main.c:6] or main[main.c:16]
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
                VLIW_op_masks: 01 02
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
        - {address: 0x1000, op_index: 0, at: main.c:12}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:14}
        - {address: 0x1010, op_index: 0, at: main.c:16}
        - {address: 0x1020, end_sequence: true}
