# The range lists of the block and of the copy of g are empty. They are not looked through and own nothing, so
# neither do the copies inside them (rule 3).
#
# dwlint: op-mask-owns-nothing
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     main[f.h:11]
# ask 0x1000[2]     main[h.h:31]
# ask 0x1000[3]     main[main.c:4]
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
          - {tag: subprogram, label: h, name: h, inline: inlined, decl_file: h.h, decl_line: 30}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - tag: lexical_block
                ranges: []
                children:
                  - tag: inlined_subroutine
                    abstract_origin: f
                    call_file: main.c
                    call_line: 3
                    low_pc: 0x1000
                    high_pc: 16
                    VLIW_op_masks: 01 02
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: main.c
                call_line: 5
                ranges: []
                children:
                  - tag: inlined_subroutine
                    abstract_origin: h
                    call_file: g.h
                    call_line: 22
                    low_pc: 0x1000
                    high_pc: 16
                    VLIW_op_masks: 01 04
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: h.h:31}
        - {address: 0x1000, op_index: 3, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
