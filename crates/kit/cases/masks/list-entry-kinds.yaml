# Every kind of entry in a DWARF 5 range list, which DW_FORM_rnglistx names. Neither kind of base address
# entry takes a mask (rule 2).
#
# ask 0x1000[0]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[1-3]   main[main.c:2]
# ask 0x1010[0]     main[main.c:2]
# ask 0x1010[1]     f[f.h:12] @ main[main.c:3]
# ask 0x1010[2-3]   main[main.c:4]
# ask 0x1020[0-1]   main[main.c:4]
# ask 0x1020[2]     f[f.h:13] @ main[main.c:3]
# ask 0x1020[3]     main[main.c:5]
# ask 0x1030[0-2]   main[main.c:5]
# ask 0x1030[3]     f[f.h:14] @ main[main.c:3]
# ask 0x1040[0-1]   f[f.h:15] @ main[main.c:3]
# ask 0x1040[2-3]   main[main.c:6]
# ask 0x1050[0]     main[main.c:6]
# ask 0x1050[1-2]   f[f.h:16] @ main[main.c:3]
# ask 0x1050[3]     main[main.c:7]
# ask 0x1060[0-1]   main[main.c:7]
# ask 0x1060[2-3]   f[f.h:17] @ main[main.c:3]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x70}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x70
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x70
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                ranges:
                  rnglistx:
                    - offset_pair 0 0x10          # from the unit's low_pc
                    - start_end 0x1010 0x1020
                    - start_length 0x1020 0x10
                    - startx_endx 0x1030 0x1040
                    - startx_length 0x1040 0x10
                    - base_addressx 0x1050
                    - offset_pair 0 0x10
                    - base_address 0x1060
                    - offset_pair 0 0x10
                VLIW_op_masks: 01 01 02 04 08 03 06 0c
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: f.h:11}
        - {address: 0x1000, op_index: 1, at: main.c:2}
        - {address: 0x1010, op_index: 0, at: main.c:2}
        - {address: 0x1010, op_index: 1, at: f.h:12}
        - {address: 0x1010, op_index: 2, at: main.c:4}
        - {address: 0x1020, op_index: 0, at: main.c:4}
        - {address: 0x1020, op_index: 2, at: f.h:13}
        - {address: 0x1020, op_index: 3, at: main.c:5}
        - {address: 0x1030, op_index: 0, at: main.c:5}
        - {address: 0x1030, op_index: 3, at: f.h:14}
        - {address: 0x1040, op_index: 0, at: f.h:15}
        - {address: 0x1040, op_index: 2, at: main.c:6}
        - {address: 0x1050, op_index: 0, at: main.c:6}
        - {address: 0x1050, op_index: 1, at: f.h:16}
        - {address: 0x1050, op_index: 3, at: main.c:7}
        - {address: 0x1060, op_index: 0, at: main.c:7}
        - {address: 0x1060, op_index: 2, at: f.h:17}
        - {address: 0x1070, end_sequence: true}
