//! What `--access` and `--vars` add to the frame of a saved program counter.

use std::collections::HashMap;
use std::path::Path;

use opdwarf::terminal::Status;
use opdwarf_oops::{Answer, LogFrame, Outcome};
use opdwarf_reader::Symbolizer;
use opdwarf_variables::VariableFinder;

use crate::access::Accesses;
use crate::{print, vars};

/// Which details are asked for.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub access: bool,
    pub vars: bool,
}

struct OpenFile<'a> {
    symbolizer: &'a Symbolizer<'a>,
    finder: Option<VariableFinder<'a, 'a>>,
    accesses: Option<Accesses<'a, 'a>>,
}

/// Finds the details, and keeps what it has read of each file.
pub struct Details<'a> {
    wanted: Wanted,
    files: HashMap<&'a Path, OpenFile<'a>>,
}

impl<'a> Details<'a> {
    pub fn new(wanted: Wanted) -> Self {
        let files = HashMap::new();
        Self { wanted, files }
    }

    /// None unless the frame is a saved program counter, and means one instruction of the right build.
    pub fn of(
        &mut self,
        frame: &LogFrame,
        answer: &Answer<'a>,
        status: &mut Status,
    ) -> Option<print::Answer<'a>> {
        let Wanted { access, vars } = self.wanted;
        let registers = frame.registers.as_ref().filter(|_| access || vars)?;
        let ([candidate], Outcome::Found, false) =
            (&answer.candidates[..], answer.outcome, answer.is_return)
        else {
            return None;
        };
        let file = self.files.entry(candidate.path).or_insert_with(|| {
            // There is one for each file, and it is used until the program ends.
            let symbolizer = &*Box::leak(Box::new(Symbolizer::new(candidate.file)));
            let accesses = access.then(|| Accesses::open(candidate.path, symbolizer));
            OpenFile {
                symbolizer,
                finder: vars.then(|| VariableFinder::new(symbolizer)),
                accesses: accesses.and_then(|it| it.map_err(|error| status.fail(error)).ok()),
            }
        });
        let address = file.symbolizer.address_at(candidate.chain.placed()?);
        let chain = file.symbolizer.lookup(&address, 0).ok()?;
        let finder = file.finder.as_ref();
        let mut variables = finder.map_or_else(Vec::new, |finder| vars::find(finder, &chain));
        for frame in variables.iter_mut().flatten() {
            frame.read_registers(&|name| registers.get(name));
        }
        Some(print::Answer {
            variables,
            access: (file.accesses.as_mut()).map(|accesses| accesses.answer(&chain)),
            ..print::Answer::new(chain)
        })
    }
}
