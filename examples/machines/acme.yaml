# An invented VLIW signal processor: three operations in a bundle, and addresses of 24 bits.
version: 1
name: acme
number: 0xac3e
flags: 0x10
address_size: 3
byte_order: big
max_ops: 3
min_inst_length: 2
registers:
  sp: 30
  lr: 31
  r0..r31: 0
  acc0..acc3: 64
relocation_format: rela
relocations:
  - {type: 1, name: R_ACME_24, effect: absolute, bits: 24}
  - {type: 2, name: R_ACME_32, effect: absolute, bits: 32}
  - {type: 3, name: R_ACME_SECREL32, effect: section_offset, bits: 32}
  - {type: 4, name: R_ACME_PCREL32, effect: pc_relative, bits: 32}
