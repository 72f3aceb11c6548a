//! Runs the steps from a model's text to the bytes of the file.

use std::path::PathBuf;

use opdwarf_yaml::{Decode, Decoder, Mistake, Node, Span};

use crate::assumptions::{self, Checksums};
use crate::options::{Format, Options};
use crate::{assembly, encode, lower, model, output, resolve};

/// A built file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Elf {
    /// Its contents, which for [`Format::Asm`] are text.
    pub bytes: Vec<u8>,
    /// The format that the options or the model chose.
    pub format: Format,
    /// The files that were read because the model lists them under `proposals`.
    pub proposals: Vec<PathBuf>,
    /// The file that was read because the model's `target.machine` is its path.
    pub machine: Option<PathBuf>,
}

/// Why a model cannot be built.
#[derive(Debug, thiserror::Error)]
#[error("the model has {} {}", mistakes.len(), if mistakes.len() == 1 { "mistake" } else { "mistakes" })]
pub struct InvalidModel {
    mistakes: Vec<Mistake>,
}

impl InvalidModel {
    /// All of the mistakes, in the order of the text.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }
}

/// What to do with the checksums under a model's `assumes` keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChecksumMode {
    /// Refuses the model if a stated checksum differs from that of the built file.
    Check,
    /// Ignores the stated values, which are placeholders.
    Compute,
}

/// Builds a model, and also returns the actual value of each checksum that it states.
pub fn build_model(
    model: &[u8],
    options: &Options,
    mode: ChecksumMode,
) -> Result<(Elf, Checksums), InvalidModel> {
    opdwarf_yaml::read(model, &options.name, "model", |root, decoder| {
        build_tree(root, options, mode, decoder)
    })
    .map_err(|mistakes| InvalidModel { mistakes })
}

fn build_tree(
    root: Node,
    options: &Options,
    mode: ChecksumMode,
    decoder: &mut Decoder<'_, '_>,
) -> Option<(Elf, Checksums)> {
    let model = model::Model::decode(root, "", decoder)?;
    let mut proposals = Vec::new();
    let machine = resolve::named_machine(&model, options, decoder.mistakes);
    let vocabulary = resolve::vocabulary(&model, options, &mut proposals, decoder.mistakes)?;
    let machine = machine?;
    let (program, mut dwarf, mut object, assumed) =
        resolve::resolve(&model, options, &machine, &vocabulary, decoder)?;
    drop(model);

    let mistakes = &mut *decoder.mistakes;
    lower::lower(program, &mut dwarf, &mut object, &vocabulary, mistakes);
    if !mistakes.is_empty() {
        return None;
    }
    let needs_landmarks = !assumed.is_empty();
    let landmarks = encode::encode(dwarf, &mut object, &vocabulary, needs_landmarks, mistakes);
    let layout = assembly::Layout::new(&mut object, mistakes);
    if !mistakes.is_empty() {
        return None;
    }

    let checksums = landmarks.map_or_else(Checksums::new, |landmarks| {
        assumptions::actual(&assumed, &landmarks, &object, &layout)
    });
    if mode == ChecksumMode::Check {
        assumptions::check(&assumed, &object, &checksums, mistakes);
    }
    let format = object.format;
    match format {
        Format::Asm => output::text::check(&object, mistakes),
        Format::Exec => output::elf::stated_segments::check(&object, &layout, mistakes),
        Format::Rel => {}
    }
    if !mistakes.is_empty() {
        return None;
    }

    let written = match format {
        Format::Asm => output::text::write(&object, &layout)
            .map(String::into_bytes)
            .map_err(|error| error.to_string()),
        Format::Exec | Format::Rel => {
            output::elf::write(object, &layout).map_err(|error| error.to_string())
        }
    };
    match written {
        Ok(bytes) => Some((
            Elf {
                bytes,
                format,
                proposals,
                machine: machine.path,
            },
            checksums,
        )),
        Err(error) => {
            let message = format!("the file cannot be written: {error}");
            mistakes.add(Span::default(), message).none()
        }
    }
}
