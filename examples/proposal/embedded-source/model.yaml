# A unit whose generated file is in its line table. The header is on disk, so its source is the empty string.
version: 1
target: {machine: x86-64}
proposals: [proposal.yaml]
sections:
  - {name: .text, address: 0x1000, size: 8}
units:
  - dies:
      - tag: compile_unit
        name: made.c
        language: C11
        low_pc: .text
        high_pc: 8
        children:
          - {tag: subprogram, name: answer, decl_file: made.c, decl_line: 2, low_pc: .text, high_pc: 8}
    lines:
      files:
        - &made {path: made.c, LLVM_source: "#include \"made.h\"\nint answer(void) { return ANSWER; }\n"}
        - *made
        - {path: made.h}
      rows:
        - {address: .text, at: made.c:2}
        - {address: .text+8, end_sequence: true}
