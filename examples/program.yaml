# A program with types, variables, a block, a call, a cold part and CFI. Its code is real x86-64:
#
#   int norm(const struct point *p) { int sum = p->x + p->y; if (sum < 0) fail(sum); return sum; }
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
frames:
  - {data_alignment_factor: -8, return_address_register: 16, instructions: [def_cfa 7 8, offset 16 1]}
units:
  - name: norm.c
    types:
      - {name: int, base: signed, size: 4}
      - {name: char, base: signed_char, size: 1}
      - {id: tag, array: char, count: 3}
      - name: point
        struct: [{name: tag, type: tag}, {name: x, type: int}, {name: y, type: int}]
      - {name: point_t, typedef: point}
      - {id: const point, const: point}
      - {id: point pointer, pointer: const point}
    variables:
      - {name: origin, type: point_t, decl: norm.c:2, location: addr 0x402000}
    functions:
      - {name: fail, decl: norm.c:3, parameters: [{name: code, type: int}]}
      - name: norm
        decl: norm.c:4:5
        returns: int
        frame_base: call_frame_cfa
        parameters:
          - name: p
            type: point pointer
            locations:
              - {to: passed, location: reg5}
              - {from: passed, location: [entry_value (reg5), stack_value]}
        blocks:
          - id: body
            variables: [{name: sum, type: int, decl: norm.c:5:7, location: reg0}]
        address: 0x401000
        cfi: []
        bundles:
          - ops: [{at: norm.c:5:14, in: body, bytes: 8b 47 04, prologue_end: true}]  # mov 4(%rdi),%eax
          - ops: [{at: norm.c:5:18, in: body, bytes: 03 47 08, is_stmt: false}]      # add 8(%rdi),%eax
          - ops: [{at: norm.c:6:7, in: body, bytes: 78 18}]                          # js norm.cold
          - ops: [{at: norm.c:8:1, bytes: c3}]                                       # ret
        parts:
          - address: 0x401020
            bundles:
              - ops: [{at: norm.c:6:16, in: body, bytes: 50, discriminator: 1}]      # push %rax
              - cfi: def_cfa_offset 16
                ops: [{at: norm.c:6:16, in: body, bytes: 89 c7, discriminator: 1}]   # mov %eax,%edi
              - id: passed
                ops:
                  - at: norm.c:6:16                                                  # call fail
                    bytes: e8 00 00 00 00
                    call: {function: fail, parameters: [{location: reg5, value: breg0 0}]}
              - ops: [{at: norm.c:0, bytes: 0f 0b}]                                  # ud2
sections:
  - {name: .bss, kind: bss, address: 0x402000, size: 12}
