//! Measures the work of printing a name in Rust's v0 mangling, by following its back-references.
//!
//! A limit on the output is not enough. The path of an `impl` and the disambiguators are read again at
//! each back-reference and print nothing. Methods are named for the productions in the rustc book's
//! chapter "v0 Symbol Format".

use crate::budget::Budget;

/// Whether a name is well formed and can be printed within its budget. `symbol` is what follows `_R`.
pub fn is_within_budget(symbol: &str) -> bool {
    let mut walk = Walk {
        symbol: symbol.as_bytes(),
        position: 0,
        budget: Budget::new(symbol.len()),
    };
    // The crate that instantiated the function may follow its path.
    walk.path().is_some()
        && (!walk.peek().is_some_and(|byte| byte.is_ascii_uppercase()) || walk.path().is_some())
}

struct Walk<'a> {
    symbol: &'a [u8],
    position: usize,
    budget: Budget,
}

type Production<'a> = fn(&mut Walk<'a>) -> Option<()>;

impl<'a> Walk<'a> {
    fn peek(&self) -> Option<u8> {
        self.symbol.get(self.position).copied()
    }

    fn next(&mut self) -> Option<u8> {
        self.budget.spend(1)?;
        let byte = self.peek()?;
        self.position += 1;
        Some(byte)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.position += usize::from(is_next);
        is_next
    }

    fn nested(&mut self, production: Production<'a>) -> Option<()> {
        self.budget.enter()?;
        production(self)?;
        self.budget.leave();
        Some(())
    }

    /// `<item>* E`
    fn list(&mut self, item: Production<'a>) -> Option<()> {
        while !self.eat(b'E') {
            item(self)?;
        }
        Some(())
    }

    /// A `base-62-number`, where `_` is 0 and `0_` is 1. A constant's hexadecimal digits end in the same way.
    fn number(&mut self) -> Option<usize> {
        let mut number = None::<usize>;
        loop {
            let digit = match self.next()? {
                b'_' => return Some(number.map_or(0, |number| number.saturating_add(1))),
                byte @ b'0'..=b'9' => byte - b'0',
                byte @ b'a'..=b'z' => byte - b'a' + 10,
                byte @ b'A'..=b'Z' => byte - b'A' + 36,
                _ => return None,
            };
            number = Some(
                number
                    .unwrap_or(0)
                    .saturating_mul(62)
                    .saturating_add(digit.into()),
            );
        }
    }

    /// An optional `disambiguator`, `lifetime` or `binder`.
    fn tagged_number(&mut self, tag: u8) -> Option<()> {
        if self.eat(tag) {
            self.number()?;
        }
        Some(())
    }

    fn identifier(&mut self) -> Option<()> {
        self.tagged_number(b's')?;
        self.eat(b'u');
        let mut length = char::from(self.next()?).to_digit(10)? as usize;
        while length > 0
            && let Some(digit @ b'0'..=b'9') = self.peek()
        {
            self.position += 1;
            length = length.checked_mul(10)?.checked_add((digit - b'0').into())?;
        }
        self.eat(b'_');
        self.budget.spend(length)?;
        self.position += length;
        Some(())
    }

    /// What follows `B`. A reference to itself ends at the limit on depth.
    fn backref(&mut self, production: Production<'a>) -> Option<()> {
        let target = self.number()?;
        let end = std::mem::replace(&mut self.position, target);
        production(self)?;
        self.position = end;
        Some(())
    }

    fn path(&mut self) -> Option<()> {
        self.nested(|walk| match walk.next()? {
            b'C' => walk.identifier(),
            b'N' => {
                walk.next()?;
                walk.path()?;
                walk.identifier()
            }
            tag @ (b'M' | b'X' | b'Y') => {
                if tag != b'Y' {
                    walk.tagged_number(b's')?;
                    walk.path()?;
                }
                walk.type_()?;
                if tag == b'M' { Some(()) } else { walk.path() }
            }
            b'I' => {
                walk.path()?;
                walk.list(Self::generic_arg)
            }
            b'B' => walk.backref(Self::path),
            _ => None,
        })
    }

    fn generic_arg(&mut self) -> Option<()> {
        match self.peek()? {
            b'L' => self.tagged_number(b'L'),
            _ if self.eat(b'K') => self.constant(),
            _ => self.type_(),
        }
    }

    fn type_(&mut self) -> Option<()> {
        if let b'C' | b'N' | b'M' | b'X' | b'Y' | b'I' = self.peek()? {
            return self.path();
        }
        self.nested(|walk| match walk.next()? {
            b'R' | b'Q' => {
                walk.tagged_number(b'L')?;
                walk.type_()
            }
            b'P' | b'O' | b'S' | b'w' => walk.type_(),
            b'A' => walk.type_().and_then(|()| walk.constant()),
            b'W' => walk.type_().and_then(|()| walk.pattern()),
            b'T' => walk.list(Self::type_),
            b'F' => {
                walk.tagged_number(b'G')?;
                walk.eat(b'U');
                if walk.eat(b'K') && !walk.eat(b'C') {
                    walk.identifier()?;
                }
                walk.list(Self::type_)?;
                walk.type_()
            }
            b'D' => {
                walk.tagged_number(b'G')?;
                walk.list(Self::dyn_trait)?;
                walk.tagged_number(b'L')
            }
            b'B' => walk.backref(Self::type_),
            b'a'..=b'z' => Some(()),
            _ => None,
        })
    }

    fn dyn_trait(&mut self) -> Option<()> {
        self.path()?;
        while self.eat(b'p') {
            self.identifier()?;
            self.generic_arg()?;
        }
        Some(())
    }

    fn pattern(&mut self) -> Option<()> {
        self.nested(|walk| match walk.next()? {
            b'R' => walk.constant().and_then(|()| walk.constant()),
            b'O' => walk.list(Self::pattern),
            b'N' => Some(()),
            _ => None,
        })
    }

    fn constant(&mut self) -> Option<()> {
        self.nested(|walk| match walk.next()? {
            b'p' => Some(()),
            b'a'..=b'z' => walk.number().map(drop),
            b'R' | b'Q' => walk.constant(),
            b'A' | b'T' => walk.list(Self::constant),
            b'V' => {
                walk.path()?;
                match walk.next()? {
                    b'U' => Some(()),
                    b'T' => walk.list(Self::constant),
                    b'S' => walk.list(|walk| walk.identifier().and_then(|()| walk.constant())),
                    _ => None,
                }
            }
            b'B' => walk.backref(Self::constant),
            _ => None,
        })
    }
}
