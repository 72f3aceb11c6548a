# TI's MSP430, with the relocation types of LLVM and of GNU's older ABI. TI's EABI numbers them otherwise.
version: 1
name: msp430
number: 105
os_abi: 255 # ELFOSABI_STANDALONE, by which GNU ld tells these types from TI's
address_size: 4 # As Clang writes them in DWARF, although a pointer has 2 bytes
byte_order: little
registers:
  pc: 0
  sp: 1
  sr: 2
  cg: 3
  r0..r15: 0
  b0..b15: 16 # LLVM gives each register's low byte a number of its own
relocation_format: rela
relocations:
  - {type: 1, name: R_MSP430_32, effect: absolute, bits: 32}
  - {type: 5, name: R_MSP430_16_BYTE, effect: absolute, bits: 16}
  - {type: 3, name: R_MSP430_16, effect: absolute, bits: 16}
  - {type: 9, name: R_MSP430_8, effect: absolute, bits: 8}
  # GNU as leaves the distance between two labels to the linker, as a pair of relocations.
  - {type: 10, name: R_MSP430_SYM_DIFF, effect: subtract_from_next}
  - {type: 11, name: R_MSP430_GNU_SET_ULEB128, effect: absolute, bits: uleb128}
  - {type: 12, name: R_MSP430_GNU_SUB_ULEB128, effect: subtract_from_next}
