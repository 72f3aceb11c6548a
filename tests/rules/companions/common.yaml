version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_sup, data: [u16 5, u8 1, u8 0, uleb128 2, bytes aa bb]}
units:
  - dies: [{tag: partial_unit}]
