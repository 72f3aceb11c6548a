//! Reduces final machine IR to its operations, so that `llc` prints their assembly text without
//! compiling anything.
//!
//! `llc` cannot read back all that it prints, and most of the text is debug metadata. The excerpt has
//! no IR, metadata or frame, and each function is one basic block.

use crate::metadata::first_value;
use crate::mir::{Function, Module};
use crate::target::Target;

/// The operands that refer to something which the excerpt lacks, and the symbols that stand for them.
const REFERENCES: [(&str, &str); 4] = [
    ("@", "&"),
    ("%bb.", "&.LBB_"),
    ("%jump-table.", "&.LJTI_"),
    ("%const.", "&.LCPI_"),
];

/// A function is left out if an `asm` statement in it has a symbol or a label as an operand, which only
/// the whole module can print.
pub fn of(module: &Module<'_>, target: &dyn Target) -> String {
    let functions = module.functions.iter();
    (functions.filter_map(|(name, function)| document(name, function, target))).collect()
}

fn document(name: &str, function: &Function<'_>, target: &dyn Target) -> Option<String> {
    // `failedISel` turns off the machine verifier, which rejects code without its basic blocks.
    let name = name.replace('\'', "''");
    let mut text = format!("---\nname: '{name}'\nfailedISel: true\nbody: |\n  bb.0:\n");
    for step in &function.instructions {
        if let [line] = step[..] {
            push_instruction(line, target, &mut text)?;
            continue;
        }
        // Hexagon's printer reads flags from the first operand.
        text.push_str("    BUNDLE 0 {\n");
        for line in step {
            push_instruction(line, target, &mut text)?;
        }
        text.push_str("    }\n");
    }
    Some(text + "...\n")
}

fn push_instruction(line: &str, target: &dyn Target, text: &mut String) -> Option<()> {
    text.push_str("    ");
    let mut rest = line;
    let mut is_statement = false;
    while let Some(at) = rest.find(['"', '@', '%', '!', ':']) {
        let (before, from) = rest.split_at(at);
        if from.starts_with('!') || from.starts_with(":: ") {
            // Metadata and memory operands come last.
            rest = before.trim_end_matches("debug-location ");
            break;
        }
        if let Some(start) = before.strip_suffix("blockaddress(") {
            // The operand is `blockaddress(@function, %ir-block.label)`.
            let operand = first_value(&rest[start.len()..]);
            let end = operand.rfind(')')? + 1;
            (!is_statement).then_some(())?;
            text.extend([start, "&.Lblock"]);
            rest = &rest[start.len() + end..];
            continue;
        }
        text.push_str(before);
        let reference = REFERENCES.iter().find(|(sign, _)| from.starts_with(sign));
        let length = match reference {
            Some(_) if is_statement => return None,
            Some((sign, symbol)) => {
                text.push_str(symbol);
                // An unnamed global has a number, which would be printed like a constant.
                if from[1..].starts_with(|c: char| c.is_ascii_digit()) {
                    text.push_str(".L__unnamed_");
                }
                sign.len()
            }
            None => {
                is_statement |= before.contains("INLINEASM");
                let string = from.strip_prefix('"').and_then(|string| string.find('"'));
                let length = string.map_or(1, |end| end + 2);
                text.push_str(&from[..length]);
                length
            }
        };
        rest = &from[length..];
    }
    text.extend([
        rest.trim_end_matches([',', ' ']),
        target.missing_operands(line),
        "\n",
    ]);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::hexagon::Hexagon;

    #[test]
    fn an_instruction_loses_what_refers_to_the_module() {
        for (line, expected) in [
            (
                "$r0 = L2_loadri_io $r0, 0, debug-location !2 :: (load (s32) from %ir.0)",
                Some("$r0 = L2_loadri_io $r0, 0"),
            ),
            (
                "J2_jump %bb.3, implicit-def $pc",
                Some("J2_jump &.LBB_3, implicit-def $pc"),
            ),
            (
                r#"$r0 = A2_tfrsi @"a@!b" + 4 :: (load)"#,
                Some(r#"$r0 = A2_tfrsi &"a@!b" + 4"#),
            ),
            (
                "$r0 = A2_tfrsi blockaddress(@f, %ir-block.a), debug-location !2",
                Some("$r0 = A2_tfrsi &.Lblock"),
            ),
            (
                r#"INLINEASM &"if (!p0) $0", 1 /* regdef:IntRegs */, def $r0, !7, debug-location !2"#,
                Some(r#"INLINEASM &"if (!p0) $0", 1 /* regdef:IntRegs */, def $r0"#),
            ),
            (
                "J2_jump @f, hexagoncsr",
                Some("J2_jump &f, hexagoncsr, implicit-def $pc"),
            ),
            (
                "$r0 = A2_tfrsi @259",
                Some("$r0 = A2_tfrsi &.L__unnamed_259"),
            ),
            (r#"INLINEASM &"call $0", 13 /* imm */, @f"#, None),
        ] {
            let mut text = String::new();
            let pushed = push_instruction(line, &Hexagon, &mut text).map(|()| text.trim());
            assert_eq!(pushed, expected);
        }
    }
}
