//! Turns the options that a user gave clang or `llc` into those of `llc`.

use crate::target::Target;

/// clang's options whose value is the next word.
const WITH_VALUE: [&str; 15] = [
    "-D",
    "-I",
    "-MF",
    "-MT",
    "-U",
    "-Xclang",
    "-idirafter",
    "-imacros",
    "-include",
    "-iquote",
    "-isystem",
    "-o",
    "-target",
    "-x",
    "--sysroot",
];
/// Prefixes of clang's front-end options. The IR already reflects them, so `llc` does not get them.
const FRONT_END: [&str; 19] = [
    "-D",
    "-I",
    "-M",
    "-U",
    "-W",
    "-f",
    "-g",
    "-idirafter",
    "-imacros",
    "-include",
    "-iquote",
    "-isystem",
    "-m",
    "-nostd",
    "-pedantic",
    "-std=",
    "-emit-llvm",
    "--target=",
    "--sysroot=",
];

#[derive(Default)]
pub struct Flags {
    /// The optimisation level, such as `-O2`.
    pub level: Option<String>,
    pub others: Vec<String>,
}

impl Flags {
    pub fn translate(options: &[String], target: &dyn Target) -> Self {
        let mut flags = Self::default();
        // A variable such as "$CFLAGS" may come as one word.
        let mut words = options.iter().flat_map(|option| option.split_whitespace());
        while let Some(word) = words.next() {
            if let Some(flag) = target.translate(word, &mut words) {
                flags.others.push(flag);
                continue;
            }
            let flag = match word {
                "-O0" | "-O1" | "-O2" | "-O3" | "-O" | "-Og" | "-Os" | "-Oz" | "-O4" | "-Ofast" => {
                    flags.level = Some(level(word).to_owned());
                    continue;
                }
                "-mllvm" => words.next(),
                "-ffunction-sections" | "-function-sections" => Some("--function-sections"),
                "-fdata-sections" => Some("--data-sections"),
                "-femulated-tls" => Some("--emulated-tls"),
                "-ffp-contract=fast" | "-ffast-math" => Some("--fp-contract=fast"),
                "-c" | "-S" | "-w" | "-pipe" | "-pthread" => None,
                _ if word.starts_with("-mcpu=")
                    || word.starts_with("-mattr=")
                    || word.starts_with("-machine-") =>
                {
                    Some(word)
                }
                _ if WITH_VALUE.contains(&word) => words.next().and(None),
                _ if FRONT_END.iter().any(|start| word.starts_with(start)) => None,
                _ => Some(word),
            };
            flags.others.extend(flag.map(str::to_owned));
        }
        flags
    }

    /// Whether the user gave this option, with any value.
    pub fn states(&self, flag: &str) -> bool {
        let name = |flag: &'_ str| {
            flag.trim_start_matches('-')
                .split('=')
                .next()
                .map(str::to_owned)
        };
        self.others.iter().any(|other| name(other) == name(flag))
    }
}

/// The level that clang gives its code generator.
fn level(option: &str) -> &str {
    match option {
        "-O" | "-Og" => "-O1",
        "-Os" | "-Oz" => "-O2",
        "-O4" | "-Ofast" => "-O3",
        _ => option,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_command_line_becomes_llcs() {
        let line = "--target=hexagon -O1 -Os -g -isystem include -DX=1 -Wall -G 0 -mhvx -ffunction-sections -mllvm -a=1 --b -c -o x.o";
        let flags = Flags::translate(&[line.to_owned()], &crate::target::hexagon::Hexagon);
        assert_eq!(flags.level.as_deref(), Some("-O2"));
        assert_eq!(
            flags.others,
            [
                "--hexagon-small-data-threshold=0",
                "--function-sections",
                "-a=1",
                "--b"
            ]
        );
        assert!(flags.states("--a=2") && !flags.states("--c"));
    }
}
