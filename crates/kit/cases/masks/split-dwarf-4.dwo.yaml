# The split unit of split-dwarf-4.yaml. Addresses and files are indexes into the skeleton's tables.
version: 1
elf: {type: rel}
target: {machine: x86-64}
units:
  - type: split_compile
    version: 4
    dies:
      - tag: compile_unit
        name: main.c
        language: C99
        GNU_dwo_id: {data8: 0x1234}
        VLIW_version: 1
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: 2, decl_line: 10}
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: 3, decl_line: 20}
          - tag: subprogram
            name: main
            low_pc: {GNU_addr_index: {raw: 0}}
            high_pc: 0x40
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: 1
                call_line: 3
                ranges: {sec_offset: 0}
                VLIW_op_masks: 01 02 0f 0d
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: 1
                call_line: 5
                low_pc: {GNU_addr_index: {raw: 1}}
                high_pc: 16
                VLIW_op_masks: 01 02
