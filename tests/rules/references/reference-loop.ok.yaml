version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: typedef, label: t, name: t, type: c}
          - {tag: pointer_type, label: c, type: t}
