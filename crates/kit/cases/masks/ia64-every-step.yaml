# IA-64's convention applies with DW_AT_VLIW_version too, and in every step (Lookup). The sum of the address
# and the slot finds the subprogram and the sequence, which change at 0x1012. A bundle has three slots.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2]     main[main.c:4]
# ask 0x1000[3]     error
# ask 0x1010[0-1]   main[main.c:6]
# ask 0x1010[2]     next[main.c:9]
# ask 0x1020[0]     nothing
# ask 0x1020[1-2]   last[main.c:13]
version: 1
target: {machine: ia64, max_ops: 1, min_inst_length: 1}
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
            high_pc: 0x12
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                low_pc: 0x1001
                high_pc: 1
          - tag: subprogram
            name: next
            decl_file: main.c
            decl_line: 8
            low_pc: 0x1012
            high_pc: 0xe
          - tag: subprogram
            name: last
            decl_file: main.c
            decl_line: 12
            low_pc: 0x1021
            high_pc: 0xf
    lines:
      rows:
        - {address: 0x1000, at: main.c:2}
        - {address: 0x1001, at: f.h:11}
        - {address: 0x1002, at: main.c:4}
        - {address: 0x1010, at: main.c:6}
        - {address: 0x1012, end_sequence: true}
        - {address: 0x1012, at: main.c:9}
        - {address: 0x1020, end_sequence: true}
        - {address: 0x1021, at: main.c:13}
        - {address: 0x1030, end_sequence: true}
