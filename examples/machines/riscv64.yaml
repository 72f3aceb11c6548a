# 64-bit RISC-V, as an example of a machine whose linker relaxes code. The assembler leaves each
# distance between labels as a pair of relocations, which adds one label and subtracts the other.
version: 1
name: riscv64
number: 243
flags: 5 # Compressed instructions, LP64D
address_size: 8
byte_order: little
registers:
  zero: 0
  ra: 1
  sp: 2
  gp: 3
  tp: 4
  t0..t2: 5
  s0..s1: 8
  a0..a7: 10
  s2..s11: 18
  t3..t6: 28
  x0..x31: 0
  f0..f31: 32
  v0..v31: 96
  csr0..csr4095: 4096
relocation_format: rela
relocations:
  - {type: 1, name: R_RISCV_32, effect: absolute, bits: 32}
  - {type: 2, name: R_RISCV_64, effect: absolute, bits: 64}
  - {type: 8, name: R_RISCV_TLS_DTPREL32, effect: thread_local, bits: 32, bias: 0x800}
  - {type: 9, name: R_RISCV_TLS_DTPREL64, effect: thread_local, bits: 64, bias: 0x800}
  - {type: 33, name: R_RISCV_ADD8, effect: add, bits: 8}
  - {type: 34, name: R_RISCV_ADD16, effect: add, bits: 16}
  - {type: 35, name: R_RISCV_ADD32, effect: add, bits: 32}
  - {type: 36, name: R_RISCV_ADD64, effect: add, bits: 64}
  - {type: 37, name: R_RISCV_SUB8, effect: subtract, bits: 8}
  - {type: 38, name: R_RISCV_SUB16, effect: subtract, bits: 16}
  - {type: 39, name: R_RISCV_SUB32, effect: subtract, bits: 32}
  - {type: 40, name: R_RISCV_SUB64, effect: subtract, bits: 64}
  - {type: 51, name: R_RISCV_RELAX, effect: keep}
  - {type: 52, name: R_RISCV_SUB6, effect: subtract, bits: 6}
  - {type: 53, name: R_RISCV_SET6, effect: absolute, bits: 6}
  - {type: 54, name: R_RISCV_SET8, effect: absolute, bits: 8}
  - {type: 55, name: R_RISCV_SET16, effect: absolute, bits: 16}
  - {type: 56, name: R_RISCV_SET32, effect: absolute, bits: 32}
  - {type: 57, name: R_RISCV_32_PCREL, effect: pc_relative, bits: 32}
  - {type: 60, name: R_RISCV_SET_ULEB128, effect: absolute, bits: uleb128}
  - {type: 61, name: R_RISCV_SUB_ULEB128, effect: subtract, bits: uleb128}
