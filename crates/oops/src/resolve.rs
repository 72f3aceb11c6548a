//! Looks up the code that a logged frame means.

use opdwarf_reader::{Address, Chain, Doubt, Error, Image, Machine};

use crate::answer::{Answer, Candidate, Outcome};
use crate::evidence::{Evidence, FrameOrigin, SymbolMatch, SymbolMatches};
use crate::labels::AddressKind;
use crate::log::LogFrame;

pub fn answer<'a>(
    frame: &LogFrame,
    origin: &FrameOrigin<'_, 'a>,
    evidence: &Evidence<'a>,
) -> Answer<'a> {
    let matches = match evidence.matches(frame, origin) {
        Ok(matches) => matches,
        Err(mut answer) => {
            answer.is_return =
                !matches!(frame.kind, AddressKind::Exact | AddressKind::Warning { .. });
            return *answer;
        }
    };
    let mut answer = look_up(frame, origin, &matches.matching);
    if answer.outcome == Outcome::Unreadable {
        return answer;
    }
    if matches.matching.len() > 1 {
        note_same_named_symbols(&mut answer, frame, &matches);
    }
    if let Some(mismatch) = matches.mismatch {
        answer.outcome = Outcome::WrongBuild;
        answer.note = Some(format!("wrong build, so only a guess: {}", mismatch.reason));
        answer.mismatch = Some(mismatch);
    }
    answer
}

/// The frame's kind on the machine and in the release that printed it: exact, return or unknown.
fn kind(
    frame: &LogFrame,
    origin: &FrameOrigin<'_, '_>,
    found: &SymbolMatch<'_, '_>,
) -> AddressKind {
    let machine = origin.report.machine.unwrap_or(found.file.image.machine);
    let is_before =
        |release| origin.kernel.is_before(release) || found.file.identity.is_before(release);
    let (image, start) = (&found.file.image, found.symbol.start.value());
    let address = start.wrapping_add(frame.location.offset);
    let is_at_call = || image.starts_call(address);
    match frame.kind {
        AddressKind::Warning { has_parentheses } => match machine {
            // The machines listed here have no trap for warnings, and x86 has had one since about Linux 4.11.
            Machine::Arm | Machine::Mips | Machine::Sparc | Machine::Ia64 => AddressKind::Return,
            Machine::MicroBlaze | Machine::OpenRisc | Machine::Other => AddressKind::Return,
            Machine::X86 if has_parentheses || is_before((4, 11)) => AddressKind::Return,
            // Up to Linux 5.3, a warning with a message was a call on every machine.
            _ if has_parentheses || is_before((5, 4)) => AddressKind::Unknown,
            _ => AddressKind::Exact,
        },
        AddressKind::Kasan => {
            let has = |name| {
                origin
                    .vmlinux
                    .is_some_and(|file| file.image.symbol(name).is_some())
            };
            let may_have_tags =
                origin.vmlinux.is_none() || has("kasan_init_hw_tags") || has("kasan_init_sw_tags");
            if machine == Machine::Arm64 && may_have_tags {
                AddressKind::Unknown
            } else {
                AddressKind::Return
            }
        }
        AddressKind::LikelyReturn if image.follows_no_call(address) => AddressKind::Unknown,
        AddressKind::LikelyReturn => AddressKind::Return,
        // What a kernel finds on the stack may be any pointer to code, such as a saved program counter.
        AddressKind::Return if !frame.is_reliable && image.follows_no_call(address) => {
            AddressKind::Unknown
        }
        // Some releases of arm64's unwinder subtracted the call's length themselves.
        AddressKind::Return
            if frame.is_in_trace && machine == Machine::Arm64 && is_before((4, 4)) =>
        {
            AddressKind::Unknown
        }
        // So does RISC-V's, where it has no frame pointers.
        AddressKind::Return if frame.is_in_trace && machine == Machine::RiscV && is_at_call() => {
            AddressKind::Unknown
        }
        // Old x86 traces are all the addresses on the stack, pointers to functions included.
        AddressKind::Return
            if machine == Machine::X86 && frame.location.offset == 0 && frame.address.is_some() =>
        {
            AddressKind::Unknown
        }
        kind => kind,
    }
}

/// How many bytes before the frame's address its instruction may lie, the likeliest first.
fn distances(frame: &LogFrame, kind: AddressKind, found: &SymbolMatch<'_, '_>) -> Vec<u8> {
    let (location, image) = (&frame.location, &found.file.image);
    // Only a call that ends one function returns to the start of the next. With padding there,
    // this is a pointer to the next.
    let is_at_end = Some(location.offset) == location.size;
    let is_after_padding = || {
        let before = found.symbol.start.moved(i128::from(location.offset) - 1);
        (is_at_end && location.symbol.starts_with("__pfx_"))
            || before.is_none_or(|before| image.symbol_at(&before).is_none())
    };
    if kind == AddressKind::Exact || ((location.offset == 0 || is_at_end) && is_after_padding()) {
        return vec![0];
    }
    let mut distances = image.call_distances.to_vec();
    if kind == AddressKind::Unknown && !distances.contains(&0) {
        distances.push(0);
    }
    distances
}

/// The chain of each operation at an address, since a log does not say which of a bundle's it means.
fn operations<'a>(
    image: &Image<'a>,
    address: &Address<'a>,
    is_exact: bool,
) -> Result<Vec<Chain<'a>>, Error> {
    // IA-64 is the exception, and adds the slot to the address.
    if is_exact && image.machine == Machine::Ia64 {
        return Ok(vec![image.symbolizer.lookup(address, 0)?]);
    }
    let mut chains = image.symbolizer.lookup_bundle(address)?;
    if chains.len() > 1 {
        chains.truncate(image.operation_count(address)?.into());
    }
    // A kernel prints the first of an address's symbols, whichever of the folded functions ran.
    let unnamed = image
        .symbolizer
        .lookup(&address.clone().with_symbol(None), 0)?;
    if unnamed.doubts().contains(&Doubt::Folded) {
        chains.push(unnamed);
    }
    Ok(chains)
}

/// Looks up the frame's offset in each of the matching symbols.
fn look_up<'a>(
    frame: &LogFrame,
    origin: &FrameOrigin<'_, 'a>,
    matching: &[SymbolMatch<'_, 'a>],
) -> Answer<'a> {
    let (location, name) = (&frame.location, &frame.location.symbol);
    let mut answer = Answer::without_code(
        Outcome::NotCovered,
        format!("the address lies outside {name}"),
    );
    let (mut first_offset, mut is_kind_unknown) = (None, false);
    for found in matching {
        let size = match location.size {
            Some(size) if !frame.is_cut => size,
            _ => found.symbol.size,
        };
        if location.offset > size {
            continue;
        }
        let (path, kind) = (found.file.path, kind(frame, origin, found));
        let distances = distances(frame, kind, found);
        is_kind_unknown |= kind == AddressKind::Unknown && distances.len() > 1;
        let start = answer.candidates.len();
        for distance in distances {
            // A call may be a function's last instruction, and the inlined copy's that it is in.
            let offset = i128::from(location.offset) - i128::from(distance);
            let Some(address) = found.symbol.start.moved(offset) else {
                continue;
            };
            let chains = match operations(&found.file.image, &address, distance == 0) {
                Ok(chains) => chains,
                Err(error) => {
                    let note = format!("{}: {error}", path.display());
                    return Answer::without_code(Outcome::Unreadable, note);
                }
            };
            first_offset.get_or_insert(offset);
            for chain in chains {
                let is_same = |old: &Candidate<'_>| old.chain.frames() == chain.frames();
                if !(chain.is_exact() && answer.candidates[start..].iter().any(is_same)) {
                    answer.candidates.push(Candidate {
                        path,
                        file: found.file.file,
                        chain,
                    });
                }
            }
        }
    }
    let (Some(offset), Some(first)) = (first_offset, answer.candidates.first()) else {
        return answer;
    };
    answer.is_return = offset < location.offset.into();
    let is_ambiguous = answer.candidates.len() > matching.len();
    let mut doubts = answer
        .candidates
        .iter()
        .flat_map(|candidate| candidate.chain.doubts());
    (answer.outcome, answer.note) = if answer.chains().is_empty() {
        let address = first.chain.address();
        let note = format!("no function or line in the DWARF covers {address}");
        (Outcome::NotCovered, Some(note))
    } else if let Some(doubt) = doubts.next() {
        let outcome = if is_ambiguous {
            Outcome::Ambiguous
        } else {
            Outcome::Found
        };
        (outcome, Some(format!("inexact: {doubt}")))
    } else if is_ambiguous && is_kind_unknown {
        let note = "ambiguous: the log does not say whether this is a return address; \
                    the first chain is the call's, and the last is the instruction's";
        (Outcome::Ambiguous, Some(note.to_owned()))
    } else if is_ambiguous {
        let note = "ambiguous: the address does not say which of these operations is meant";
        (Outcome::Ambiguous, Some(note.to_owned()))
    } else if offset < 0 {
        (
            Outcome::Found,
            Some(format!("the call is the last instruction before {name}")),
        )
    } else if location.size.map(i128::from) == Some(offset) {
        (
            Outcome::Found,
            Some(format!("a pointer to the function after {name}")),
        )
    } else {
        (Outcome::Found, None)
    };
    answer
}

/// Marks an answer as ambiguous, since several symbols match the frame.
fn note_same_named_symbols(
    answer: &mut Answer<'_>,
    frame: &LogFrame,
    matches: &SymbolMatches<'_, '_>,
) {
    let (name, count, named) = (
        &frame.location.symbol,
        matches.matching.len(),
        matches.named,
    );
    let which = match frame.location.size {
        Some(_) if count == named => format!("all {named} symbols named {name} have this size"),
        Some(_) => format!("{count} of the {named} symbols named {name} have this size"),
        None => format!("{named} symbols are named {name}, and the log gives no size"),
    };
    let is_covered = |candidate: &Candidate<'_>| !candidate.chain.frames().is_empty();
    let chains = match answer.chains().len() {
        0 => "the DWARF covers none of them",
        _ if !answer.candidates.iter().all(is_covered) => "the DWARF covers only some of them",
        1 => "each gives this chain",
        _ => "it is one of these chains",
    };
    answer.note = Some(format!("ambiguous: {which}; {chains}"));
    if answer.outcome == Outcome::Found {
        answer.outcome = Outcome::Ambiguous;
    }
}
