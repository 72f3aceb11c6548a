# error: but the supplementary file's .debug_str ends at
# companion: common common.yaml
version: 1
target: {machine: x86-64}
sections: [{name: .debug_sup, data: [u16 5, u8 0, string (common), uleb128 1, u8 7]}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: {strp_sup: {raw: 0x99}}, encoding: signed, byte_size: 4}]
