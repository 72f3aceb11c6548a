# Motorola's 68HC11, which opdwarf knows only from this file. Its code has 16-bit addresses, but
# the GNU tools write 4 bytes for them in DWARF.
version: 1
name: m68hc11
number: 70
flags: 2 # E_M68HC11_F64, as GNU as writes by default
address_size: 4
byte_order: big
registers:
  x: 0
  d: 1
  y: 2
  sp: 3
  pc: 4
  a: 5
  b: 6
  ccr: 7
  # GCC keeps these in memory, and describes them as registers.
  z: 8
  frame: 9
  tmp: 10
  saved_z: 11
  saved_xy: 12
  d1..d32: 14
relocation_format: rel
relocations:
  - {type: 1, name: R_M68HC11_8, effect: absolute, bits: 8}
  - {type: 5, name: R_M68HC11_16, effect: absolute, bits: 16}
  - {type: 6, name: R_M68HC11_32, effect: absolute, bits: 32}
