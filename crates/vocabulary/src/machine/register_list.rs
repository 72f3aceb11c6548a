//! A description's `registers`: names with their numbers, where `r0..r15` stands for a run of them.

use opdwarf_codes::RegisterNames;
use opdwarf_yaml::{Decode, Decoder, Node, Number, Value, schema};

/// The most names that a machine may have, so that a short file cannot ask for much memory.
const MAX_NAMES: usize = 1 << 16;

/// The registers of a description.
pub struct RegisterList(pub RegisterNames);

schema!(; RegisterList, {
    "type": "object",
    "additionalProperties": {"type": "integer", "minimum": 0, "maximum": u32::MAX},
});

impl Decode for RegisterList {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let Value::Mapping(entries) = node.value else {
            let wanted = "a mapping from names to numbers, such as `{r0..r15: 0, sp: 15}`";
            return decoder.expected(&node, key, wanted);
        };
        let mut registers = RegisterNames::default();
        for (key, mut value) in entries {
            let text = decoder.scalar(&key).unwrap_or_default().to_owned();
            if value.span.length == 0 {
                value.span = key.span;
            }
            let first = Number::<0, { u32::MAX as u64 }>::decode(value, &text, decoder);
            if let Some(first) = first
                && let Err(message) = add(&mut registers, &text, first.0 as u32)
            {
                decoder.mistakes.add(key.span, message);
            }
        }
        Some(Self(registers))
    }
}

/// Adds a name, or each name of a run, from the number `first` on.
fn add(registers: &mut RegisterNames, text: &str, first: u32) -> Result<(), String> {
    let room = MAX_NAMES - registers.all().len();
    let too_many = || format!("a machine may have at most {MAX_NAMES} register names");
    let names = match text.split_once("..") {
        None if room == 0 => return Err(too_many()),
        None => vec![checked(text)?.to_owned()],
        Some((low, high)) => match (split_index(checked(low)?), split_index(checked(high)?)) {
            (Some((prefix, low)), Some((other, high))) if prefix == other && low <= high => {
                if (high - low) as usize >= room {
                    return Err(too_many());
                }
                (low..=high)
                    .map(|index| format!("{prefix}{index}"))
                    .collect()
            }
            _ => {
                return Err(format!(
                    "`{text}` is no run: its ends must differ only in a rising number without leading zeros, as in `r0..r15`"
                ));
            }
        },
    };
    for (name, step) in names.iter().zip(0..) {
        let number = (first.checked_add(step))
            .ok_or_else(|| format!("the number of `{name}` would be above {}", u32::MAX))?;
        if !registers.insert(name, number) {
            return Err(format!("the register `{name}` is named twice"));
        }
    }
    Ok(())
}

/// A name must be one word of a model's instruction, and must not be read as a number.
fn checked(name: &str) -> Result<&str, String> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c))
        && name.len() <= 64
        && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "_$%.:".contains(c));
    is_valid.then_some(name).ok_or_else(|| {
        format!("the register name `{name}` must start with a letter, `_`, `$` or `%`, and have at most 64 of those, digits, `.` and `:`")
    })
}

/// `r15` as `r` and 15. None unless the name ends in a number without leading zeros.
pub(super) fn split_index(name: &str) -> Option<(&str, u32)> {
    let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &name[prefix.len()..];
    let index: u32 = digits.parse().ok()?;
    (index.to_string() == digits).then_some((prefix, index))
}
