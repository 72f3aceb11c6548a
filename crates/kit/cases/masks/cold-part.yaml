# The linker put a function's cold part before its hot part, so the entries descend from one line sequence to
# the next. The masks follow the order encoded (rule 2), not the order of the addresses.
#
# ask 0x1000[0-1]   f[f.h:15] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:8]
# ask 0x1010[0]     nothing
# ask 0x1020[0]     main[main.c:2]
# ask 0x1020[1-3]   f[f.h:11] @ main[main.c:3]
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
        ranges: [start_length 0x1020 0x10, start_length 0x1000 0x10]
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            ranges: [start_length 0x1020 0x10, start_length 0x1000 0x10]
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                ranges: [start_length 0x1020 0x10, start_length 0x1000 0x10]
                VLIW_op_masks: 01 0e 03
    lines:
      rows:
        - {address: 0x1020, op_index: 0, at: main.c:2}
        - {address: 0x1020, op_index: 1, at: f.h:11}
        - {address: 0x1030, end_sequence: true}
        - {address: 0x1000, op_index: 0, at: f.h:15}
        - {address: 0x1000, op_index: 2, at: main.c:8}
        - {address: 0x1010, end_sequence: true}
