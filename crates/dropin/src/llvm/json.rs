//! Builds answers in the style `JSON`. LLVM sorts each object's keys, and writes `""` for the unknown.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::answer::{Answer, Local};
use super::request::{Place, Request};
use crate::frames::Frame;

/// The object for a request's answer, or for the reason why its file was not read.
pub(super) fn object(request: &Request<'_>, answer: Result<&Answer, &str>) -> Value {
    let mut object = json!({"ModuleName": request.module});
    match request.place {
        Place::Address(address) => object["Address"] = hex(Some(address)).into(),
        Place::Symbol { name, .. } => object["SymName"] = name.into(),
        Place::Missing => {}
    }
    let (key, value) = match answer {
        Err(message) => ("Error", json!({"Message": message})),
        Ok(Answer::Code(frames)) => ("Symbol", frames.iter().map(frame).collect()),
        Ok(Answer::Places(frames)) => ("Loc", frames.iter().map(frame).collect()),
        Ok(Answer::Frame(locals)) => ("Frame", locals.iter().map(local).collect()),
        Ok(Answer::Data(global)) => {
            let (size, start) = (hex(Some(global.size)), hex(Some(global.start)));
            (
                "Data",
                json!({"Name": text(&global.name), "Size": size, "Start": start}),
            )
        }
    };
    object[key] = value;
    object.sort_all_objects();
    object
}

/// Writes a value and ends the line.
pub(super) fn print(value: &Value, pretty: bool, out: &mut impl Write) -> io::Result<()> {
    if pretty {
        // A string's own line ends are escapes by now, so each line can be made safe by itself.
        let text = format!("{value:#}");
        text.lines()
            .try_for_each(|line| writeln!(out, "{}", ascii(line)))
    } else {
        opdwarf_text::write_json_line(out, value)
    }
}

/// A line of JSON with each character above `~` as UTF-16 escapes (RFC 8259 §7).
fn ascii(line: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    line.encode_utf16().map(escape).collect()
}

fn text(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}

fn hex(number: Option<u64>) -> String {
    number
        .map(|number| format!("{number:#x}"))
        .unwrap_or_default()
}

fn frame(frame: &Frame) -> Value {
    json!({
        "Column": frame.column,
        "Discriminator": frame.discriminator,
        "FileName": text(&frame.file),
        "FunctionName": text(&frame.function),
        "Line": frame.line,
        "StartAddress": hex(frame.start_address),
        "StartFileName": text(&frame.start_file),
        "StartLine": frame.start_line,
    })
}

fn local(local: &Local) -> Value {
    let mut object = json!({
        "DeclFile": text(&local.file),
        "DeclLine": local.line,
        "FunctionName": text(&local.function),
        "Name": text(&local.name),
        "Size": hex(local.size),
        "TagOffset": hex(local.tag_offset),
    });
    if let Some(offset) = local.frame_offset {
        object["FrameOffset"] = offset.into();
    }
    object
}
