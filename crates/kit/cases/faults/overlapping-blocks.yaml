# Two lexical blocks cover the same code in a unit without DW_AT_VLIW_version. The two paths differ only in
# blocks, so they give one chain, which is exact (Lookup).
#
# dwlint: shared-bundle-without-masks
# ask 0x1000[0-3]   exact main[main.c:2]
# ask 0x1010[0-3]   exact main[main.c:6]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - tag: lexical_block
                low_pc: 0x1000
                high_pc: 0x20
              - tag: lexical_block
                low_pc: 0x1000
                high_pc: 16
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
