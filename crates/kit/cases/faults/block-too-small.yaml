# Neither unit has DW_AT_VLIW_version, and each has a copy outside the range of the block around it. A reader
# may look through the block only in the second, whose maximum is 1 (Lookup).
#
# dwlint: range-outside-parent
# ask 0x1010[0-3]   wide[f.h:11]
# ask 0x1030[0]     any plain[g.h:21] or g[g.h:21] @ plain[plain.c:3]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: wide.c
        language: C99
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: wide
            decl_file: wide.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - tag: lexical_block
                low_pc: 0x1000
                high_pc: 16
                children:
                  - tag: inlined_subroutine
                    abstract_origin: f
                    call_file: wide.c
                    call_line: 3
                    low_pc: 0x1010
                    high_pc: 16
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: wide.c:2}
        - {address: 0x1010, op_index: 0, at: f.h:11}
        - {address: 0x1020, end_sequence: true}
  - dies:
      - tag: compile_unit
        name: plain.c
        language: C99
        low_pc: 0x1020
        high_pc: 0x20
        children:
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - tag: subprogram
            name: plain
            decl_file: plain.c
            decl_line: 1
            low_pc: 0x1020
            high_pc: 0x20
            children:
              - tag: lexical_block
                low_pc: 0x1020
                high_pc: 16
                children:
                  - tag: inlined_subroutine
                    abstract_origin: g
                    call_file: plain.c
                    call_line: 3
                    low_pc: 0x1030
                    high_pc: 16
    lines:
      max_ops: 1
      rows:
        - {address: 0x1020, op_index: 0, at: plain.c:2}
        - {address: 0x1030, op_index: 0, at: g.h:21}
        - {address: 0x1040, end_sequence: true}
