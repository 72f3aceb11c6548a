//! The assembly that `llc` prints, which gives each operation of the machine IR its text.

use std::collections::HashMap;

use crate::target::Target;

/// A packet's operations. An `asm` statement has any number of packets.
pub enum Step<'t> {
    Packet(Vec<&'t str>),
    InlineAssembly(Vec<Vec<&'t str>>),
}

/// By symbol.
pub fn parse<'t>(text: &'t str, target: &dyn Target) -> HashMap<String, Vec<Step<'t>>> {
    let [start, end] = target.description().inline_assembly;
    let mut functions = HashMap::new();
    // A size follows each function, and its type comes before it.
    for part in text.split("\n.Lfunc_end") {
        let (before, _) = part
            .split_once(start)
            .filter(|(before, _)| before.contains(",@function\n"))
            .unwrap_or((part, ""));
        let Some((declared, _)) = before.rsplit_once(",@function\n") else {
            continue;
        };
        let name = declared
            .rsplit_once("\t.type\t")
            .unwrap_or_default()
            .1
            .trim_matches('"');
        let mut steps = Vec::new();
        for (index, piece) in part[declared.len()..].split(start).enumerate() {
            let (inline, rest) = piece
                .split_once(end)
                .filter(|_| index > 0)
                .unwrap_or(("", piece));
            steps.extend((index > 0).then(|| Step::InlineAssembly(target.assembly(inline))));
            steps.extend(target.assembly(rest).into_iter().map(Step::Packet));
        }
        functions.insert(name.to_owned(), steps);
    }
    functions
}
