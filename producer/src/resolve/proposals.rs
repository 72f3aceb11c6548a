//! Adds the proposals that a model names to the vocabulary.

use std::path::PathBuf;

use opdwarf_vocabulary::Vocabulary;
use opdwarf_yaml::{Mistakes, load_file};

use crate::model::{Either, Model};
use crate::options::Options;

/// The vocabulary with the model's proposals added. None if a proposal is wrong, since
/// each use of its names would then be a mistake too. Adds the files that it reads to `files`.
pub fn vocabulary(
    model: &Model,
    options: &Options,
    files: &mut Vec<PathBuf>,
    mistakes: &mut Mistakes,
) -> Option<Vocabulary> {
    let mut vocabulary = options.vocabulary.clone();
    let before = mistakes.count();
    for proposal in model.proposals.items() {
        let (name, span) = match proposal {
            Either::Scalar(name, span) => (&name.0, *span),
            Either::Mapping(proposal) => {
                vocabulary.declare(proposal, mistakes);
                continue;
            }
        };
        let Some(directory) = &options.directory else {
            let help = "set `Options::directory`, or write the proposal in the model";
            mistakes
                .add(span, "this model may not name other files")
                .help(help);
            continue;
        };
        let path = directory.join(&**name);
        files.push(path.clone());
        match load_file(&path).map(|bytes| vocabulary.add_proposal(&path.to_string_lossy(), &bytes))
        {
            Ok(Ok(())) => {}
            Ok(Err(invalid)) => mistakes.include(invalid.into_mistakes()),
            Err(error) => {
                _ = mistakes.add(span, format!("cannot read {}: {error}", path.display()))
            }
        }
    }
    (mistakes.count() == before).then_some(vocabulary)
}
