# error: the version is 2, not 5
# companion: common common.yaml
version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_sup, data: [u16 2, u8 0, string (common), uleb128 2, bytes aa bb]}
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11}]
