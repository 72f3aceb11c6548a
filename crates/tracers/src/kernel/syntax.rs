//! The grammar and limits of a line for `kprobe_events` or `uprobe_events`, as the kernel's
//! `kernel/trace/trace_probe.c` parses it.

use opdwarf_dwarf::container::Architecture;

use crate::machine;
use crate::names::{is_one_word, is_symbol, number, signed_number};
use crate::target::{Target, TargetKind};
use crate::verdict::{Outcome, Verdict};

pub const MAX_ARGUMENTS: usize = 128;
/// `WRITE_BUFSIZE`, less the newline and the terminator.
pub const MAX_LINE: usize = 4094;
/// `MAX_PROBE_EVENT_SIZE`: the bytes that all arguments may record.
pub const MAX_RECORD: u64 = 3072;
/// `MAX_ARGSTR_LEN`: a fetch with its type.
const MAX_FETCH: usize = 63;
/// `FETCH_INSN_MAX`, less the one that ends the list.
const MAX_OPERATIONS: usize = 15;
const MAX_ARRAY: u64 = 64;
/// `PARAM_MAX_STACK` for a stack of 16 KiB and words of 8 bytes, or half of both.
const MAX_STACK_SLOT: u64 = 2048;

/// Whether an argument is one of the kernel's own names that start with `$`, perhaps with a type.
pub fn is_special_variable(argument: &str) -> bool {
    let (name, _) = argument.split_once(':').unwrap_or((argument, ""));
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(name, "$comm" | "$COMM" | "$retval" | "$arg*")
        || stem == "$stack"
        || (stem == "$arg" && name != stem)
}

/// What follows the `:` of a fetch argument.
pub struct FetchType<'t> {
    element: &'t str,
    /// The bytes that one element records.
    size: u64,
    count: Option<u64>,
}

impl<'t> FetchType<'t> {
    pub fn parse(text: &'t str) -> Result<Self, String> {
        let (element, count) = match text.split_once('[') {
            None => (text, None),
            Some((element, rest)) => match rest.strip_suffix(']').and_then(number) {
                count @ Some(1..=MAX_ARRAY) => (element, count),
                _ => return Err(format!("an array has 1 to {MAX_ARRAY} elements")),
            },
        };
        let bits = match element {
            "string" | "ustring" | "symstr" | "%pd" | "%pD" => Some(32),
            "symbol" => Some(64),
            "char" => Some(8),
            _ => match element.split_at_checked(1) {
                Some(("u" | "s" | "x", bits @ ("8" | "16" | "32" | "64"))) => number(bits),
                Some(("b", field)) => bit_field_container(field),
                _ => None,
            },
        };
        let bits = bits.ok_or_else(|| format!("there is no type `{element}`"))?;
        Ok(Self {
            element,
            size: bits / 8,
            count,
        })
    }

    fn is_string(&self) -> bool {
        matches!(self.element, "string" | "ustring")
    }
}

/// The bits of the container of `WIDTH@OFFSET/CONTAINER`, if the field fits it.
fn bit_field_container(field: &str) -> Option<u64> {
    let (width, rest) = field.split_once('@')?;
    let (offset, container) = rest.split_once('/')?;
    let (width, offset, container) = (number(width)?, number(offset)?, number(container)?);
    let fits = width > 0 && width.checked_add(offset)? <= container;
    (fits && matches!(container, 8 | 16 | 32 | 64)).then_some(container)
}

/// The bytes that a valid argument adds to each record.
pub fn record_size(argument: &str) -> u64 {
    let ty = argument.split_once(':').map(|(_, ty)| FetchType::parse(ty));
    match ty {
        Some(Ok(ty)) => ty.size * ty.count.unwrap_or(1),
        _ => 8,
    }
}

/// The last operation of a fetch, which decides the types that it can have.
#[derive(Clone, Copy, PartialEq)]
enum FetchSource {
    /// A register, a stack slot or a function's argument.
    Value,
    StackPointer,
    Immediate,
    /// `$comm`, or a string in quotes.
    Text,
    Memory,
    UserMemory,
}

/// Checks the arguments of one probe.
pub struct FetchChecker<'p, 'a> {
    pub target: &'p Target<'p, 'a>,
    /// The kernel counts the probe as being at a function's entry.
    pub is_entry: bool,
}

impl FetchChecker<'_, '_> {
    /// Whether the kernel takes an argument, which is given without its label.
    pub fn check(&self, argument: &str) -> Verdict {
        self.try_check(argument).unwrap_or_else(|verdict| verdict)
    }

    fn try_check(&self, argument: &str) -> Result<Verdict, Verdict> {
        if argument.len() > MAX_FETCH {
            let length = argument.len();
            return Err(refusal(&format!(
                "it has {length} characters, and the limit is {MAX_FETCH}"
            )));
        } else if !is_one_word(argument) {
            return Err(refusal("it has a blank, a `#` or a control character"));
        } else if argument == "$arg*" {
            return Err(match self.since((6, 5), "`$arg*`") {
                verdict if verdict.outcome.is_failure() => verdict,
                _ => Verdict::unknown("`$arg*` needs CONFIG_PROBE_EVENTS_BTF_ARGS"),
            });
        }
        let (fetch, ty) = match argument.split_once(':') {
            Some((fetch, ty)) => (
                fetch,
                Some(FetchType::parse(ty).map_err(|why| refusal(&why))?),
            ),
            None => (argument, None),
        };
        let mut verdict = Verdict::usable();
        let (source, mut operations) = self.fetch(fetch, &mut verdict)?;
        let is_memory = matches!(source, FetchSource::Memory | FetchSource::UserMemory);
        operations += usize::from(!is_memory);
        if let Some(ty) = ty {
            let fits = match source {
                _ if ty.count.is_some() && ty.is_string() => is_memory,
                _ if ty.count.is_some() => source == FetchSource::Memory && ty.element != "symstr",
                FetchSource::Text => ty.element == "string",
                _ if ty.is_string() => is_memory || source == FetchSource::Immediate,
                _ if ty.element == "symstr" => {
                    matches!(source, FetchSource::Value | FetchSource::Memory)
                }
                _ => true,
            };
            if !fits {
                return Err(refusal(&format!("`{fetch}` cannot have that type")));
            } else if matches!(ty.element, "symbol" | "symstr") && self.is_uprobe() {
                verdict = Verdict::refused(
                    "Linux 6.12 refuses a symbol's type in a uprobe, though 6.1 takes it",
                );
            } else if ty.element == "char" {
                verdict = self.since((6, 3), "the type `char`");
            }
            if ty.element.starts_with('%') {
                verdict = self.since((6, 10), "a dentry's or file's name as a type");
            }
            operations += usize::from(ty.element.starts_with('b'));
            operations += usize::from(ty.count.is_some()) * (1 + usize::from(ty.is_string()));
        }
        if operations > MAX_OPERATIONS {
            return Err(refusal("it has too many loads"));
        }
        Ok(verdict)
    }

    /// The fetch's last operation, and how many it has. `verdict` gets what depends on the release.
    fn fetch(&self, fetch: &str, verdict: &mut Verdict) -> Result<(FetchSource, usize), Verdict> {
        let malformed = || refusal(&format!("`{fetch}` is malformed"));
        match fetch.split_at_checked(1).ok_or_else(malformed)? {
            ("%", name) => match machine::has_register_named(self.target.machine, name) {
                Some(true) => Ok((FetchSource::Value, 1)),
                Some(false) => Err(refusal(&format!("this machine has no register `{fetch}`"))),
                None => Err(Verdict::unknown(
                    "the kernel's registers for this machine are not known here",
                )),
            },
            ("$", name) => Ok((self.variable(name, verdict)?, 1)),
            ("@", place) => Ok((FetchSource::Memory, self.place(place)?)),
            ("\\", text) if text.len() > 1 && text.starts_with('"') && text.ends_with('"') => {
                Ok((FetchSource::Text, 1))
            }
            ("\\", text) if number(text).is_some() || signed_number(text).is_some() => {
                Ok((FetchSource::Immediate, 1))
            }
            (sign @ ("+" | "-"), rest) => {
                let (source, rest) = match rest.strip_prefix('u') {
                    Some(rest) => (FetchSource::UserMemory, rest),
                    None => (FetchSource::Memory, rest),
                };
                let (offset, inner) = rest.split_once('(').ok_or_else(malformed)?;
                let offset = signed_number(&format!("{}{offset}", sign.trim_start_matches('+')));
                if i32::try_from(offset.ok_or_else(malformed)?).is_err() {
                    *verdict = Verdict::wrong("the kernel keeps only 32 bits of an offset");
                }
                match self.fetch(inner.strip_suffix(')').ok_or_else(malformed)?, verdict)? {
                    (FetchSource::Text, _) => Err(refusal("a string is no address")),
                    (_, operations) => Ok((source, operations + 1)),
                }
            }
            _ => Err(malformed()),
        }
    }

    /// `name` follows the `$`.
    fn variable(&self, name: &str, verdict: &mut Verdict) -> Result<FetchSource, Verdict> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        match (stem, name[stem.len()..].parse::<u64>()) {
            _ if name == "comm" || name == "COMM" => Ok(FetchSource::Text),
            _ if name == "stack" => Ok(FetchSource::StackPointer),
            _ if name == "retval" => Err(refusal("only a return probe has `$retval`")),
            ("stack", Ok(slot)) if slot <= MAX_STACK_SLOT || self.is_uprobe() => {
                Ok(FetchSource::Value)
            }
            ("arg", Ok(1..=MAX_STACK_SLOT)) => {
                if self.is_uprobe() || !self.is_entry {
                    return Err(refusal("only a kprobe at a function's entry has `$argN`"));
                }
                // These select HAVE_FUNCTION_ARG_ACCESS_API in Linux 6.1.
                let known = [
                    Architecture::I386,
                    Architecture::X86_64,
                    Architecture::Aarch64,
                    Architecture::S390,
                    Architecture::RiscV,
                ];
                if !known.contains(&self.target.machine) {
                    *verdict = match self.target.kernel_release() {
                        Some(release) if release <= (6, 1) => {
                            refusal("this machine has no `$argN`")
                        }
                        _ => Verdict::unknown(
                            "Linux 6.1 has no `$argN` on this machine; later releases may",
                        ),
                    };
                }
                Ok(FetchSource::Value)
            }
            _ => Err(refusal(&format!("there is no `${name}`"))),
        }
    }

    /// The number of operations for what follows an `@`.
    fn place(&self, place: &str) -> Result<usize, Verdict> {
        let (symbol, offset) = split_offset(place);
        if number(place).is_some() {
            Ok(2)
        } else if !offset.is_empty() && signed_number(offset).is_none() {
            Err(refusal(&format!("`@{place}` is malformed")))
        } else if place.starts_with('+') {
            if !self.is_uprobe() {
                return Err(refusal("only a uprobe has file offsets"));
            }
            Ok(2)
        } else if !is_symbol(symbol) {
            Err(refusal(&format!(
                "`{symbol}` cannot be written as a symbol"
            )))
        } else if self.is_uprobe() {
            Err(refusal("a uprobe cannot look up a symbol"))
        } else {
            Ok(3)
        }
    }

    /// Like `check`, for an argument that the user typed, whose symbol may not exist.
    pub fn check_typed(&self, argument: &str) -> Verdict {
        let verdict = self.check(argument);
        let (fetch, _) = argument.split_once(':').unwrap_or((argument, ""));
        let symbol =
            (fetch.split_once('@')).map(|(_, place)| split_offset(place.trim_end_matches(')')).0);
        let Some(symbol) = symbol.filter(|symbol| is_symbol(symbol)) else {
            return verdict;
        };
        match self.target.addresses_of(symbol).len() {
            _ if verdict.outcome != Outcome::Usable => verdict,
            0 if !self.target.program().imports(symbol) => Verdict::unknown(format!(
                "this file has no symbol `{symbol}`, and the kernel refuses it unless another part has one"
            )),
            0 | 1 => verdict,
            count => Verdict::unknown(format!(
                "the kernel takes any of {count} symbols `{symbol}`"
            )),
        }
    }

    fn is_uprobe(&self) -> bool {
        self.target.kind() == TargetKind::User
    }

    fn since(&self, first: (u32, u32), feature: &str) -> Verdict {
        let needs = format!("{feature} needs Linux {}.{}", first.0, first.1);
        match self.target.kernel_release() {
            Some(release) if release < first => refusal(&needs),
            Some(_) => Verdict::usable(),
            None => Verdict::usable_with(needs),
        }
    }
}

fn split_offset(place: &str) -> (&str, &str) {
    place.split_at(place.find(['+', '-']).unwrap_or(place.len()))
}

fn refusal(why: &str) -> Verdict {
    Verdict::refused(format!("the kernel refuses the fetch argument: {why}"))
}
