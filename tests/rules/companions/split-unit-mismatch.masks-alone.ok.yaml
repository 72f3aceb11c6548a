# A split unit alone has no ranges to count its masks against.
version: 1
target: {machine: hexagon}
units:
  - type: split_compile
    dwo_id: 1
    dies:
      - tag: compile_unit
        name: a.c
        language: C11
        VLIW_version: 1
        children:
          - {tag: subprogram, label: g, name: g, inline: inlined}
          - tag: subprogram
            name: f
            low_pc: {addrx: {raw: 0}}
            high_pc: 8
            children:
              - {tag: inlined_subroutine, abstract_origin: g, low_pc: {addrx: {raw: 0}}, high_pc: 8, VLIW_op_masks: "01 01"}
