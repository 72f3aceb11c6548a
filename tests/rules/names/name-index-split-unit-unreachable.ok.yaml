# companion: b.dwo dwo-with-type.yaml
# companion: a.dwo dwo.yaml
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_str
    data: [label f_name, string (f)]
  - name: .debug_names
    data:
      - u32 (end - start), label start, u16 5, u16 0
      - u32 2, u32 0, u32 1  # compilation, local type and foreign type units
      - u32 1, u32 1  # buckets, names
      - u32 (pool - abbreviations), u32 0
      - section_offset unit, section_offset unit2, u64 0x77
      - u32 1  # buckets
      - u32 0x2b60b  # hashes
      - section_offset f_name
      - u32 (f_entries - pool)
      - label abbreviations
      - bytes 01 24 01 0b 03 13 00 00  # base_type, with compile_unit and die_offset
      - bytes 02 24 02 0b 01 0b 03 13 00 00  # the same, with type_unit first
      - u8 0, label pool
      - label f_entries, u8 1, u8 0, u32 0x17, u8 2, u8 0, u8 1, u32 0x1a, u8 0
      - label end
units:
  - label: unit
    dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
  - label: unit2
    dwo_id: 0x5678
    dies: [{tag: skeleton_unit, dwo_name: b.dwo}]
