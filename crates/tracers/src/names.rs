//! The numbers and names that the kernel's `kernel/trace/trace_probe.c` takes in a probe event.

/// The longest name of an event or a group.
pub const MAX_EVENT_NAME: usize = 63;
/// The longest name of an argument.
pub const MAX_LABEL: usize = 32;
/// `KSYM_NAME_LEN`, less the terminator.
const MAX_SYMBOL: usize = 511;

/// Every event has fields of these names.
const RESERVED_LABELS: [&str; 8] = [
    "common_type",
    "common_flags",
    "common_preempt_count",
    "common_pid",
    "common_tgid",
    "__probe_ip",
    "__probe_ret_ip",
    "__probe_func",
];

/// An unsigned number as C writes one, which is how perf and the kernel read them.
pub fn number(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    if digits.starts_with('+') {
        return None;
    }
    u64::from_str_radix(digits, radix).ok()
}

pub fn signed_number(text: &str) -> Option<i64> {
    match text.strip_prefix('-') {
        Some(digits) => 0i64.checked_sub_unsigned(number(digits)?),
        None => number(text.strip_prefix('+').unwrap_or(text))?
            .try_into()
            .ok(),
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether the kernel reads all of `name` as a symbol, and no part as an address, offset or comment.
pub fn is_symbol(name: &str) -> bool {
    name.len() <= MAX_SYMBOL
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && (name.chars()).all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$'))
}

/// Whether `text` stays one word of a line. The kernel has no quoting, starts a comment at `#`, and
/// takes the byte 0xa0 for a blank even within UTF-8.
pub fn is_one_word(text: &str) -> bool {
    let is_unsafe = |c: char| c.is_control() || c.is_whitespace() || c == '#';
    !text.contains(is_unsafe) && !text.as_bytes().contains(&0xa0)
}

pub fn check_label(label: &str) -> Result<(), String> {
    if label.len() > MAX_LABEL {
        Err(format!(
            "`{label}` is longer than the {MAX_LABEL} characters that the kernel allows an argument's name"
        ))
    } else if !is_identifier(label) {
        Err(format!("the kernel takes no argument named `{label}`"))
    } else if RESERVED_LABELS.contains(&label) {
        Err(format!("the kernel reserves the name `{label}`"))
    } else {
        Ok(())
    }
}
