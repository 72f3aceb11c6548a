# A function for each way in which a tracer reads a variable, rightly or not.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
frames:
  - {data_alignment_factor: -8, return_address_register: 16, instructions: [def_cfa 7 8, offset 16 1]}
sections:
  - {name: .data, address: 0x2000, size: 32}
symbols:
  - {name: jiffies, address: 0x2000, size: 8}
  - {name: calls.0, address: 0x2008, size: 4, global: false}
units:
  - name: fs/read.c
    types:
      - {name: char, base: signed_char, size: 1}
      - {name: int, base: signed, size: 4}
      - {name: long, base: signed, size: 8}
      - {name: unsigned, base: unsigned, size: 4}
      - {name: double, base: float, size: 8}
      - {id: text, pointer: char}
      - {id: counts, array: int, count: 4}
      - {name: pair, struct: [{name: lo, type: long}, {name: hi, type: long}]}
      - {name: inode, struct: [{name: mode, type: unsigned}, {name: ino, type: long}]}
      - {id: inode_pointer, pointer: inode}
      - name: file
        struct:
          - {name: name, type: text}
          - {name: inode, type: inode_pointer}
          - {name: span, type: pair}
          - {name: counts, type: counts}
          - {name: old, type: unsigned, offset: 48, die: {byte_size: 4, bit_size: 3, bit_offset: 29}}
          - {name: new, type: unsigned, offset: 48, die: {data_member_location: null, bit_size: 2, data_bit_offset: 387}}
      - {id: file_pointer, pointer: file}
    variables:
      - {name: jiffies, type: long, location: addr jiffies, die: {external: true}}
    functions:
      - name: plain
        decl: fs/read.c:10:5
        parameters:
          - {name: file, type: file_pointer, location: reg5}
          - {name: count, type: int, locations: [{to: moved, location: reg4}, {from: moved, location: reg3}]}
        variables:
          - {name: total, type: long, locations: [{from: moved, location: fbreg -24}]}
          - {name: calls, type: int, location: addr calls.0}
        frame_base: call_frame_cfa
        address: 0x1000
        cfi: []
        bundles:
          - {size: 8, ops: [{at: fs/read.c:11}]}
          - {size: 8, id: moved, cfi: [def_cfa_offset 32], ops: [{at: fs/read.c:13}]}
          - {size: 16, ops: [{at: fs/read.c:16}]}
      - name: misread
        decl: fs/read.c:20:5
        variables:
          - name: sum
            type: long
            locations: [{to: stored, location: [breg5 1, stack_value]}, {from: stored, location: reg0}]
          - {name: indirect, type: long, location: [breg7 16, deref]}
          - {name: halves, type: pair, location: [reg1, piece 8, reg2, piece 8]}
          - {name: big, type: int, value: 0, die: {const_value: {data1: 200}}}
          - {name: small, type: int, value: 7}
        address: 0x1020
        bundles:
          - {size: 8, ops: [{at: fs/read.c:21}]}
          - {size: 8, id: stored, ops: [{at: fs/read.c:22}]}
      - name: refused
        decl: fs/read.c:30:5
        variables:
          - {name: literal, type: int, location: [lit3, stack_value]}
          - {name: old, type: long, location: [entry_value (reg5), stack_value]}
          - {name: ratio, type: double, location: reg17}
          - {name: typed, type: long, location: [regval_type 17 double, convert long, stack_value]}
          - {name: gone, type: int}
        address: 0x1030
        bundles:
          - {size: 8, ops: [{at: fs/read.c:31}]}
          - {size: 8, ops: [{at: fs/read.c:32}]}
      - name: late
        decl: fs/read.c:40:5
        parameters:
          - {name: first, type: long, locations: [{from: saved, location: reg5}]}
          - {name: second, type: long, locations: [{from: saved, location: reg3}]}
        address: 0x1040
        bundles:
          - {size: 8, ops: [{at: fs/read.c:41}]}
          - {size: 8, id: saved, ops: [{at: fs/read.c:42}]}
      - name: scale
        decl: fs/read.c:50:5
        parameters:
          - {name: factor, type: double, location: reg17}
          - {name: value, type: long, location: reg5}
        address: 0x1050
        bundles:
          - {size: 8, ops: [{at: fs/read.c:51}]}
      - name: helper
        decl: fs/read.h:3:12
        parameters: [{name: size, type: long}]
      - name: caller
        decl: fs/read.c:60:5
        inlines:
          - {id: kept, function: helper, call: fs/read.c:62:3, parameters: [{name: size, location: reg3}]}
          - {id: lost, function: helper, call: fs/read.c:63:3, parameters: [{name: size}]}
        address: 0x1060
        bundles:
          - {size: 8, ops: [{at: fs/read.c:61}]}
          - {size: 8, ops: [{at: fs/read.h:4, in: kept}]}
          - {size: 8, ops: [{at: fs/read.h:4, in: lost}]}
          - {size: 8, ops: [{at: fs/read.c:64}]}
