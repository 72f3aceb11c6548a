# DW_AT_low_pc alone is no range (rule 2). The copy of f and the block in it are looked through, and the
# subprogram stub covers nothing.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     g[g.h:21] @ f[f.h:12] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:4]
# ask 0x1010[0-3]   main[main.c:6]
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
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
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
                children:
                  - tag: lexical_block
                    low_pc: 0x1010
                    children:
                      - tag: inlined_subroutine
                        abstract_origin: g
                        call_file: f.h
                        call_line: 12
                        low_pc: 0x1000
                        high_pc: 16
                        VLIW_op_masks: 01 02
          - tag: subprogram
            name: stub
            low_pc: 0x1010
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: g.h:21}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
