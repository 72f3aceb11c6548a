//! `<operator-name>` (5.1.3).

#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    Unary,
    Binary,
    /// In an expression, the operator has a production of its own (5.1.6).
    Special,
}

/// The symbol or keyword that a two-letter code stands for.
pub fn operator(code: &[u8]) -> Option<(&'static str, Arity)> {
    use Arity::{Binary, Special, Unary};
    Some(match code {
        b"nw" => ("new", Special),
        b"na" => ("new[]", Special),
        b"dl" => ("delete", Unary),
        b"da" => ("delete[]", Unary),
        b"aw" => ("co_await", Unary),
        b"ps" => ("+", Unary),
        b"ng" => ("-", Unary),
        b"ad" => ("&", Unary),
        b"de" => ("*", Unary),
        b"co" => ("~", Unary),
        b"nt" => ("!", Unary),
        b"pl" => ("+", Binary),
        b"mi" => ("-", Binary),
        b"ml" => ("*", Binary),
        b"dv" => ("/", Binary),
        b"rm" => ("%", Binary),
        b"an" => ("&", Binary),
        b"or" => ("|", Binary),
        b"eo" => ("^", Binary),
        b"aS" => ("=", Binary),
        b"pL" => ("+=", Binary),
        b"mI" => ("-=", Binary),
        b"mL" => ("*=", Binary),
        b"dV" => ("/=", Binary),
        b"rM" => ("%=", Binary),
        b"aN" => ("&=", Binary),
        b"oR" => ("|=", Binary),
        b"eO" => ("^=", Binary),
        b"ls" => ("<<", Binary),
        b"rs" => (">>", Binary),
        b"lS" => ("<<=", Binary),
        b"rS" => (">>=", Binary),
        b"eq" => ("==", Binary),
        b"ne" => ("!=", Binary),
        b"lt" => ("<", Binary),
        b"gt" => (">", Binary),
        b"le" => ("<=", Binary),
        b"ge" => (">=", Binary),
        b"ss" => ("<=>", Binary),
        b"aa" => ("&&", Binary),
        b"oo" => ("||", Binary),
        b"cm" => (",", Binary),
        b"pm" => ("->*", Binary),
        b"ds" => (".*", Binary),
        b"pp" => ("++", Special),
        b"mm" => ("--", Special),
        b"pt" => ("->", Special),
        b"cl" => ("()", Special),
        b"ix" => ("[]", Special),
        b"qu" => ("?", Special),
        _ => return None,
    })
}
