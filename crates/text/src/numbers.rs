//! Parses the numbers in a line of input.

/// Parses a hexadecimal number, with or without `0x`.
pub fn parse_hex(text: &str) -> Option<u64> {
    let digits = (text.strip_prefix("0x").or(text.strip_prefix("0X"))).unwrap_or(text);
    u64::from_str_radix(digits, 16).ok()
}

/// Parses an op index, in decimal or after `0x` in hexadecimal. The error is a message for the user.
pub fn parse_op_index(text: &str) -> Result<u8, String> {
    let number = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u8::from_str_radix(digits, 16),
        _ => text.parse(),
    };
    number.map_err(|_| {
        format!(
            "the op index `{text}` is not a number from 0 to 254: a bundle has at most 255 slots"
        )
    })
}
