# What dwgen writes by default: full and partly filled bundles, one of them longer than the rest.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 4}
encoding: portable
units:
  - name: a.c
    functions:
      - name: f
        address: 0x1000
        bundles:
          - ops:
              - {at: a.c:2}    # => 0x1000[0] line 2
              - {at: a.c:3}    # => 0x1000[1] line 3
              - {at: a.c:4}    # => 0x1000[2] line 4
              - {at: a.c:5}    # => 0x1000[3] line 5
          - size: 32
            ops:
              - {at: a.c:6}    # => 0x1004[0] line 6
              - {at: a.c:7}    # => 0x1004[1] line 7
          - ops:
              - {at: a.c:8}    # => 0x1024[0] line 8
          - ops:
              - {at: a.c:9}    # => 0x1028[0] line 9
              - {at: a.c:10}   # => 0x1028[1] line 10
                               # => 0x102c[0] end
