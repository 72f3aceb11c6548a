//! Parses a query: `ADDRESS [OP_INDEX]` or `ADDRESS view N`.

/// What is asked about an address.
#[derive(Clone, Copy)]
pub enum Wanted {
    Bundle,
    Op(u8),
    Views,
    View(usize),
}

pub struct Query<'t> {
    pub address: &'t str,
    pub wanted: Wanted,
}

impl<'t> Query<'t> {
    /// Parses a line of input. An address can contain spaces, so the last word is an op index only
    /// if it is a number that does not belong to the address.
    pub fn parse(line: &'t str, default: Wanted) -> Result<Self, String> {
        if let Some((rest, last)) = line.rsplit_once(char::is_whitespace)
            && let Some((address, "view")) = rest.trim_end().rsplit_once(char::is_whitespace)
        {
            let wanted = view(last)?;
            return Ok(Self { address, wanted });
        }
        let is_number = |word: &str| {
            word.trim_start_matches('-')
                .starts_with(|c: char| c.is_ascii_digit())
        };
        Ok(match line.rsplit_once(char::is_whitespace) {
            Some((address, last))
                if is_number(last)
                    && !last.ends_with(']')
                    && !address.trim_end().ends_with('+') =>
            {
                Self {
                    address,
                    wanted: Wanted::Op(opdwarf_text::parse_op_index(last)?),
                }
            }
            _ => Self {
                address: line,
                wanted: default,
            },
        })
    }
}

pub fn view(text: &str) -> Result<Wanted, String> {
    match text {
        "all" => Ok(Wanted::Views),
        _ => (text.parse().map(Wanted::View))
            .map_err(|_| format!("the view `{text}` is neither a number from 0 nor `all`")),
    }
}
