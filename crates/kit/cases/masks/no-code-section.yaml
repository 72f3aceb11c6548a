# The file has no executable section, so no address lies below its code, and not even the function at 0 is
# discarded (rule 2).
#
# ask 0x0[0-3]      reset[main.c:9]
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:4]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .data, address: 0x8000, size: 0x10}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0
        ranges: [start_length 0 16, start_length 0x1000 0x20]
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
          - tag: subprogram
            name: reset
            decl_file: main.c
            decl_line: 8
            low_pc: 0x0
            high_pc: 0x10
    lines:
      rows:
        - {address: 0x0, op_index: 0, at: main.c:9}
        - {address: 0x10, end_sequence: true}
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
