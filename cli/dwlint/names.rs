//! The short forms of demangled C++ and Rust names.

use crate::style::clip;

/// Brackets that hold no more than this say something in little room.
const MAX_ARGUMENTS: usize = "<char>".len();
const MAX_PARAMETERS: usize = "(char const*, int)".len();

/// The operators that have a bracket in them, each before those that it starts with.
const OPERATORS: [&str; 13] = [
    "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", "()", "[]",
];

enum Piece<'t> {
    Text(&'t str),
    /// The keyword, with its symbol if that is one of `OPERATORS`.
    Operator(&'t str),
    /// A pair of brackets, and all between them.
    Group(&'t str),
}

/// `ns::List::add` for `void ns::List<int>::add<long>(long) const`.
pub fn bare(name: &str) -> String {
    let (name, _constraints) = name.split_once(" requires ").unwrap_or((name, ""));
    let mut bare = String::new();
    let (mut in_operator, mut after_parameters) = (false, false);
    for piece in pieces(name) {
        match piece {
            Piece::Text("::") => {
                bare += "::";
                after_parameters = false;
            }
            _ if after_parameters => {}
            // What came before was the return type.
            Piece::Text(" ") if !in_operator => bare.clear(),
            Piece::Text(text) | Piece::Group(text @ "[]") => bare += text,
            Piece::Operator(text) => {
                bare += text;
                in_operator = true;
            }
            // It stands for a name, as `(anonymous namespace)` and `<T as Trait>` do.
            Piece::Group(text) if bare.is_empty() || bare.ends_with([':', '.']) => bare += text,
            Piece::Group(text) if text.starts_with('(') => {
                (in_operator, after_parameters) = (false, true);
            }
            Piece::Group(_) => {}
        }
    }
    bare.trim_end().to_owned()
}

/// Whether it is the whole name, the bare one, or the bare one's end from after a `::`.
pub fn is_called(function: &str, name: &str) -> bool {
    function == name
        || (bare(function).strip_suffix(name)).is_some_and(|it| it.is_empty() || it.ends_with("::"))
}

/// Text that is too long is elided, and only then cut.
pub fn shorten(text: &str, width: usize) -> String {
    match text.chars().nth(width) {
        Some(_) => clip(elided(text), width),
        None => text.to_owned(),
    }
}

/// Text with `...` for the template arguments and long parameter lists of its names.
pub fn elided(text: &str) -> String {
    let mut short = String::new();
    for piece in pieces(text) {
        let follows_name = !short.is_empty() && !short.ends_with([' ', ':', '`', '"']);
        short += match piece {
            Piece::Group(it) if it.starts_with('<') && it.len() > MAX_ARGUMENTS => "<...>",
            Piece::Group(it)
                if it.starts_with('(') && it.len() > MAX_PARAMETERS && follows_name =>
            {
                "(...)"
            }
            Piece::Text(it) | Piece::Operator(it) | Piece::Group(it) => it,
        };
    }
    short
}

/// A function's name in this width. Its end tells most, so that is kept.
pub fn tail(function: &str, width: usize) -> String {
    if function.chars().nth(width).is_none() {
        return function.to_owned();
    }
    let bare = bare(function);
    match bare.chars().count().checked_sub(width) {
        None | Some(0) => bare,
        Some(extra) => "...".chars().chain(bare.chars().skip(extra + 3)).collect(),
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let piece = match token(text)? {
            Piece::Text("<" | "(" | "[" | "{") if !text[1..].starts_with([' ', '=']) => group(text),
            piece => piece,
        };
        let (Piece::Text(taken) | Piece::Operator(taken) | Piece::Group(taken)) = piece;
        text = &text[taken.len()..];
        Some(piece)
    })
}

/// The word, operator, `::`, `->` or character that the text starts with.
fn token(text: &str) -> Option<Piece<'_>> {
    let first = text.chars().next()?;
    let (word, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
    Some(match word {
        "operator" => {
            let length = match OPERATORS.into_iter().find(|it| rest.starts_with(it)) {
                // Clang writes `operator<` with template arguments as `operator<<int>`.
                Some("<<") if rest[2..].starts_with(is_in_word) => 1,
                symbol => symbol.map_or(0, str::len),
            };
            Piece::Operator(&text[..word.len() + length])
        }
        "" if text.starts_with("::") || text.starts_with("->") => Piece::Text(&text[..2]),
        "" => Piece::Text(&text[..first.len_utf8()]),
        _ => Piece::Text(word),
    })
}

/// The group that the text starts with. If that is not closed, the text up to the next backquote.
fn group(text: &str) -> Piece<'_> {
    let is_angled = text.starts_with('<');
    let (mut end, mut angles, mut others) = (0, 0isize, 0isize);
    while let Some(Piece::Text(it) | Piece::Operator(it)) = token(&text[end..]) {
        match it {
            "`" => break,
            "(" | "[" | "{" => others += 1,
            ")" | "]" | "}" => others -= 1,
            // Inside other brackets these may be comparisons.
            "<" if is_angled && others == 0 => angles += 1,
            ">" if is_angled && others == 0 => angles -= 1,
            _ => {}
        }
        end += it.len();
        if (angles, others) == (0, 0) {
            return Piece::Group(&text[..end]);
        }
    }
    Piece::Text(&text[..end])
}
