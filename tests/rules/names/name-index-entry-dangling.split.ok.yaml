# companion: a.dwo dwo.yaml
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_str
    data: [label f_name, string (f)]
  - name: .debug_names
    data:
      - u32 (end - start), label start, u16 5, u16 0
      - u32 1, u32 0, u32 0  # compilation, local type and foreign type units
      - u32 1, u32 1  # buckets, names
      - u32 (pool - abbreviations), u32 0
      - section_offset unit
      - u32 1  # buckets
      - u32 0x2b60b  # hashes
      - section_offset f_name
      - u32 (f_entries - pool)
      - label abbreviations
      - bytes 01 24 03 13 00 00  # base_type, with die_offset as ref4
      - u8 0, label pool
      - label f_entries, u8 1, u32 0x17, u8 0
      - label end
units:
  - label: unit
    dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
