# Microchip's 8-bit AVR. Clang writes addresses of 2 bytes in its DWARF, and GCC writes 4.
version: 1
name: avr
number: 83
flags: 5 # avr5, as for the ATmega328P
address_size: 2
byte_order: little
registers:
  r0..r31: 0
  sp: 32
  sph: 33
  return_address: 36 # GCC's column for it in call frame information
relocation_format: rela
relocations:
  - {type: 1, name: R_AVR_32, effect: absolute, bits: 32}
  - {type: 4, name: R_AVR_16, effect: absolute, bits: 16}
  - {type: 26, name: R_AVR_8, effect: absolute, bits: 8}
  - {type: 36, name: R_AVR_32_PCREL, effect: pc_relative, bits: 32}
  # The field holds the distance between two labels, which the linker shortens when it relaxes code.
  - {type: 30, name: R_AVR_DIFF8, effect: keep, bits: 8}
  - {type: 31, name: R_AVR_DIFF16, effect: keep, bits: 16}
  - {type: 32, name: R_AVR_DIFF32, effect: keep, bits: 32}
