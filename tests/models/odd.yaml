# What real compilers seldom write, and text that must stay text.
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - {name: .rodata, address: 0x2000, bytes: 01 02}
  - {name: .debug_macinfo, data: [u8 1, uleb128 3, string (ODD (a, b)), u8 0]}
symbols:
  - {name: "operator+", address: .text, size: 8}
  - {name: "operator-", address: .text+8, size: 8}
units:
  - version: 2
    dies:
      - tag: compile_unit
        name: "*/ \"a\\b\" #: {x}\n\e[2J é.c"
        producer: {string: {bytes: ff fe 0a}}
        low_pc: .text
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: NULL, encoding: signed, byte_size: {indirect: {udata: "4:3"}}}
          - {tag: variable, name: "12", type: int, location: [offset_pair 0 4 (reg1), start_length .text+8 4 (reg2)]}
          - {tag: variable, name: "true", const_value: "", decl_file: {bytes: 31 32}}
          - {tag: 0x5555, 0x3333: [1, 2], attributes: [{name: a}, {name: b}], children: []}
  - version: 4
    dwarf64: true
    dies:
      - tag: compile_unit
        children:
          - {tag: variable, type: int, abbrev: 300, location: [addr .rodata+1, call_ref int, implicit_value (01 02)]}
          - {tag: variable, type: signed, const_value: -5}
  - dies:
      - tag: compile_unit
        name: b.c
        children:
          - tag: variable
            decl_file: {implicit_const: "C:\\b.h"}
            location: [label top, dup, bra done, convert wide, skip top, label done, convert wide:4]
            const_value: {data16: 000102030405060708090a0b0c0d0e0f}
            description: {string: ".......................................................................................................................
              ............"}
          - {tag: base_type, label: wide, byte_size: 16, name: {strx3: wide}}
          - {tag: variable, type: {ref_udata: wide}, location: {loclistx: [default_location (reg0), startx_endx .text .text+4 ()]}}
    lines:
      line_range: 3
      files: [{path: b.c, MD5: 000102030405060708090a0b0c0d0e0f}]
      rows:
        - {address: .text, at: b.c:900:2, isa: 3, discriminator: 200, basic_block: true}
        - {address: .text+0x30, line: 1, is_stmt: false, epilogue_begin: true}
        - {address: .text+0x40, end_sequence: true}
  - {version: 4, type_die: signed, dies: [{tag: type_unit, children: [{tag: base_type, label: signed, byte_size: 1}]}]}
