//! Reads the registers and numbers of each operation from LLVM's machine code dump and from the
//! disassembly. It shares no code with the import, and reads neither assembly nor metadata.

use std::collections::BTreeSet;

const EMPTY_STATEMENT: &str = "INLINEASM &\"\"";

#[derive(Default)]
pub struct Op {
    /// The registers that the operation names, without the stack, frame and link registers, which the disassembly may leave out.
    pub registers: BTreeSet<String>,
    /// The register that it sets.
    pub sets: Option<String>,
    pub numbers: Vec<u32>,
    pub is_memory: bool,
    pub is_branch: bool,
    pub is_subtraction: bool,
    /// A `:raw` form names a whole pair of registers where the machine code has one of the two.
    pub is_raw: bool,
    /// In the machine code, as LLVM prints it: `a.c:1:2 @[ b.c:3 ]`.
    pub location: String,
}

pub struct Function {
    pub name: String,
    pub section: String,
    /// Each packet's address and operations. The address is 0 in the machine code dump.
    /// In the disassembly, a packet of `nop`s has no operations.
    pub packets: Vec<(u64, Vec<Op>)>,
}

/// The single registers of `r1`, `r1:0`, or the machine code's `d0` and `w0`.
fn registers(word: &str) -> Vec<String> {
    let Some((class, numbers)) = word.split_at_checked(1) else {
        return Vec::new();
    };
    let numbers: Vec<u32> = numbers
        .split(':')
        .map_while(|number| number.parse().ok())
        .collect();
    let (class, numbers) = match (class, &numbers[..]) {
        ("d", &[pair]) => ("r", vec![2 * pair + 1, 2 * pair]),
        ("w", &[pair]) => ("v", vec![2 * pair + 1, 2 * pair]),
        ("r" | "p" | "v" | "q", _) => (class, numbers),
        _ => return Vec::new(),
    };
    numbers
        .iter()
        .filter(|&&number| class != "r" || number < 29)
        .map(|number| format!("{class}{number}"))
        .collect()
}

fn operation(text: &str, sets: Option<&str>) -> Op {
    let words = |text: &'_ str| {
        Vec::from_iter(
            text.split(|c: char| !c.is_ascii_alphanumeric() && !"_:-%".contains(c))
                .map(str::to_owned),
        )
    };
    let number = |word: &String| {
        let digits = word.trim_start_matches('-').split(':').next()?;
        let value = digits
            .strip_prefix("0x")
            .map_or(digits.parse(), |digits| i64::from_str_radix(digits, 16))
            .ok()?;
        Some(if word.starts_with('-') { -value } else { value } as u32)
    };
    Op {
        registers: words(text)
            .iter()
            .flat_map(|word| registers(word))
            .collect(),
        sets: sets.and_then(|sets| words(sets).iter().find_map(|word| registers(word).pop())),
        numbers: words(text).iter().filter_map(number).collect(),
        is_branch: text.contains("jump")
            || text.contains("call")
            || text.contains("return")
            || text.contains("jmpret"),
        is_subtraction: text.contains("sub"),
        is_raw: text.contains(":raw"),
        ..Op::default()
    }
}

/// A function with an `asm` statement has no packets.
pub fn machine_code(dump: &str) -> Vec<Function> {
    const NO_CODE: [&str; 8] = [
        "DBG_",
        "CFI_",
        "EH_LABEL",
        "KILL",
        "IMPLICIT_DEF",
        "ENDLOOP",
        "A2_nop",
        "MEMBARRIER",
    ];
    let function = |text: &str| {
        let (mut packets, mut packet) = (Vec::new(), Vec::new());
        // A compiler's diagnostics may follow the dump of a function.
        let text = text.split("# End machine code").next().unwrap_or(text);
        let body = match text.split_once("\nbb.") {
            // The dump does not show an `asm` statement's packets, unless it has none.
            Some((_, body))
                if text.matches("INLINEASM").count() == text.matches(EMPTY_STATEMENT).count() =>
            {
                body
            }
            _ => "",
        };
        for line in body.lines().filter(|line| {
            line.starts_with("  ")
                && !line.starts_with("  successors")
                && !line.starts_with("  liveins")
                && !line.contains(EMPTY_STATEMENT)
        }) {
            let (code, location) = line.rsplit_once("; ").unwrap_or((line, ""));
            let explicit = ["implicit", " :: ", "debug-location", "<regmask"]
                .iter()
                .fold(code, |code, end| code.split(end).next().unwrap_or(code));
            if !line.ends_with(['{', '}'])
                && !NO_CODE.iter().any(|opcode| explicit.contains(opcode))
            {
                let is_memory = code.contains(" :: ") || explicit.contains("CONST");
                packet.push(Op {
                    location: location.to_owned(),
                    is_memory,
                    ..operation(
                        explicit,
                        explicit
                            .split_once(" = ")
                            .map(|(destination, _)| destination),
                    )
                });
            }
            if !line.starts_with("    ") && !packet.is_empty() {
                packets.push((0, std::mem::take(&mut packet)));
            }
        }
        Function {
            name: text.split(':').next().unwrap_or_default().to_owned(),
            section: String::new(),
            packets,
        }
    };
    dump.split("# Machine code for function ")
        .skip(1)
        .map(function)
        .collect()
}

pub fn disassembly(listing: &str) -> Vec<Function> {
    let (mut functions, mut section) = (Vec::<Function>::new(), "");
    let hex = |text: &str| u64::from_str_radix(text.trim(), 16).ok();
    // A linker's padding does not decode.
    for line in listing.lines().filter(|line| !line.ends_with("<unknown>")) {
        if let Some(name) = line.strip_prefix("Disassembly of section ") {
            section = name.trim_end_matches(':');
        } else if let Some((_, name)) = line
            .strip_suffix(">:")
            .and_then(|line| line.split_once(" <"))
        {
            functions.push(Function {
                name: name.to_owned(),
                section: section.to_owned(),
                packets: Vec::new(),
            });
        } else if let (Some((address, text)), Some(function)) =
            (line.split_once(":\t"), functions.last_mut())
        {
            if text.contains('{')
                && let Some(address) = hex(address)
            {
                function.packets.push((address, Vec::new()));
            }
            let ops = text
                .splitn(3, '\t')
                .nth(2)
                .unwrap_or_default()
                .split('}')
                .next()
                .unwrap_or_default()
                .split(';')
                .map(str::trim);
            for op in ops
                .filter(|op| *op != "nop" && !op.starts_with("immext"))
                .filter_map(|op| op.split(" <").next())
            {
                let unconditional = op
                    .strip_prefix("if (")
                    .and_then(|op| op.split_once(") "))
                    .map_or(op, |(_, rest)| rest);
                let sets = unconditional
                    .split_once("= ")
                    .map(|(destination, _)| destination)
                    .filter(|sets| !sets.contains("mem"));
                if let Some((_, packet)) = function.packets.last_mut() {
                    packet.push(Op {
                        is_memory: op.contains("mem")
                            || op.contains("frame")
                            || op.contains("_return"),
                        ..operation(op, sets)
                    });
                }
            }
        }
    }
    functions
}
