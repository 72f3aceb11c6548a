//! Prints answers in the styles `LLVM` and `GNU`.

use std::io::{self, Write};

use opdwarf_text::Escaped;

use super::answer::{Answer, Global, Local};
use super::options::{FunctionNames, Options, Style};
use super::request::{Place, Request};
use crate::frames::Frame;

pub(super) fn print(
    request: &Request<'_>,
    answer: &Answer,
    options: &Options,
    out: &mut impl Write,
) -> io::Result<()> {
    if let (true, Place::Address(address)) = (options.addresses, request.place) {
        write!(
            out,
            "{address:#x}{}",
            if options.pretty { ": " } else { "\n" }
        )?;
    }
    match answer {
        Answer::Code(frames) | Answer::Places(frames) if frames.is_empty() => {
            print_frame(&Frame::default(), false, options, out)?;
        }
        Answer::Code(frames) | Answer::Places(frames) => {
            for (depth, frame) in frames.iter().enumerate() {
                let is_caller = depth > 0 && matches!(answer, Answer::Code(_));
                print_frame(frame, is_caller, options, out)?;
            }
        }
        Answer::Data(global) => print_global(global, out)?,
        Answer::Frame(locals) if locals.is_empty() => writeln!(out, "??")?,
        Answer::Frame(locals) => locals
            .iter()
            .try_for_each(|local| print_local(local, out))?,
    }
    if options.style == Style::Llvm {
        writeln!(out)?;
    }
    Ok(())
}

fn or_unknown(text: &Option<String>) -> Escaped<&str> {
    Escaped(text.as_deref().unwrap_or("??"))
}

fn print_frame(
    frame: &Frame,
    is_caller: bool,
    options: &Options,
    out: &mut impl Write,
) -> io::Result<()> {
    if options.functions != FunctionNames::None {
        let name = or_unknown(&frame.function);
        match (options.pretty, is_caller) {
            (true, true) => write!(out, " (inlined by) {name} at ")?,
            (true, false) => write!(out, "{name} at ")?,
            (false, _) => writeln!(out, "{name}")?,
        }
    }
    let (file, line) = (or_unknown(&frame.file), frame.line);
    match (options.style, frame.discriminator) {
        _ if options.verbose => print_verbose(frame, options.style, out),
        (Style::Llvm, _) => writeln!(out, "{file}:{line}:{}", frame.column),
        (_, 0) => writeln!(out, "{file}:{line}"),
        (_, discriminator) => writeln!(out, "{file}:{line} (discriminator {discriminator})"),
    }
}

fn print_verbose(frame: &Frame, style: Style, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "  Filename: {}", or_unknown(&frame.file))?;
    if frame.start_line != 0 {
        writeln!(
            out,
            "  Function start filename: {}",
            or_unknown(&frame.start_file)
        )?;
        writeln!(out, "  Function start line: {}", frame.start_line)?;
    }
    if let (Style::Llvm, Some(address)) = (style, frame.start_address) {
        writeln!(out, "  Function start address: {address:#x}")?;
    }
    writeln!(out, "  Line: {}\n  Column: {}", frame.line, frame.column)?;
    if frame.discriminator != 0 {
        writeln!(out, "  Discriminator: {}", frame.discriminator)?;
    }
    Ok(())
}

fn print_global(global: &Global, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{}\n{} {}",
        or_unknown(&global.name),
        global.start,
        global.size
    )?;
    match &global.declared {
        Some((file, line)) => writeln!(out, "{}:{line}", Escaped(file)),
        None => writeln!(out, "??:?"),
    }
}

fn print_local(local: &Local, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{}\n{}",
        or_unknown(&local.function),
        or_unknown(&local.name)
    )?;
    writeln!(out, "{}:{}", or_unknown(&local.file), local.line)?;
    let numbers = [
        local.frame_offset.map(i128::from),
        local.size.map(i128::from),
        local.tag_offset.map(i128::from),
    ];
    let numbers = numbers.map(|number| number.map_or("??".to_owned(), |number| number.to_string()));
    writeln!(out, "{}", numbers.join(" "))
}
