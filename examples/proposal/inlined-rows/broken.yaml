# model.yaml with faults for dwlint to report. A comment marks each.
version: 1
target: {machine: x86-64}
proposals: [proposal.yaml]
sections:
  - {name: .text, address: 0x1000, size: 0x50}
  - {name: .debug_str, data: [string (other), label names, label dot, string (dot), label mul, string (mul), label add, string (add)]}
units:
  - version: 2
    dies:
      - {tag: compile_unit, name: kernel.cu, low_pc: .text, high_pc: .text+0x50}
    lines:
      header: {debug_str_offset: names}
      rows:
        - {address: .text, at: kernel.cu:20}
        - {address: .text+0x10, at: kernel.cu:21}
        - NVIDIA_inlined_call 2 (dot - names)
        - {at: kernel.cu:11}
        # Fault: this is the number of the row that follows, so a chain would never end.
        - NVIDIA_inlined_call 4 (mul - names)
        - {address: .text+0x20, at: kernel.cu:3}
        - NVIDIA_set_function_name (add - names)
        - {address: .text+0x30, at: kernel.cu:7}
        - NVIDIA_inlined_call 0 0
        - {address: .text+0x40, at: kernel.cu:22}
        - {address: .text+0x50, end_sequence: true}
