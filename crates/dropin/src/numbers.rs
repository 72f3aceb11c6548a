//! Reads numbers as the two commands do.

/// Splits a number's prefix from its digits, and gives the radix that the prefix stands for.
fn split_radix(text: &str) -> (u32, &str) {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', _, ..] => (8, text),
        _ => (10, text),
    }
}

fn without_hex_prefix(text: &str) -> &str {
    text.strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text)
}

fn whole(digits: &str, radix: u32) -> Option<u64> {
    u64::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

fn leading(digits: &str, radix: u32) -> Option<u64> {
    let end = digits.find(|digit: char| !digit.is_digit(radix));
    whole(&digits[..end.unwrap_or(digits.len())], radix)
}

/// A number in LLVM's syntax: decimal, or with the prefix `0x`, `0b`, `0o` or `0`.
pub fn parse_integer(text: &str) -> Option<u64> {
    let (radix, digits) = split_radix(text);
    whole(digits, radix)
}

/// A hexadecimal number, with or without `0x`.
pub(crate) fn parse_hex(text: &str) -> Option<u64> {
    whole(without_hex_prefix(text), 16)
}

/// The number that the text starts with, in the radix of its prefix.
pub(crate) fn leading_integer(text: &str) -> Option<u64> {
    let (radix, digits) = split_radix(text);
    leading(digits, radix)
}

/// The hexadecimal number that the text starts with.
pub(crate) fn leading_hex(text: &str) -> Option<u64> {
    leading(without_hex_prefix(text), 16)
}

/// Splits `ADDRESS:OP_INDEX`. Text of any other form is all address, and asks for `default`.
pub(crate) fn split_op_index(text: &str, default: u8) -> (&str, u8) {
    let split = text
        .rsplit_once(':')
        .filter(|(address, _)| !address.contains(char::is_whitespace));
    let parsed = split.and_then(|(address, index)| Some((address, index.parse().ok()?)));
    parsed.unwrap_or((text, default))
}
