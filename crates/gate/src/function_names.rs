//! Matches and shortens the demangled names of C++ and Rust functions.

use opdwarf_text::clip;

/// Template arguments and parameter lists up to these lengths are short enough to keep.
const MAX_ARGUMENTS: usize = "<char>".len();
const MAX_PARAMETERS: usize = "(char const*, int)".len();

/// The operators that contain a bracket. Each comes before any operator that is its prefix.
const OPERATORS: [&str; 13] = [
    "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", "()", "[]",
];

enum Token<'t> {
    Text(&'t str),
    /// The keyword `operator`, with its symbol if that is one of `OPERATORS`.
    Operator(&'t str),
    /// A pair of brackets, and all between them.
    Group(&'t str),
}

/// The qualified name without its return type, template arguments and parameters: `ns::List::add`
/// for `void ns::List<int>::add<long>(long) const`.
pub fn bare_name(name: &str) -> String {
    let (name, _constraints) = name.split_once(" requires ").unwrap_or((name, ""));
    let mut bare = String::new();
    let (mut in_operator, mut after_parameters) = (false, false);
    for piece in pieces(name) {
        match piece {
            Token::Text("::") => {
                bare += "::";
                after_parameters = false;
            }
            _ if after_parameters => {}
            // What came before was the return type.
            Token::Text(" ") if !in_operator => bare.clear(),
            Token::Text(text) | Token::Group(text @ "[]") => bare += text,
            Token::Operator(text) => {
                bare += text;
                in_operator = true;
            }
            // It stands for a name, as `(anonymous namespace)` and `<T as Trait>` do.
            Token::Group(text) if bare.is_empty() || bare.ends_with([':', '.']) => bare += text,
            Token::Group(text) if text.starts_with('(') => {
                (in_operator, after_parameters) = (false, true);
            }
            Token::Group(_) => {}
        }
    }
    bare.trim_end().to_owned()
}

/// Whether a user may call `function` by `name`: its whole name, its [`bare_name`], or the part of
/// that after any `::`.
pub fn matches(function: &str, name: &str) -> bool {
    function == name
        || (bare_name(function).strip_suffix(name))
            .is_some_and(|qualifier| qualifier.is_empty() || qualifier.ends_with("::"))
}

/// Limits text to `width` characters. Text that is too long is [`elided`] first, and cut only if it
/// is still too long.
pub fn shorten(text: &str, width: usize) -> String {
    match text.chars().nth(width) {
        Some(_) => clip(elided(text), width),
        None => text.to_owned(),
    }
}

/// Replaces the long template arguments and parameter lists in the text with `...`.
pub fn elided(text: &str) -> String {
    let mut short = String::new();
    for piece in pieces(text) {
        let follows_name = !short.is_empty() && !short.ends_with([' ', ':', '`', '"']);
        short += match piece {
            Token::Group(group) if group.starts_with('<') && group.len() > MAX_ARGUMENTS => "<...>",
            Token::Group(group)
                if group.starts_with('(') && group.len() > MAX_PARAMETERS && follows_name =>
            {
                "(...)"
            }
            Token::Text(text) | Token::Operator(text) | Token::Group(text) => text,
        };
    }
    short
}

/// Limits a function's name to `width` characters. The end of the name is kept, since the
/// qualifiers say least.
pub fn tail(function: &str, width: usize) -> String {
    if function.chars().nth(width).is_none() {
        return function.to_owned();
    }
    let bare = bare_name(function);
    match bare.chars().count().checked_sub(width) {
        None | Some(0) => bare,
        Some(extra) => "...".chars().chain(bare.chars().skip(extra + 3)).collect(),
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn pieces(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let piece = match token(text)? {
            Token::Text("<" | "(" | "[" | "{") if !text[1..].starts_with([' ', '=']) => group(text),
            piece => piece,
        };
        let (Token::Text(taken) | Token::Operator(taken) | Token::Group(taken)) = piece;
        text = &text[taken.len()..];
        Some(piece)
    })
}

/// The word, operator, `::`, `->` or character that the text starts with.
fn token(text: &str) -> Option<Token<'_>> {
    let first = text.chars().next()?;
    let (word, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
    Some(match word {
        "operator" => {
            let length = match OPERATORS
                .into_iter()
                .find(|symbol| rest.starts_with(symbol))
            {
                // Clang writes `operator<` with template arguments as `operator<<int>`.
                Some("<<") if rest[2..].starts_with(is_in_word) => 1,
                symbol => symbol.map_or(0, str::len),
            };
            Token::Operator(&text[..word.len() + length])
        }
        "" if text.starts_with("::") || text.starts_with("->") => Token::Text(&text[..2]),
        "" => Token::Text(&text[..first.len_utf8()]),
        _ => Token::Text(word),
    })
}

/// The bracketed group that the text starts with. If the group is not closed, this is the text up
/// to the next backquote, which ends a name in a message.
fn group(text: &str) -> Token<'_> {
    let is_angled = text.starts_with('<');
    let (mut end, mut angles, mut others) = (0, 0isize, 0isize);
    while let Some(Token::Text(next) | Token::Operator(next)) = token(&text[end..]) {
        match next {
            "`" => break,
            "(" | "[" | "{" => others += 1,
            ")" | "]" | "}" => others -= 1,
            // Inside other brackets these may be comparisons.
            "<" if is_angled && others == 0 => angles += 1,
            ">" if is_angled && others == 0 => angles -= 1,
            _ => {}
        }
        end += next.len();
        if (angles, others) == (0, 0) {
            return Token::Group(&text[..end]);
        }
    }
    Token::Text(&text[..end])
}
