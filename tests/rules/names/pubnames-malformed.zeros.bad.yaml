# error: the section holds only zeros
version: 1
target: {machine: x86-64}
sections: [{name: .debug_pubnames, data: [u32 0, u32 0]}]
units:
  - dies: [{tag: compile_unit, name: a.c}]
