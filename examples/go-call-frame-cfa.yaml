# Go puts arguments on the stack, and locates them from the CFA without a frame base.
# perf probe refuses a location that starts with call_frame_cfa.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
frames:
  - {version: 3, data_alignment_factor: -4, return_address_register: 16, instructions: [def_cfa 7 8, offset_extended 16 2]}
units:
  - name: main.go
    version: 4
    die: {language: Go}
    types:
      - {name: int, base: signed, size: 8}
    functions:
      - name: main.add
        decl: main.go:3
        parameters:
          - {name: a, type: int, location: call_frame_cfa}
          - {name: b, type: int, location: [call_frame_cfa, consts 8, plus]}
          - {name: ~r0, type: int, location: [call_frame_cfa, consts 16, plus], die: {variable_parameter: true}}
        address: 0x401000
        cfi: []
        bundles:
          - ops: [{at: main.go:4, bytes: 48 8b 44 24 08}]  # mov 8(%rsp),%rax
          - ops: [{at: main.go:4, bytes: 48 03 44 24 10}]  # add 16(%rsp),%rax
          - ops: [{at: main.go:4, bytes: 48 89 44 24 18}]  # mov %rax,24(%rsp)
          - ops: [{at: main.go:4, bytes: c3}]              # ret
