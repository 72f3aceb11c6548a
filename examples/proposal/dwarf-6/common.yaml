# The supplementary file of model.yaml and broken.yaml, which look for it under the name `common`.
version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_sup, data: [u16 5, u8 1, string (), uleb128 1, u8 6]}
  - {name: .debug_str, data: [string (year)]}
units:
  - dies: [{tag: partial_unit}]
