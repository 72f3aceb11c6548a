version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            call_all_calls: true
            frame_base: reg6
            children:
              - {tag: call_site, call_return_pc: 0x1008, call_target: [fbreg -8, deref]}
