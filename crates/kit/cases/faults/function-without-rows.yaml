# No sequence covers the function bare. Its position is unknown, and its scopes and call positions still apply
# (Lookup, step 1).
#
# dwlint: owner-change-without-row
# ask 0x1000[0-3]   main[main.c:2]
# ask 0x1010[0]     bare[??:0]
# ask 0x1010[1-3]   f[??:0] @ bare[main.c:9]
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
            high_pc: 0x10
          - tag: subprogram
            name: bare
            decl_file: main.c
            decl_line: 8
            low_pc: 0x1010
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 9
                low_pc: 0x1010
                high_pc: 16
                VLIW_op_masks: 01 0e
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1010, end_sequence: true}
