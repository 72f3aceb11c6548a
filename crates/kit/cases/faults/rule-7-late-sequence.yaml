# The sequence starts at slot 1, so slot 0 has no row. Its position is unknown, and its scopes still apply
# (Lookup, step 1).
#
# dwlint: bundle-without-first-row
# ask 0x1000[0]     main[??:0]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:4]
# ask 0x1008[0]     main[??:0]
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
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
