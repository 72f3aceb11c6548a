# A big-endian file with masks of two bytes, which keep their order: slots 0 to 7 come first.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-6]   main[main.c:4]
# ask 0x1000[7-8]   f[f.h:12] @ main[main.c:3]
# ask 0x1000[9-11]  main[main.c:5]
# ask 0x1010[0-9]   main[main.c:6]
# ask 0x1010[10-11] f[f.h:13] @ main[main.c:3]
version: 1
target: {machine: powerpc, max_ops: 12, min_inst_length: 16}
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
                ranges: [offset_pair 0 0x10, offset_pair 0x10 0x20]
                VLIW_op_masks: 02 82 01 00 0c
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1000, op_index: 7, at: f.h:12}
        - {address: 0x1000, op_index: 9, at: main.c:5}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1010, op_index: 10, at: f.h:13}
        - {address: 0x1020, end_sequence: true}
