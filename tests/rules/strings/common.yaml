version: 1
target: {machine: x86-64}
sections: [{name: .debug_sup, data: [u16 5, u8 1, string (), uleb128 1, u8 7]}]
units:
  - dies: [{tag: partial_unit, children: [{tag: base_type, name: int, encoding: signed, byte_size: 4}]}]
