//! The final machine IR: each function's packets, and each operation's `DILocation`.

use std::collections::HashMap;

use crate::metadata::{self, Metadata, Node};
use crate::target::Target;

/// LLVM's own pseudo-instructions that become no code, beside those that start with `DBG_`.
const NO_CODE: [&str; 12] = [
    "ANNOTATION_LABEL",
    "ARITH_FENCE",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "FAKE_USE",
    "GC_LABEL",
    "IMPLICIT_DEF",
    "JUMP_TABLE_DEBUG_INFO",
    "KILL",
    "LOCAL_ESCAPE",
    "MEMBARRIER",
    "PSEUDO_PROBE",
];

/// A reference to a `DILocation`, if the operation has one.
pub type Location<'m> = Option<&'m str>;

/// A packet's operations, or an `asm` statement, which has one location and any number of packets.
pub enum MirStep<'m> {
    Packet {
        /// The location that LLVM gives the whole packet.
        leader: Location<'m>,
        operations: Vec<Location<'m>>,
    },
    InlineAssembly(Location<'m>),
}

impl<'m> MirStep<'m> {
    /// The location of an `asm` statement.
    pub fn statement(&self) -> Location<'m> {
        match self {
            Self::InlineAssembly(location) => *location,
            Self::Packet { .. } => None,
        }
    }
}

pub struct Function<'m> {
    pub subprogram: Option<Node<'m>>,
    pub is_local: bool,
    pub steps: Vec<MirStep<'m>>,
    /// For each step, the text of its instructions.
    pub instructions: Vec<Vec<&'m str>>,
}

#[derive(Default)]
pub struct Module<'m> {
    pub source: String,
    pub metadata: Metadata<'m>,
    /// The defined functions, by symbol name.
    pub functions: HashMap<String, Function<'m>>,
}

impl<'m> Module<'m> {
    pub fn parse(text: &'m str, target: &dyn Target) -> Self {
        let mut module = Self::default();
        let mut documents = text.split("\n---\n");
        // The first YAML document is the IR, and one follows for each function that it defines.
        let mut definitions = Vec::new();
        for line in documents
            .next()
            .unwrap_or_default()
            .lines()
            .map(str::trim_start)
        {
            if line.starts_with('!') {
                module.metadata.add(line);
            } else if let Some(name) = line.strip_prefix("source_filename = ") {
                module.source = metadata::unquote(name);
            } else if line.starts_with("define ")
                && !line.starts_with("define available_externally ")
            {
                definitions.push(line);
            }
        }
        for (definition, document) in definitions.into_iter().zip(documents) {
            let (header, body) = document.split_once("\nbody:").unwrap_or_default();
            for line in header.lines().filter_map(|line| {
                line.trim_start()
                    .strip_prefix("- '!")
                    .and(line.split('\'').nth(1))
            }) {
                module.metadata.add(line);
            }
            let attached = definition
                .rsplit_once(" !dbg ")
                .and_then(|(_, rest)| rest.split(' ').next());
            let subprogram = attached.and_then(|reference| module.metadata.get(reference));
            let (steps, instructions) = steps(body, target);
            module.functions.insert(
                symbol(definition),
                Function {
                    subprogram,
                    is_local: definition.starts_with("define internal "),
                    steps,
                    instructions,
                },
            );
        }
        module
    }
}

fn symbol(definition: &str) -> String {
    let name = definition.split_once('@').unwrap_or_default().1;
    let name = match name.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => name.split('(').next(),
    };
    // A leading 0x01 tells LLVM not to mangle the name, and is not part of the symbol.
    metadata::unquote(name.unwrap_or_default())
        .trim_start_matches('\u{1}')
        .to_owned()
}

fn steps<'m>(body: &'m str, target: &dyn Target) -> (Vec<MirStep<'m>>, Vec<Vec<&'m str>>) {
    let (mut steps, mut packet, mut in_bundle) = (Vec::new(), Vec::new(), false);
    let (mut leader, mut instructions) = (None, Vec::new());
    for line in body
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .map(str::trim)
    {
        // Registers and flags, which come first, are in lower case.
        let opcode = line
            .split(' ')
            .find(|word| word.contains(|c: char| c.is_ascii_uppercase()));
        match opcode {
            _ if line == "}" => in_bundle = false,
            Some("BUNDLE") => {
                in_bundle = line.ends_with('{');
                leader = location(line.trim_end_matches(" {"));
            }
            Some("INLINEASM" | "INLINEASM_BR") => {
                steps.push(MirStep::InlineAssembly(location(line)));
                instructions.push(vec![line]);
            }
            Some(opcode) if opcode.starts_with("DBG_") || NO_CODE.contains(&opcode) => {}
            Some(opcode) if target.is_operation(opcode) && !line.starts_with("liveins:") => {
                packet.push(line);
                if !in_bundle {
                    leader = location(line);
                }
            }
            _ => {}
        }
        if !in_bundle && !packet.is_empty() {
            let operations = packet.iter().copied().map(location).collect();
            instructions.push(std::mem::take(&mut packet));
            steps.push(MirStep::Packet { leader, operations });
        }
    }
    (steps, instructions)
}

fn location(line: &str) -> Location<'_> {
    let (_, rest) = line.rsplit_once(" debug-location ")?;
    Some(metadata::first_value(rest.split(" :: ").next()?))
}
