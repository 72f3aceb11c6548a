use opdwarf_dwarf::tables::macros::MacroDirective;

use super::context::MacroContext;
use super::strings::{MAX_TEXT_READ, MacroStrings};
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, lossy};

pub static RULE: Rule = Rule {
    name: "macro-text-malformed",
    severity: Severity::Error,
    summary: "The text of a define or undef entry does not have the standard's form.",
    why: "A debugger drops the macro, or gives it a wrong name or parameters.",
    details: "A definition is a name, any parameters in parentheses without white space, one \
        space and the body. An undef is a name alone. An empty body may lack its space, as clang \
        writes it. White space among the parameters is only a note, since gdb skips it.",
    reference: "DWARF 5 §6.3.2.2 and §6.3.2.3",
};

pub fn find<'a>(context: &mut MacroContext<'_, 'a>, unit: usize, strings: &MacroStrings<'a>) {
    let (section, owner) = (context.section, context.owner(unit));
    for entry in section.entries(&section.units[unit]) {
        let offset = entry.offset;
        let (kind, text) = match entry.directive {
            MacroDirective::Define(text) => ("define", text),
            MacroDirective::Undef(text) => ("undef", text),
            _ => continue,
        };
        let Some(Ok(text)) = strings.get(text, owner) else {
            continue;
        };
        // Other languages' names are not C's, so a name is whatever comes before a delimiter.
        let length = text
            .iter()
            .take_while(|&&byte| byte > b' ' && byte != b'(')
            .count();
        let (name, rest) = text.split_at(length);
        let problem = match entry.directive {
            _ if name.is_empty() => Some(("does not start with a name", Severity::Error)),
            MacroDirective::Define(_) => problem_after_name(rest, text.len() < MAX_TEXT_READ),
            _ => (!rest.is_empty()).then_some(("has more than a name", Severity::Error)),
        };
        if let Some((what, severity)) = problem {
            let shown = lossy(text);
            let fault =
                Fault::new(&RULE, offset, format!("the {kind} `{shown}` {what}")).graded(severity);
            context.add(
                unit,
                fault
                    .about(name)
                    .showing(format!("{kind} \"{shown}\""), "malformed"),
            );
        }
    }
}

/// What is wrong with the parameters and body of a definition. `is_whole` says that `rest` reaches
/// to the end of the text.
fn problem_after_name(rest: &[u8], is_whole: bool) -> Option<(&'static str, Severity)> {
    let (parameters, body) = match (rest.first(), rest.iter().position(|&byte| byte == b')')) {
        (Some(b'('), Some(close)) => rest.split_at(close + 1),
        (Some(b'('), None) => {
            return is_whole.then_some(("does not close its parameters", Severity::Error));
        }
        _ => rest.split_at(0),
    };
    if body.first().is_some_and(|&byte| byte != b' ') {
        return Some(("has no space before its body", Severity::Error));
    }
    let has_space = parameters.iter().any(u8::is_ascii_whitespace);
    has_space.then_some(("has white space among its parameters", Severity::Note))
}
