//! `inline-chain --list`: prints the operations of a function or of a whole file, with their chains.

use std::io;
use std::mem::ManuallyDrop;
use std::path::Path;

use opdwarf::terminal::{Status, complain};
use opdwarf_reader::{DebugFile, Error, ErrorKind, Image, Listed};

use crate::access::Accesses;
use crate::print::{Answer, Code};
use crate::settings::Settings;
use crate::table::Tables;

/// `argument` is the word after `--list`. It may name the file, unless `has_file` says that another does.
pub fn run(
    argument: Option<&str>,
    has_file: bool,
    access: bool,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    match argument {
        Some(word) if !has_file && names_file(word, settings) => {
            let mut settings = settings.clone();
            settings.path = word.into();
            whole_file(access, &settings, status)
        }
        Some(name) => function(name, access, settings, status),
        None => whole_file(access, settings, status),
    }
}

/// Whether the word in `inline-chain --list WORD` is a file. A function of `a.out` takes precedence.
fn names_file(word: &str, settings: &Settings) -> bool {
    let open = |path: &Path| DebugFile::open_with(path, &settings.options);
    let has_function = |file: DebugFile| {
        bundles_of(&Image::new(&file), word).is_ok_and(|bundles| !bundles.is_empty())
    };
    let path = Path::new(word);
    if path.is_file() || open(path).is_ok() {
        return !open(&settings.path).is_ok_and(has_function);
    }
    // Neither exists, and the error should name the one that was probably meant.
    !settings.path.exists() && word.contains(['/', '.'])
}

fn bundles_of<'a>(image: &Image<'a>, name: &str) -> Result<Vec<Listed<'a>>, Error> {
    image.list(&image.find_function(name)?)
}

fn function(name: &str, access: bool, settings: &Settings, status: &mut Status) -> io::Result<()> {
    let mut tables = Tables::new(settings);
    let (mut is_found, mut is_covered, mut unknown) = (false, false, None);
    settings.each_member(status, |file, member, status| {
        let image = Image::new(file);
        let Some(mut accesses) = open_accesses(access, &image, settings, status) else {
            return Ok(());
        };
        match bundles_of(&image, name) {
            Ok(bundles) => {
                let mut operations = bundles.iter().flat_map(|bundle| &bundle.operations);
                is_covered |= operations.any(|(chain, _)| !chain.frames().is_empty());
                is_found = true;
                let answers = answers(&image, member, bundles, accesses.as_mut());
                print(&mut tables, member, &answers)?;
            }
            // Another member of the archive may have the function.
            Err(error) if error.kind() == ErrorKind::BadAddress => unknown = Some(error),
            Err(error) => status.fail(in_member(member, error)),
        }
        Ok(())
    })?;
    if is_found && !is_covered {
        complain(format_args!(
            "`{name}` is not covered by any function or line in the DWARF"
        ));
        status.raise(Status::Negative);
    } else if !is_found && let Some(error) = unknown {
        status.fail(error);
    }
    tables.flush()
}

fn whole_file(access: bool, settings: &Settings, status: &mut Status) -> io::Result<()> {
    let mut tables = Tables::new(settings);
    let is_opened = settings.each_member(status, |file, member, status| {
        let image = ManuallyDrop::new(Image::new(file));
        let Some(mut accesses) = open_accesses(access, &image, settings, status) else {
            return Ok(());
        };
        for function in image.list_all() {
            match function {
                Ok(bundles) => {
                    let heading = in_member(member, function_name(&bundles));
                    let answers = answers(&image, member, bundles, accesses.as_mut());
                    print(&mut tables, Some(&heading), &answers)?;
                }
                Err(error) => status.fail(in_member(member, error)),
            }
        }
        drop(accesses);
        // Freeing the tables of a kernel would add to the run's time, but an archive's would pile up.
        if member.is_some() {
            drop(ManuallyDrop::into_inner(image));
        }
        Ok(())
    })?;
    if is_opened && tables.is_empty && *status != Status::Failure {
        let path = settings.path.display();
        complain(format_args!("{path}: the DWARF describes no code"));
        status.raise(Status::Negative);
    }
    tables.flush()
}

/// The out-of-line function that has the bundles.
fn function_name<'b>(bundles: &'b [Listed<'_>]) -> &'b str {
    let mut operations = bundles.iter().flat_map(|bundle| &bundle.operations);
    let name = operations.find_map(|(chain, _)| chain.frames().last()?.function());
    name.unwrap_or("??")
}

fn in_member(member: Option<&str>, text: impl std::fmt::Display) -> String {
    member.map_or_else(|| text.to_string(), |member| format!("{member}: {text}"))
}

/// The decoder, if `--access` asks for one. The outer None is a failure, which has been reported.
fn open_accesses<'s, 'a>(
    is_wanted: bool,
    image: &'s Image<'a>,
    settings: &Settings,
    status: &mut Status,
) -> Option<Option<Accesses<'s, 'a>>> {
    let opened = is_wanted.then(|| Accesses::open(&settings.path, &image.symbolizer));
    opened.transpose().map_err(|error| status.fail(error)).ok()
}

/// An answer for each operation. With `accesses`, there is one for each instruction.
fn answers<'a>(
    image: &Image<'a>,
    member: Option<&str>,
    bundles: Vec<Listed<'a>>,
    mut accesses: Option<&mut Accesses<'_, 'a>>,
) -> Vec<Answer<'a>> {
    let answer = |chain, size, text| Answer {
        code: Some(Code {
            member: member.map(str::to_owned),
            size,
            text,
            is_stmt: None,
            copy: None,
        }),
        ..Answer::new(chain)
    };
    let mut answers = Vec::new();
    for bundle in bundles {
        for (chain, text) in bundle.operations {
            let Some(accesses) = &mut accesses else {
                answers.push(answer(chain, bundle.size, text));
                continue;
            };
            for instruction in accesses
                .resolver()
                .instructions(chain.address(), bundle.size)
            {
                let Ok(chain) = image.symbolizer.lookup(&instruction.address, 0) else {
                    continue;
                };
                answers.push(Answer {
                    access: Some(accesses.listed(&chain)),
                    ..answer(chain, instruction.size, Some(instruction.text))
                });
            }
        }
    }
    answers
}

fn print(tables: &mut Tables, heading: Option<&str>, answers: &[Answer<'_>]) -> io::Result<()> {
    let slots = answers.iter().map(|answer| answer.chain.op_index());
    let digits = slots
        .max()
        .and_then(u8::checked_ilog10)
        .map(|log| log as usize + 1);
    tables.print(heading, answers, |Answer { chain, .. }| {
        let slot = chain.op_index();
        let address = (slot == 0).then(|| chain.address().to_string());
        [address, digits.map(|digits| format!("{slot:digits$}"))].map(Option::unwrap_or_default)
    })
}
