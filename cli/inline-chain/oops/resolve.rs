//! Finds the code that a logged frame means.

use std::path::Path;

use opdwarf_reader::internal::{Fit, KernelSymbol};
use opdwarf_reader::{Chain, ErrorKind, Frame};
use serde::Serialize;

use super::files::{Builds, Opened};
use super::log::Logged;
use crate::terminal::Status;

/// However a kernel is moved, it is by whole pages.
const PAGE_SIZE: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Found,
    Ambiguous,
    WrongBuild,
    NotCovered,
    NoSymbol,
    NoFile,
    Generated,
    Unreadable,
}

pub struct Candidate<'a> {
    pub path: &'a Path,
    pub chain: Chain<'a>,
    /// No symbol holds the address, though a line's row may reach over it.
    is_padding: bool,
}

pub struct Answer<'a> {
    pub outcome: Outcome,
    /// For people.
    pub note: Option<String>,
    pub candidates: Vec<Candidate<'a>>,
    /// The file that the frame shows to be another build.
    pub wrong_file: Option<&'a Path>,
}

impl<'a> Answer<'a> {
    fn without_code(outcome: Outcome, note: String) -> Self {
        Self {
            outcome,
            note: Some(note),
            candidates: Vec::new(),
            wrong_file: None,
        }
    }

    /// The different chains of all candidates.
    pub fn chains(&self) -> Vec<&[Frame]> {
        let mut seen = std::collections::HashSet::new();
        let chains = self.candidates.iter().map(|it| &it.chain);
        let all = chains.flat_map(|it| [it.frames()].into_iter().chain(it.alternatives()));
        all.filter(|frames| !frames.is_empty() && seen.insert(*frames))
            .collect()
    }

    pub fn is_exact(&self) -> bool {
        self.outcome == Outcome::Found && self.candidates.iter().all(|it| it.chain.is_exact())
    }

    pub fn status(&self, frame: &Logged) -> Status {
        match self.outcome {
            Outcome::Found | Outcome::Ambiguous | Outcome::Generated => Status::Success,
            // Stacks are full of pointers to padding.
            Outcome::NotCovered if !frame.is_reliable => Status::Success,
            Outcome::Unreadable => Status::Failure,
            _ => Status::Negative,
        }
    }
}

pub fn answer<'a>(frame: &mut Logged, builds: &Builds<'a>) -> Answer<'a> {
    let answer = choose(frame, builds);
    // Only a call that ends one function returns to the start of the next. With padding there,
    // this is a pointer to the next.
    let at = &frame.location;
    let is_at_end = Some(at.offset) == at.size;
    let is_padding = (is_at_end && at.symbol.starts_with("__pfx_"))
        || (answer.candidates.first()).is_some_and(|first| first.is_padding);
    if !(frame.is_return && (at.offset == 0 || is_at_end) && is_padding) {
        return answer;
    }
    frame.is_return = false;
    choose(frame, builds)
}

fn choose<'a>(frame: &Logged, builds: &Builds<'a>) -> Answer<'a> {
    let at = &frame.location;
    let is_logged_build = |file: &&Opened<'_>| match &frame.build_id {
        // A kernel pads a shorter id with zeros.
        Some(id) => id.starts_with(&file.build_id),
        None => true,
    };
    let files: Vec<&Opened<'a>> = builds.opened.iter().filter(is_logged_build).collect();
    let mut symbols: Vec<(&Opened<'a>, KernelSymbol<'a>)> = Vec::new();
    for &file in &files {
        let named = file.image.kernel_symbols(&at.symbol, at.size);
        symbols.extend(named.into_iter().map(|symbol| (file, symbol)));
    }
    let named = symbols.len();
    let Some(best) = symbols.iter().map(|(_, symbol)| symbol.fit).max() else {
        return missing(frame, builds, files.first().copied());
    };
    if best == Fit::No {
        return wrong_size(frame, &symbols);
    }
    symbols.retain(|(_, symbol)| symbol.fit == best);
    let is_at_logged_address = |(_, symbol): &(_, KernelSymbol<'_>)| {
        let address = symbol.start.value().wrapping_add(at.offset);
        (frame.address).is_some_and(|logged| logged % PAGE_SIZE == address % PAGE_SIZE)
    };
    if at.module.is_none() && symbols.iter().any(is_at_logged_address) {
        symbols.retain(is_at_logged_address);
    }
    let mut answer = look_up(frame, &symbols);
    if let (Outcome::Found | Outcome::NotCovered, count @ 2..) = (answer.outcome, symbols.len()) {
        let name = &at.symbol;
        let which = match at.size {
            Some(_) if count == named => format!("all {named} symbols named {name} have this size"),
            Some(_) => format!("{count} of the {named} symbols named {name} have this size"),
            None => format!("{named} symbols are named {name}, and the log gives no size"),
        };
        let is_all_covered = (answer.candidates.iter()).all(|it| !it.chain.frames().is_empty());
        let chains = match answer.chains().len() {
            0 => "the DWARF covers none of them",
            _ if !is_all_covered => "the DWARF covers only some of them",
            1 => "each gives this chain",
            _ => "it is one of these chains",
        };
        answer.note = Some(format!("ambiguous: {which}; {chains}"));
        if answer.outcome == Outcome::Found {
            answer.outcome = Outcome::Ambiguous;
        }
    }
    answer
}

fn look_up<'a>(frame: &Logged, symbols: &[(&Opened<'a>, KernelSymbol<'a>)]) -> Answer<'a> {
    let at = &frame.location;
    // A call may be a function's last instruction, and the inlined copy's that it is in.
    let offset = i128::from(at.offset) - i128::from(frame.is_return);
    let mut candidates = Vec::new();
    for (file, symbol) in symbols {
        let is_within = at.offset <= at.size.unwrap_or(symbol.size);
        let Some(address) = symbol.start.moved(offset).filter(|_| is_within) else {
            continue;
        };
        let path = file.path;
        match file.image.symbolizer.lookup(&address, 0) {
            Ok(chain) => candidates.push(Candidate {
                path,
                chain,
                is_padding: file.image.symbol_at(&address).is_none(),
            }),
            Err(error) => {
                let note = format!("{}: {error}", path.display());
                return Answer::without_code(Outcome::Unreadable, note);
            }
        }
    }
    let (outcome, note) = match candidates.first() {
        None => (
            Outcome::NotCovered,
            Some(format!("the address lies outside {}", at.symbol)),
        ),
        Some(first) if candidates.iter().all(|it| it.chain.frames().is_empty()) => {
            let address = first.chain.address();
            let note = format!("no function or line in the DWARF covers {address}");
            (Outcome::NotCovered, Some(note))
        }
        Some(first) => {
            let doubt = first.chain.doubts().first().map(ToString::to_string);
            let name = &at.symbol;
            let edge = match offset {
                ..0 => Some(format!("the call is the last instruction before {name}")),
                _ if at.size.map(i128::from) == Some(offset) => {
                    Some(format!("a pointer to the function after {name}"))
                }
                _ => None,
            };
            (Outcome::Found, doubt.or(edge))
        }
    };
    Answer {
        outcome,
        note,
        candidates,
        wrong_file: None,
    }
}

/// No chain is given: the offset is one in other code.
fn wrong_size<'a>(frame: &Logged, symbols: &[(&Opened<'a>, KernelSymbol<'a>)]) -> Answer<'a> {
    let (name, size) = (&frame.location.symbol, frame.location.size.unwrap_or(0));
    let (file, first) = &symbols[0];
    let note = match symbols.len() {
        1 => format!(
            "wrong build: {name} has size {:#x} in {}, not {size:#x}",
            first.size,
            file.path.display()
        ),
        count => {
            format!("wrong build: none of the {count} symbols named {name} has size {size:#x}")
        }
    };
    let is_one_file = symbols.iter().all(|(other, _)| other.path == file.path);
    Answer {
        wrong_file: is_one_file.then_some(file.path),
        ..Answer::without_code(Outcome::WrongBuild, note)
    }
}

/// Why no symbol has the name. `searched` is the first file that it was looked for in.
fn missing<'a>(frame: &Logged, builds: &Builds<'a>, searched: Option<&Opened<'a>>) -> Answer<'a> {
    let (name, module) = (&frame.location.symbol, frame.location.module.as_deref());
    let is_generated = module.is_some_and(|it| it == "bpf" || it.starts_with("__builtin__"))
        || (name
            .strip_prefix("bpf_prog_")
            .and_then(|rest| rest.get(..16)))
        .is_some_and(|tag| tag.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let (outcome, note) = if is_generated {
        let note = "the kernel made this code as it ran, so no file has it";
        (Outcome::Generated, note.to_owned())
    } else if let Some(file) = searched {
        let path = file.path.display();
        let note = format!("{path} has no function {name}; is it another build?");
        (Outcome::NoSymbol, note)
    } else if let (Some(file), Some(logged)) = (builds.opened.first(), &frame.build_id) {
        let (path, id) = (file.path.display(), &file.build_id);
        let note = format!("wrong build: {path} has build id {id}, not {logged}");
        return Answer {
            wrong_file: Some(file.path),
            ..Answer::without_code(Outcome::WrongBuild, note)
        };
    } else if let Some((path, error)) =
        (builds.failed.iter()).min_by_key(|(_, error)| error.kind() == ErrorKind::NoDwarf)
    {
        let outcome = match error.kind() {
            ErrorKind::NoDwarf => Outcome::NoFile,
            _ => Outcome::Unreadable,
        };
        (outcome, format!("{}: {error}", path.display()))
    } else if let Some(module) = module {
        let note = format!("no file for the module {module}; give its directory with --modules");
        (Outcome::NoFile, note)
    } else {
        let note = "no file for the kernel itself; give vmlinux as FILE";
        (Outcome::NoFile, note.to_owned())
    };
    Answer::without_code(outcome, note)
}
