//! Parses and looks up a query: `ADDRESS [OP_INDEX]` or `ADDRESS view N`.

use opdwarf_reader::{Chain, Symbolizer};

/// The chains that answer a query, or the message of its failure.
pub type Found<'a> = Result<Vec<Chain<'a>>, String>;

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
    /// Finds the chains. Where the DWARF has none, they name the symbol at the address.
    pub fn look_up<'a>(&self, symbolizer: &Symbolizer<'a>) -> Found<'a> {
        let chains = symbolizer
            .parse_address(self.address)
            .and_then(|address| match self.wanted {
                Wanted::Bundle => symbolizer.lookup_bundle(&address),
                Wanted::Op(op_index) => Ok(vec![symbolizer.lookup(&address, op_index)?]),
                Wanted::Views => symbolizer.lookup_views(&address),
                Wanted::View(view) => Ok(vec![symbolizer.lookup_view(&address, view)?]),
            });
        let chains = chains.map_err(|error| error.to_string())?;
        if chains.iter().any(|chain| !chain.frames().is_empty()) {
            return Ok(chains);
        }
        let named = chains.into_iter().map(|chain| symbolizer.or_symbol(chain));
        Ok(named.collect())
    }

    /// Parses a line of input. An address can contain spaces, so the last word is an op index only
    /// if it is a number that does not belong to the address.
    pub fn parse(line: &'t str, default: Wanted) -> Result<Self, String> {
        if line.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(Self {
                address: line,
                wanted: default,
            });
        }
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
