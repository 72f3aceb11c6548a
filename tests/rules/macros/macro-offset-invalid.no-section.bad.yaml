# error: there is no such section
version: 1
target: {machine: x86-64}
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11, macros: 0}]
    lines: {label: lines}
