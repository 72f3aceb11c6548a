# error: where no DIE starts
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_str
    data: [u8 0, label text, string (int)]
  - name: .apple_types
    data:
      - u32 0x48415348, u16 1, u16 0, u32 1, u32 1, u32 16  # one bucket and one hash
      - u32 0, u32 2, u16 1, u16 0x06, u16 3, u16 0x05  # the atoms: a DIE and a tag
      - u32 0, u32 0xb888030, u32 48  # the bucket, the hash and the chain's offset
      - section_offset text, u32 1, u32 13, u16 0x24
      - u32 0
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
