# note: DW_AT_MIPS_linkage_name has DW_FORM_data1
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: {addr: 0x1040}
        producer: Acme C 1.0
        children:
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: {addr: 0x1020}, 0x2007: {data1: 9}}
