# error: file 1 is in directory 1, but the last is 0
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      files: [a.c, {path: a.c, directory_index: 1}]
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
