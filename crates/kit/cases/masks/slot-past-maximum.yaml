# A slot that is not below its own unit's maximum is an error (Lookup). The three units have the maximums 4, 2
# and 1. The last has no DW_AT_VLIW_version, and its machine is not IA-64.
#
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[3]     main[main.c:4]
# ask 0x1000[4]     error
# ask 0x1010[255]   error
# ask 0x1020[1]     two[two.c:2]
# ask 0x1020[2]     error
# ask 0x1030[0]     one[one.c:2]
# ask 0x1030[1-2]   error
version: 1
target: {machine: i386, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x40}]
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
  - dies:
      - tag: compile_unit
        name: two.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1020
        high_pc: 0x10
        children:
          - tag: subprogram
            name: two
            decl_file: two.c
            decl_line: 1
            low_pc: 0x1020
            high_pc: 0x10
    lines:
      max_ops: 2
      rows:
        - {address: 0x1020, op_index: 0, at: two.c:2}
        - {address: 0x1030, end_sequence: true}
  - dies:
      - tag: compile_unit
        name: one.c
        language: C99
        low_pc: 0x1030
        high_pc: 0x10
        children:
          - tag: subprogram
            name: one
            decl_file: one.c
            decl_line: 1
            low_pc: 0x1030
            high_pc: 0x10
    lines:
      max_ops: 1
      rows:
        - {address: 0x1030, op_index: 0, at: one.c:2}
        - {address: 0x1040, end_sequence: true}
