# The split unit of split-dwarf.yaml. Addresses and files are indexes into the skeleton's tables.
version: 1
elf: {type: rel}
target: {machine: x86-64}
units:
  - type: split_compile
    dwo_id: 0x1234
    dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: 2, decl_line: 10}
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: 3, decl_line: 20}
          - tag: subprogram
            name: main
            low_pc: {addrx: {raw: 0}}
            high_pc: 0x40
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: 1
                call_line: 3
                ranges: [base_addressx (raw 0), offset_pair 0 0x10, offset_pair 0x10 0x20, offset_pair 0x20 0x30]
                VLIW_op_masks: 01 02 0f 0d
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: 1
                call_line: 5
                low_pc: {addrx: {raw: 1}}
                high_pc: 16
                VLIW_op_masks: 01 02
