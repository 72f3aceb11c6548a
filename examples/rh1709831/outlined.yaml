# The same as self-inlined.yaml, but the copy is marked as the middle of the function.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: nfs3proc.c
    types:
      - {id: pointer, pointer: void}
    functions:
      - name: nfs3_commit_done
        decl: nfs3proc.c:10:12
        parameters:
          - {name: task, type: pointer, location: reg5}
          - {name: data, type: pointer, location: reg4}
        inlines:
          - id: part
            function: nfs3_commit_done
            call: nfs3proc.c:10:12
            parameters: [{name: task}, {name: data}]
            outlined: true
        address: 0x401000
        bundles:
          - {size: 8, ops: [{at: nfs3proc.c:12}]}
          - {size: 16, ops: [{at: nfs3proc.c:15, in: part}]}
          - {size: 8, ops: [{at: nfs3proc.c:17}]}
