//! Runs a compiler as asked, and then gives each VLIW operation in the objects and images that it wrote
//! its own location. `docs/cc.md` in the repository has the method.
//!
//! ```no_run
//! let arguments = ["--target=hexagon", "-O2", "-g", "-c", "mix.c"].map(Into::into);
//! let warn = |warning: &str| eprintln!("warning: {warning}");
//! opdwarf_wrapper::run("clang".as_ref(), &arguments, Default::default(), &warn)?.exit();
//! # Ok::<(), std::io::Error>(())
//! ```
#![warn(missing_docs)]

mod children;
mod driver;
mod job;
mod product;
mod replay;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::SystemTime;

use opdwarf_producer::Encoding;

pub use children::Ending;

use children::Children;
use driver::{Driver, Run, is_standard_output};
use product::Product;
use replay::Replay;

/// Runs the compiler with the process's own streams, and annotates what it writes. A failure to annotate
/// leaves the compiler's file, and is only a warning. The error is that of starting the compiler.
///
/// This catches SIGHUP, SIGINT and SIGTERM for the rest of the process, which should then end with
/// [`Ending::exit`].
pub fn run(
    compiler: &OsStr,
    arguments: &[OsString],
    encoding: Encoding,
    warn: &dyn Fn(&str),
) -> io::Result<Ending> {
    let children = Children::catching_signals();
    let scratch = match tempfile::tempdir() {
        Ok(scratch) => scratch,
        Err(error) => {
            warn(&format!(
                "nothing is annotated: cannot make a temporary directory: {error}"
            ));
            let output = children.run(Command::new(compiler).args(arguments))?;
            return Ok(Ending::of(output.status));
        }
    };
    let driver = Driver {
        compiler,
        arguments,
        children: &children,
        scratch: scratch.path(),
    };
    let ending = driver
        .run()
        .map(|run| finish(&driver, &run, encoding, warn));
    children.signal().map(Ending::Signal).map_or(ending, Ok)
}

fn finish(driver: &Driver<'_>, run: &Run, encoding: Encoding, warn: &dyn Fn(&str)) -> Ending {
    let mut products = Vec::new();
    for job in &run.jobs {
        let is_streamed = job.output().is_some_and(is_standard_output);
        let streamed = is_streamed.then_some(&run.output.stdout[..]);
        if let Some(product) = Product::of(job, &run.jobs, driver.arguments, streamed) {
            // Until it is annotated, the file is older than any source. So however the wrapper is
            // ended, `make` builds it again.
            let time = (!is_streamed).then(|| product.set_time(SystemTime::UNIX_EPOCH).ok());
            products.push((product, is_streamed, time.flatten()));
        }
    }
    let replay = Replay {
        jobs: &run.jobs,
        standard_input: run.standard_input.as_deref(),
        children: driver.children,
        scratch: driver.scratch,
        named: Default::default(),
    };
    let mut stream = None;
    for (product, is_streamed, time) in products {
        // A fault of ours must not fail a build that the compiler passed.
        let annotated = catch_unwind(AssertUnwindSafe(|| product.annotate(&replay, encoding)));
        if let Some(signal) = driver.children.signal() {
            return Ending::Signal(signal);
        }
        let annotated = annotated.unwrap_or_else(|_| Err("dwgen has a fault".to_owned()));
        let written = annotated.and_then(|(bytes, warnings)| {
            warnings.iter().for_each(|warning| warn(warning));
            if is_streamed {
                stream = Some(bytes);
                return Ok(());
            }
            product
                .replace(&bytes)
                .map_err(|error| format!("cannot replace it: {error}"))
        });
        if let Err(cause) = written {
            _ = time.map(|time| product.set_time(time));
            let path = product.path.display();
            let cause = cause.strip_prefix(&format!("{path}: ")).unwrap_or(&cause);
            warn(&format!("{path} keeps the compiler's DWARF: {cause}"));
        }
    }
    if run.holds_output {
        let mut stdout = io::stdout();
        let written = stdout.write_all(stream.as_ref().unwrap_or(&run.output.stdout));
        if let Err(error) = written.and_then(|()| stdout.flush()) {
            warn(&format!("cannot write to standard output: {error}"));
            return Ending::Code(1);
        }
    }
    Ending::of(run.output.status)
}
