//! A probe as users type it to `perf probe`: `[[GROUP:]EVENT=]POINT [ARGUMENT...]`.

use std::str::FromStr;

use crate::kernel::syntax;
use crate::kernel::syntax::MAX_ARGUMENTS;
use crate::names;
use crate::names::{MAX_EVENT_NAME, number};

/// A parsed probe: where it goes and what it reads. Parse one with [`str::parse`].
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub(crate) group: Option<String>,
    pub(crate) event: Option<String>,
    pub(crate) place: ProbePlace,
    /// From `SYMBOL+OFFSET/SIZE`, as a kernel's log has it. The offset then counts from the symbol.
    pub(crate) symbol_size: Option<u64>,
    pub(crate) arguments: Vec<Argument>,
}

/// The place that a probe names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ProbePlace {
    /// `FUNCTION[@FILE][+OFFSET|:LINES]`
    Function {
        name: String,
        file: Option<String>,
        within: FunctionOffset,
    },
    /// `FILE:LINE`
    Line {
        file: String,
        line: u64,
    },
    Address(u64),
    /// The sorted addresses of a name that only the symbol table has.
    Symbols(Vec<u64>),
}

/// How far into a function a probe goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FunctionOffset {
    /// Bytes from the entry.
    Offset(u64),
    /// Lines from the declaration.
    Lines(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Argument {
    /// `$params` and `$vars`, or SystemTap's `$$parms`, `$$locals` and `$$vars`.
    All(ArgumentGroup),
    Kernel(KernelArgument),
    Path(VariablePath),
}

/// Which variables a name such as `$params` stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ArgumentGroup {
    pub has_parameters: bool,
    pub has_locals: bool,
    /// See [`VariablePath::is_pretty`].
    pub is_pretty: bool,
}

impl ArgumentGroup {
    const PARAMETERS: Self = Self::new(true, false);

    const fn new(has_parameters: bool, has_locals: bool) -> Self {
        Self {
            has_parameters,
            has_locals,
            is_pretty: false,
        }
    }

    pub fn name(self) -> &'static str {
        match (self.has_parameters, self.has_locals) {
            (true, true) => "$vars",
            (true, false) => "$params",
            (false, _) => "$$locals",
        }
    }
}

/// An argument in the kernel's own syntax, such as `%ax`, which needs no DWARF.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KernelArgument {
    pub label: Option<String>,
    /// The fetch argument, with its `:TYPE` if it has one.
    pub fetch: String,
    /// The variable that SystemTap takes the argument for. There `$comm` is a variable named `comm`.
    pub variable: Option<VariablePath>,
}

/// `[LABEL=]VARIABLE[STEP...][:CAST][@user]`
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct VariablePath {
    pub label: Option<String>,
    pub variable: String,
    pub steps: Vec<PathStep>,
    pub cast: Option<String>,
    pub is_user: bool,
    /// It is spelled as in a SystemTap script, with a `$` before it and `->` for every member.
    pub is_systemtap: bool,
    /// It ends in `$` or `$$`, for which SystemTap prints a structure's members.
    pub is_pretty: bool,
}

/// One `.member`, `->member` or `[index]` after a variable's name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PathStep {
    Dot(String),
    Arrow(String),
    Index(i64),
}

impl VariablePath {
    pub fn of(variable: String) -> Self {
        Self {
            variable,
            ..Self::default()
        }
    }

    /// The variable and this many of its steps, as C writes them.
    pub fn text(&self, steps: usize) -> String {
        let step = |step: &PathStep| match step {
            PathStep::Dot(name) => format!(".{name}"),
            PathStep::Arrow(name) => format!("->{name}"),
            PathStep::Index(index) => format!("[{index}]"),
        };
        self.variable.clone() + &self.steps[..steps].iter().map(step).collect::<String>()
    }

    /// The argument's name in the event: its label, or else the last name in the path.
    pub fn label(&self) -> &str {
        let member = self.steps.iter().rev().find_map(|step| match step {
            PathStep::Dot(name) | PathStep::Arrow(name) => Some(name),
            PathStep::Index(_) => None,
        });
        self.label.as_ref().or(member).unwrap_or(&self.variable)
    }
}

impl Spec {
    /// Whether every argument is in the kernel's own syntax, which only perf passes on.
    pub fn is_for_perf_only(&self) -> bool {
        (self.arguments.iter()).all(|argument| matches!(argument, Argument::Kernel(_)))
    }
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        let point = words
            .next()
            .ok_or("it is empty; give FUNCTION, FUNCTION+OFFSET or FILE:LINE")?;
        let mut parts = split(point);
        let (mut group, mut event) = (None, None);
        if let Some(end) = parts.iter().position(|(mark, _)| *mark == '=') {
            let mut names = parts.drain(..end).map(|(_, name)| name);
            (event, group) = (names.next_back(), names.next_back());
            let given = || group.iter().chain(&event);
            if names.len() > 0 || !given().all(|name| names::is_identifier(name)) {
                return Err(format!("`{point}` has no [GROUP:]EVENT before its `=`"));
            }
            if let Some(name) = given().find(|name| name.len() > MAX_EVENT_NAME) {
                return Err(format!(
                    "`{name}` is longer than the {MAX_EVENT_NAME} characters that the kernel allows"
                ));
            }
        }
        let symbol_size = take_symbol_size(point, &mut parts)?;
        let place = place(point, parts)?;
        if symbol_size.is_some() && !matches!(place, ProbePlace::Function { file: None, .. }) {
            return Err(format!(
                "`{point}` has a size, which only SYMBOL+OFFSET/SIZE takes"
            ));
        }
        let mut arguments = words.map(argument).collect::<Result<Vec<_>, _>>()?;
        if arguments.len() > MAX_ARGUMENTS {
            return Err(format!("a probe has at most {MAX_ARGUMENTS} arguments"));
        } else if arguments.is_empty() {
            arguments.push(Argument::All(ArgumentGroup::PARAMETERS));
        }
        Ok(Self {
            group,
            event,
            place,
            symbol_size,
            arguments,
        })
    }
}

/// Splits a probe point at its marks, such as `@` and `+`, and gives each part with the mark before it.
/// A backslash escapes a mark, and C++'s `::` is not one.
fn split(point: &str) -> Vec<(char, String)> {
    let (mut parts, mut part) = (Vec::new(), (' ', String::new()));
    let mut characters = point.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => part.1.extend(characters.next()),
            ':' if characters.next_if_eq(&':').is_some() => part.1 += "::",
            '=' | '@' | '+' | ':' | ';' | '%' => {
                parts.push(std::mem::replace(&mut part, (character, String::new())));
            }
            _ => part.1.push(character),
        }
    }
    parts.push(part);
    parts
}

/// Removes the `/SIZE` that follows an offset.
fn take_symbol_size(point: &str, parts: &mut [(char, String)]) -> Result<Option<u64>, String> {
    let Some((_, text)) = parts.iter_mut().find(|(mark, _)| *mark == '+') else {
        return Ok(None);
    };
    let Some((offset, size)) = text.split_once('/') else {
        return Ok(None);
    };
    let size =
        number(size).ok_or_else(|| format!("the size `{size}` in `{point}` is not a number"))?;
    text.truncate(offset.len());
    Ok(Some(size))
}

fn place(point: &str, parts: Vec<(char, String)>) -> Result<ProbePlace, String> {
    let mut parts = parts.into_iter();
    let name = parts.next().unwrap_or_default().1;
    let (mut file, mut offset, mut line) = (None, None, None);
    for (mark, text) in parts {
        let read = |what: &str, text: &str| {
            number(text).ok_or_else(|| format!("the {what} `{text}` in `{point}` is not a number"))
        };
        let is_repeated = match mark {
            '@' => file.replace(text).is_some(),
            '+' => offset.replace(read("offset", &text)?).is_some(),
            ':' => line.replace(read("line", &text)?).is_some(),
            ';' => {
                return Err("a `;PATTERN` needs the source, which is not read; give a line".into());
            }
            '%' if text == "return" => {
                return Err("a return probe reads no variable; leave out `%return`".into());
            }
            '%' => return Err(format!("`%{text}` is not a place in DWARF")),
            _ => true,
        };
        if is_repeated {
            return Err(format!("`{point}` has more than one `{mark}`"));
        }
    }
    let is_file = file.is_none() && name.contains(['.', '/']);
    match (offset, line, file) {
        (Some(_), Some(_), _) => Err(format!("`{point}` has both an offset and a line")),
        (None, Some(line), Some(file)) if name.is_empty() => Ok(ProbePlace::Line { file, line }),
        _ if name.is_empty() => Err(format!("`{point}` names no function")),
        (None, Some(0), _) if is_file => Err(format!("`{point}` has line 0; lines count from 1")),
        (None, Some(line), _) if is_file => Ok(ProbePlace::Line { file: name, line }),
        (_, None, None) if name.starts_with("0x") => number(&name)
            .and_then(|address| address.checked_add(offset.unwrap_or(0)))
            .map(ProbePlace::Address)
            .ok_or_else(|| format!("`{point}` is not an address of 64 bits")),
        (_, _, file) => Ok(ProbePlace::Function {
            name,
            file,
            within: match line {
                Some(lines @ 1..) => FunctionOffset::Lines(lines),
                _ => FunctionOffset::Offset(offset.unwrap_or(0)),
            },
        }),
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn argument(word: &str) -> Result<Argument, String> {
    let (label, rest) = match word.split_once('=') {
        Some((label, rest)) if is_name(label) => {
            names::check_label(label)?;
            (Some(label.to_owned()), rest)
        }
        Some(_) => return Err(format!("`{word}` has no name before its `=`")),
        None => (None, word),
    };
    let kernel = |variable| {
        Argument::Kernel(KernelArgument {
            label: label.clone(),
            fetch: rest.to_owned(),
            variable,
        })
    };
    if rest.starts_with(['%', '@', '+', '-', '\\']) {
        return Ok(kernel(None));
    }
    let Some(after_dollar) = rest.strip_prefix('$') else {
        return path(word, label, rest).map(Argument::Path);
    };
    let plain = after_dollar.strip_suffix("$$");
    let plain = (plain.or(after_dollar.strip_suffix('$'))).unwrap_or(after_dollar);
    let is_pretty = plain.len() < after_dollar.len();
    let all = |group| Ok(Argument::All(ArgumentGroup { is_pretty, ..group }));
    let variable = || {
        let path = path(word, label.clone(), plain)?;
        if path
            .steps
            .iter()
            .any(|step| matches!(step, PathStep::Dot(_)))
        {
            return Err(format!(
                "`{word}` has a `.`, but after `$` every member takes `->`, as in SystemTap"
            ));
        }
        Ok(VariablePath {
            is_systemtap: true,
            is_pretty,
            ..path
        })
    };
    match plain {
        "params" | "$parms" => all(ArgumentGroup::PARAMETERS),
        "$locals" => all(ArgumentGroup::new(false, true)),
        "vars" | "$vars" => all(ArgumentGroup::new(true, true)),
        "return" | "$return" => Err(format!(
            "`{word}` exists only in a return probe, and those are not checked"
        )),
        _ if syntax::is_special_variable(rest) => Ok(kernel(variable().ok())),
        _ => variable().map(Argument::Path),
    }
}

/// `rest` is what follows the label and any `$` in `word`.
fn path(word: &str, label: Option<String>, rest: &str) -> Result<VariablePath, String> {
    let (rest, is_user) = (rest.strip_suffix("@user")).map_or((rest, false), |rest| (rest, true));
    let (mut rest, cast) =
        (rest.split_once(':')).map_or((rest, None), |(before, to)| (before, Some(to)));
    let mistake = |rest: &str, wanted: &str| match rest {
        "" => format!("`{word}` ends where {wanted} should be"),
        _ => format!("`{word}` has `{rest}` where {wanted} should be"),
    };
    if let Some(cast) = cast.filter(|cast| !is_cast(cast)) {
        return Err(mistake(cast, "a type such as u32, x64 or string"));
    }
    let name = |rest: &mut &str| {
        let (name, after) = rest.split_at(rest.find(['.', '-', '[']).unwrap_or(rest.len()));
        let name = is_name(name).then(|| name.to_owned());
        let name = name.ok_or_else(|| mistake(rest, "a name"));
        *rest = after;
        name
    };
    let (variable, mut steps) = (name(&mut rest)?, Vec::new());
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("->") {
            rest = after;
            steps.push(PathStep::Arrow(name(&mut rest)?));
        } else if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            steps.push(PathStep::Dot(name(&mut rest)?));
        } else if let Some((index, after)) = rest
            .strip_prefix('[')
            .and_then(|inside| inside.split_once(']'))
        {
            let (sign, digits) =
                (index.strip_prefix('-')).map_or((1, index), |digits| (-1, digits));
            let value = number(digits).and_then(|value| i64::try_from(value).ok());
            steps.push(PathStep::Index(
                sign * value.ok_or_else(|| mistake(index, "a number"))?,
            ));
            rest = after;
        } else {
            return Err(mistake(rest, "`->`, `.` or `[N]`"));
        }
    }
    Ok(VariablePath {
        label,
        steps,
        cast: cast.map(str::to_owned),
        is_user,
        ..VariablePath::of(variable)
    })
}

/// A type of the kernel's probe events, or the sign alone, to which perf adds the size.
fn is_cast(cast: &str) -> bool {
    matches!(cast, "u" | "s" | "x") || syntax::FetchType::parse(cast).is_ok()
}
