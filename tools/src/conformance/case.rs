//! Builds the models, and reads the expected rows from their comments.

use std::path::Path;

use super::row::{Row, operation_pointer};
use crate::{Result, project_path};

pub struct Case {
    /// The file's stem, without the number that orders it.
    pub name: String,
    pub elf: Vec<u8>,
    pub expected: Vec<Row>,
}

pub fn cases() -> Result<Vec<Case>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(project_path("spec/conformance"))? {
        paths.push(entry?.path());
    }
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    paths.sort();
    paths
        .iter()
        .map(|path| load(path).map_err(|error| format!("{}: {error}", path.display()).into()))
        .collect()
}

fn load(path: &Path) -> Result<Case> {
    let model = std::fs::read_to_string(path)?;
    let mut expected = Vec::new();
    for (_, text) in model.lines().filter_map(|line| line.split_once("# =>")) {
        expected.push(expected_row(text).ok_or_else(|| format!("`{}` is not a row", text.trim()))?);
    }
    if expected.last().is_none_or(|row| row.line.is_some()) {
        return Err("the expected rows must finish with `# => ADDRESS[OP_INDEX] end`".into());
    }
    let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())
        .map_err(|error| format!("{error}; `dwgen build` says more"))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Case {
        name: stem
            .split_once('-')
            .map_or(&*stem, |(_, name)| name)
            .to_owned(),
        elf: elf.bytes,
        expected,
    })
}

/// Reads `0x1000[2] line 3` or `0x1000[0] end`. Any text after a comma is an explanation, and is ignored.
fn expected_row(text: &str) -> Option<Row> {
    let words: Vec<&str> = text.split(',').next()?.split_whitespace().collect();
    let (pointer, line) = match words[..] {
        [pointer, "line", line] => (pointer, Some(line.parse().ok()?)),
        [pointer, "end"] => (pointer, None),
        _ => return None,
    };
    let (address, op_index) = operation_pointer(pointer)?;
    Some(Row {
        address,
        op_index: Some(op_index),
        line,
    })
}
