# error: the bundle at 0x1010 is for slot 1
version: 1
target: {machine: ia64}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies: [{tag: compile_unit, name: t.c, low_pc: 0x1000, high_pc: 0x20, VLIW_version: 1}]
    lines:
      max_ops: 3
      min_inst_length: 16
      rows:
        - {address: 0x1000, at: t.c:2}
        - {address: 0x1010, op_index: 1, at: t.c:3}
        - {address: 0x1020, end_sequence: true}
