version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dwo_id: 1
    dies: [{tag: skeleton_unit, dwo_name: a.out, comp_dir: ., low_pc: 0x1000, high_pc: 0x10}]
  - type: split_compile
    dwo_id: 1
    dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 8}, {tag: subprogram, name: g, low_pc: {addrx: 0x1008}, high_pc: 8}]
