# One name in several scopes, each in another place.
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 32}
  - {name: .data, address: 0x2000, size: 16}
symbols:
  - {name: f, address: 0x1000, size: 32}
  - {name: count, address: 0x2000, size: 8}
  - {name: limit, address: 0x2008, size: 8}
units:
  - lines:
      rows:
        - {address: 0x1000, at: "a.c:2"}
        - {address: 0x1008, at: "a.c:3"}
        - {address: 0x1010, at: "a.c:4"}
        - {address: 0x1020, end_sequence: true}
    dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 32
        children:
          - {tag: base_type, label: long, name: long, encoding: signed, byte_size: 8}
          - {tag: variable, name: count, type: long, external: true, location: addr count}
          - {tag: variable, name: limit, type: long, external: true, location: addr limit}
          - tag: subprogram
            name: f
            decl_file: a.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 32
            children:
              - {tag: formal_parameter, name: count, type: long, location: reg5}
              - {tag: variable, name: lost, type: long}
              - tag: lexical_block
                low_pc: 0x1010
                high_pc: 16
                children:
                  - {tag: variable, name: count, type: long, location: reg3}
                  - {tag: variable, name: lost, type: long, location: reg1}
