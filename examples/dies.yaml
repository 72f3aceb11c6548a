# DIEs stated one by one: a compilation unit with indexed forms, a partial unit and a type unit.
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x20}
symbols:
  - {name: area, address: .text, size: 0x20}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: area.c}
        comp_dir: /src
        language: C11
        low_pc: {addrx: area}
        high_pc: 0x20
        children:
          - {tag: imported_unit, import: shared}
          - tag: subprogram
            name: area
            decl_file: area.c
            decl_line: {udata: 3}
            external: true
            type: int
            low_pc: area
            high_pc: 0x20
            frame_base: call_frame_cfa
            sibling: next
            children:
              - tag: formal_parameter
                name: box
                type: box
                location:
                  - offset_pair 0 8 (reg5)
                  - offset_pair 8 0x20 (entry_value (reg5), stack_value)
              - tag: lexical_block
                ranges: {rnglistx: [offset_pair 4 8, startx_length area+0x10 8]}
                children:
                  - {tag: variable, name: side, type: int, location: fbreg -20}
          - {tag: variable, name: sides, type: int, const_value: 4}
    lines:
      rows:
        - {address: area, at: area.c:3}
        - {address: area+4, at: area.c:4:7, prologue_end: true}
        - {address: area+0x10, line: 5}
        - {address: area+0x20, end_sequence: true}
    aranges: {ranges: [[area, 0x20]]}

  - dies:
      - tag: partial_unit
        label: shared
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}

  - type_die: box
    dies:
      - tag: type_unit
        language: C11
        children:
          - tag: structure_type
            label: box
            name: box
            byte_size: 8
            children:
              - {tag: member, name: w, type: short, data_member_location: 0}
              - {tag: member, name: h, type: short, data_member_location: 4}
          - {tag: base_type, label: short, name: short, encoding: signed, byte_size: 2}
