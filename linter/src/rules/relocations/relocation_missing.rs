use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-missing",
    severity: Severity::Error,
    summary: "An address or offset in an object has no relocation.",
    why: "After the link it points into another object's code or debug information.",
    details: "Each kind of field gives one finding, with a count. It checks units' headers, \
        DIEs, a leading `DW_OP_addr`, range and location lists, line tables, \
        `.debug_frame`, `.debug_macro`, and the tables of addresses, string offsets and \
        names.\n\nThe addresses 0, 1, -1 and -2 are skipped, since `ld -r` leaves them \
        for code that it dropped, and in an object with such a 0 so are all addresses. But a \
        section in which no address has a relocation gives one \
        finding, unless the DIEs or line tables show that code was dropped.\n\n\
        It also skips a data address that no section is large enough for, \
        the offsets of a kernel module or a separate debug file, which \
        `eu-strip --reloc-debug-sections` resolves, and an object with no relocation in \
        any debug section. In one with no code, code addresses are taken as fixed. Where no \
        offset from one debug section into another has a relocation, as in hand-written \
        assembly that reads correctly by itself, they give one warning together.\n\n\
        Once this or another rule on relocations reports a wrong address, the findings that \
        depend on addresses are left out for the whole file. Those are the groups `ranges`, \
        `aranges`, `tracers`, `views` and `vliw`, and the rules on lines, locations and frames \
        that compare addresses. Turn the rule off to see them.",
    reference: "DWARF 5 §7.3.1",
};
