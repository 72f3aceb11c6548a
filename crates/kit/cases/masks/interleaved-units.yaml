# The code of the second unit lies between the two ranges of the first. Each address has the rows, scopes and
# maximum of the unit that covers it (Lookup).
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1010[0-4]   other[other.c:2]
# ask 0x1010[5-7]   g[g.h:21] @ other[other.c:3]
# ask 0x1020[0-3]   last[main.c:9]
# ask 0x1030[0]     nothing
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x30}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0
        ranges: [start_length 0x1000 16, start_length 0x1020 16]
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
        - {address: 0x1010, end_sequence: true}
        - {address: 0x1020, op_index: 0, at: main.c:9}
        - {address: 0x1030, end_sequence: true}
  - dies:
      - tag: compile_unit
        name: other.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1010
        high_pc: 0x10
        children:
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - tag: subprogram
            name: other
            decl_file: other.c
            decl_line: 1
            low_pc: 0x1010
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: other.c
                call_line: 3
                low_pc: 0x1010
                high_pc: 16
                VLIW_op_masks: 01 e0
    lines:
      max_ops: 8
      rows:
        - {address: 0x1010, op_index: 0, at: other.c:2}
        - {address: 0x1010, op_index: 5, at: g.h:21}
        - {address: 0x1020, end_sequence: true}
