# The copy of f lies outside the range of the block around it, and so owns nothing (rule 3). The maximum is 1,
# but the unit has DW_AT_VLIW_version, so a reader may not look through the block.
#
# dwlint: op-mask-owns-nothing
# ask 0x1000[0]     main[main.c:2]
# ask 0x1010[0]     main[f.h:11]
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 16}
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
              - tag: lexical_block
                low_pc: 0x1000
                high_pc: 16
                children:
                  - tag: inlined_subroutine
                    abstract_origin: f
                    call_file: main.c
                    call_line: 3
                    low_pc: 0x1010
                    high_pc: 16
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1010, op_index: 0, at: f.h:11}
        - {address: 0x1020, end_sequence: true}
