# A skeleton unit and its split unit, in one file. `objcopy --extract-dwo` makes split.dwo of it.
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
units:
  - dwo_id: 0x1234
    dies:
      - {tag: skeleton_unit, dwo_name: split.dwo, comp_dir: ., low_pc: .text, high_pc: 0x10}
    lines:
      rows:
        - {address: .text, at: split.c:2}
        - {address: .text+0x10, end_sequence: true}
  - type: split_compile
    dwo_id: 0x1234
    dies:
      - tag: compile_unit
        name: split.c
        language: C11
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: subprogram
            name: f
            decl_file: split.c
            decl_line: 1
            ranges: [startx_length .text 8, startx_length .text+8 8]
            children:
              - {tag: formal_parameter, name: x, type: int, location: [startx_length .text 4 (reg5)]}
