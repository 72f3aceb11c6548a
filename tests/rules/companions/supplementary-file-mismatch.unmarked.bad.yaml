# warning: has no .debug_sup that marks it
# companion: common plain.yaml
version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_sup, data: [u16 5, u8 0, string (common), uleb128 2, bytes aa bb]}
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11}]
