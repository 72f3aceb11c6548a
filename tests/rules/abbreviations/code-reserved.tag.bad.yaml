# warning: the tag 0x70
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: 0x70, label: t, name: t}
          - {tag: variable, name: v, type: t}
