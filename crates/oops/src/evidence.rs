//! Compares what a log says of its build with the files, and finds the symbols that a frame may mean.

use std::collections::HashMap;
use std::path::Path;

use opdwarf_dwarf::container::SizeMatch;
use opdwarf_reader::{ErrorKind, KernelSymbol};

use crate::answer::{Answer, Mismatch, Outcome};
use crate::files::{self, Builds, OpenFile, OpenFiles};
use crate::identity::KernelIdentity;
use crate::log::{Log, LogFrame, Report};
use crate::patterns::patterns;

/// However a kernel is moved, it is by whole pages.
const PAGE_SIZE: u64 = 4096;

/// Where a frame comes from, and the files that may hold its code.
pub struct FrameOrigin<'o, 'a> {
    pub report: &'o Report,
    /// What the log says of the kernel that printed the frame.
    pub kernel: &'o KernelIdentity,
    /// The file that was given as the kernel.
    pub vmlinux: Option<&'o OpenFile<'a>>,
    builds: &'o Builds<'a>,
}

impl<'o, 'a> FrameOrigin<'o, 'a> {
    pub fn of(frame: &LogFrame, log: &'o Log, files: &'o OpenFiles<'a>) -> Self {
        let report = &log.reports[frame.report];
        Self {
            report,
            kernel: &log.boots[report.boot],
            vmlinux: files.kernel(),
            builds: files.of(frame.location.module.as_deref()),
        }
    }

    /// The log's release or, where it has none, that of the file that was given as its kernel.
    fn release(&self) -> Option<&'o str> {
        let given = || self.vmlinux?.identity.release.as_deref();
        self.kernel.release.as_deref().or_else(given)
    }

    /// How the file's release, version or machine differs from the log's.
    fn mismatch(&self, file: &OpenFile<'a>, is_module: bool) -> Option<Mismatch<'a>> {
        let path = file.path.display();
        let own_release = file.identity.release.as_deref()?;
        let machine = file.image.machine;
        let reason = if let Some((part, own, logged)) = file.identity.difference(self.kernel)
            && !(is_module && file.is_weak_update_of(logged))
        {
            format!("{path} has {part} {own}, but the log has {logged}")
        } else if let Some(logged) = self.report.machine.filter(|&logged| logged != machine) {
            format!("{path} is for {machine}, but the log is from {logged}")
        } else {
            let (vmlinux, release) = (self.vmlinux?.path.display(), self.release()?);
            if release == own_release || file.is_weak_update_of(release) {
                return None;
            }
            format!("{path} has release {own_release}, but {vmlinux} has {release}")
        };
        Some(Mismatch {
            path: file.path,
            reason,
        })
    }
}

/// A symbol that a frame may mean.
pub struct SymbolMatch<'o, 'a> {
    pub file: &'o OpenFile<'a>,
    pub symbol: KernelSymbol<'a>,
}

/// The symbols that match a frame's name and size.
pub struct SymbolMatches<'o, 'a> {
    /// At least one symbol.
    pub matching: Vec<SymbolMatch<'o, 'a>>,
    /// How many symbols have the name, whatever their sizes.
    pub named: usize,
    /// Why the symbols are from another build, although they match.
    pub mismatch: Option<Mismatch<'a>>,
}

/// What the frames so far have shown about which files are from the log's build.
#[derive(Default)]
pub struct Evidence<'a> {
    /// Modules' build ids, by boot, by report and by name. Those without a report are the latest.
    build_ids: HashMap<(usize, Option<usize>, String), String>,
    /// By boot and path, the files whose symbols contradict some frame.
    disproved: HashMap<(usize, &'a Path), Mismatch<'a>>,
}

impl<'a> Evidence<'a> {
    /// Records a module's build id. Only some frames of a report print it, but it holds for all.
    pub fn add_build_id(&mut self, frame: &LogFrame, log: &Log) {
        if let (Some(module), Some(id)) = (&frame.location.module, &frame.build_id) {
            let boot = log.reports[frame.report].boot;
            for report in [Some(frame.report), None] {
                (self.build_ids).insert((boot, report, files::kernel_spelling(module)), id.clone());
            }
        }
    }

    /// Compares a frame with its files. If it matches none, they are from other builds, and that
    /// holds for the other frames of its boot too.
    pub fn add_frame(&mut self, frame: &LogFrame, origin: &FrameOrigin<'_, 'a>) {
        let location = &frame.location;
        // A size below the offset is from a line that was cut short.
        if frame.is_cut || location.size.is_none_or(|size| location.offset > size) {
            return;
        }
        let Ok(files) = self.files(frame, origin) else {
            return;
        };
        let reason = match matching_symbols(frame, &files) {
            Ok(matching) => address_mismatch(frame, &matching),
            Err(answer) if answer.outcome == Outcome::NoSymbol => {
                // A line may lose the start of a name, or its module. That is likelier than another
                // build where the log has the file's own release and number.
                let is_confirmed_by_release = location.module.is_none()
                    && origin.kernel.release.is_some()
                    && files.iter().all(|file| file.identity.release.is_some());
                let reason = format!("it has no function {}", location.symbol);
                (!frame.starts_line && !is_confirmed_by_release).then_some(reason)
            }
            Err(answer) => answer.mismatch.map(|mismatch| mismatch.reason),
        };
        let Some(reason) = reason else { return };
        for file in files {
            let (path, reason) = (file.path, reason.clone());
            let known = self.disproved.entry((origin.report.boot, path));
            known.or_insert(Mismatch { path, reason });
        }
    }

    /// The symbols that a frame may mean, or the answer that says why there are none.
    pub fn matches<'o>(
        &self,
        frame: &LogFrame,
        origin: &FrameOrigin<'o, 'a>,
    ) -> Result<SymbolMatches<'o, 'a>, Box<Answer<'a>>> {
        let files = self.files(frame, origin)?;
        let named = files
            .iter()
            .map(|file| file.image.kernel_symbols(&frame.location.symbol, None));
        let named = named.map(|symbols| symbols.len()).sum();
        let mut matching = matching_symbols(frame, &files)?;
        let mismatch = |found: &SymbolMatch<'_, 'a>| self.mismatch(frame, origin, found.file);
        if matching.iter().any(|found| mismatch(found).is_none()) {
            matching.retain(|found| mismatch(found).is_none());
        }
        let is_in_kernel = frame.location.module.is_none();
        if is_in_kernel
            && matching
                .iter()
                .any(|found| is_at_logged_address(frame, found))
        {
            matching.retain(|found| is_at_logged_address(frame, found));
        }
        Ok(SymbolMatches {
            mismatch: mismatch(&matching[0]),
            matching,
            named,
        })
    }

    fn build_id<'s>(
        &'s self,
        frame: &'s LogFrame,
        origin: &FrameOrigin<'s, 'a>,
    ) -> Option<&'s str> {
        let Some(module) = &frame.location.module else {
            return origin.kernel.id.as_deref();
        };
        let key = |report| (origin.report.boot, report, files::kernel_spelling(module));
        let logged = |report| self.build_ids.get(&key(report));
        let id = frame.build_id.as_ref();
        let id = id
            .or_else(|| logged(Some(frame.report)))
            .or_else(|| logged(None));
        id.map(String::as_str)
    }

    /// Why the file is from another build than the frame, if it is. A matching build id outweighs
    /// all other evidence.
    fn mismatch(
        &self,
        frame: &LogFrame,
        origin: &FrameOrigin<'_, 'a>,
        file: &OpenFile<'a>,
    ) -> Option<Mismatch<'a>> {
        if self.build_id(frame, origin).is_some() && !file.build_id.is_empty() {
            return None;
        }
        let disproved = || {
            self.disproved
                .get(&(origin.report.boot, file.path))
                .cloned()
        };
        origin
            .mismatch(file, frame.location.module.is_some())
            .or_else(disproved)
    }

    /// The files of the log's build if there are any, and else those that no build id rules out.
    fn files<'o>(
        &self,
        frame: &LogFrame,
        origin: &FrameOrigin<'o, 'a>,
    ) -> Result<Vec<&'o OpenFile<'a>>, Box<Answer<'a>>> {
        if is_generated(frame) {
            let note = "the kernel made this code as it ran, so no file has it";
            return Err(Answer::without_code(Outcome::Generated, note.to_owned()).into());
        }
        let (opened, is_module) = (&origin.builds.opened, frame.location.module.is_some());
        let logged_id = self.build_id(frame, origin);
        let module = frame.location.module.as_deref().map(files::kernel_spelling);
        let is_misnamed = |file: &&OpenFile<'a>| {
            file.image
                .module_name()
                .is_some_and(|own| Some(own) != module.as_deref())
        };
        let mut files: Vec<&OpenFile<'a>> =
            opened.iter().filter(|file| !is_misnamed(file)).collect();
        if let Some(id) = logged_id {
            // A kernel pads a shorter id with zeros.
            files.retain(|file| id.starts_with(&file.build_id));
        }
        let is_logged_build = |file: &&OpenFile<'a>| {
            (logged_id.is_some() && !file.build_id.is_empty())
                || origin.mismatch(file, is_module).is_none()
        };
        if files.iter().any(is_logged_build) {
            files.retain(is_logged_build);
            return Ok(files);
        }
        // The module of the log's release may be there, but stripped, beside those of other releases.
        let is_of_release = |path: &Path| path.iter().any(|part| part.to_str() == origin.release());
        let failed = origin.builds.failed.iter();
        let failed = failed.filter(|(path, _)| opened.is_empty() || is_of_release(path));
        let rank = |(path, error): &&(&Path, opdwarf_reader::Error)| {
            (!is_of_release(path), error.kind() == ErrorKind::NoDwarf)
        };
        let answer = if let Some((path, error)) = failed.min_by_key(rank) {
            let outcome = match error.kind() {
                ErrorKind::NoDwarf => Outcome::NoFile,
                _ => Outcome::Unreadable,
            };
            Answer::without_code(outcome, format!("{}: {error}", path.display()))
        } else if !files.is_empty() {
            return Ok(files);
        } else if let Some(file) = opened.first().filter(is_misnamed) {
            let (path, own) = (file.path, file.image.module_name().unwrap_or_default());
            let reason = format!("{} holds the module {own}", path.display());
            Answer::wrong_build(Mismatch { path, reason })
        } else if let (Some(file), Some(logged)) = (opened.first(), logged_id) {
            let (path, own) = (file.path, &file.build_id);
            let reason = format!("{} has build id {own}, not {logged}", path.display());
            Answer::wrong_build(Mismatch { path, reason })
        } else if let Some(module) = &frame.location.module {
            let note =
                format!("no file for the module {module}; give its directory with --modules");
            Answer::without_code(Outcome::NoFile, note)
        } else {
            let note = "no file for the kernel itself; give vmlinux as FILE";
            Answer::without_code(Outcome::NoFile, note.to_owned())
        };
        Err(answer.into())
    }
}

/// Whether the frame is in a BPF program or a trampoline.
fn is_generated(frame: &LogFrame) -> bool {
    patterns! {
        /// The names that kernel/bpf gives, which have no module in older kernels.
        BPF = r"^bpf_(?:prog_[0-9a-f]{16}|trampoline_\d+(?:_\d+)?$|dispatcher_xdp$|_\w+_ops_)";
    }
    match frame.location.module.as_deref() {
        Some(module) => module == "bpf" || module.starts_with("__builtin__"),
        None => BPF.is_match(&frame.location.symbol),
    }
}

/// The symbols with the frame's name whose sizes match the frame's best. `files` is not empty.
fn matching_symbols<'o, 'a>(
    frame: &LogFrame,
    files: &[&'o OpenFile<'a>],
) -> Result<Vec<SymbolMatch<'o, 'a>>, Box<Answer<'a>>> {
    let (name, size) = (&frame.location.symbol, frame.location.size);
    let mut matches = Vec::new();
    for &file in files {
        let symbols = file.image.kernel_symbols(name, size).into_iter();
        matches.extend(symbols.map(|symbol| SymbolMatch { file, symbol }));
    }
    if frame.is_cut
        && let Some(size) = size
    {
        let digits = format!("{size:x}");
        for SymbolMatch { symbol, .. } in &mut matches {
            if format!("{:x}", symbol.size).starts_with(&digits) {
                symbol.size_match = SizeMatch::Kernel;
            }
        }
    }
    let best = matches.iter().map(|found| found.symbol.size_match).max();
    if best.is_some_and(|best| best != SizeMatch::No) {
        matches.retain(|found| Some(found.symbol.size_match) == best);
        return Ok(matches);
    }
    let size = size.unwrap_or(0);
    let answer = match &matches[..] {
        // KASAN and lockdep name variables in the form of a frame.
        _ if files.iter().any(|file| file.image.has_variable(name)) => {
            Answer::without_code(Outcome::Data, format!("{name} is a variable"))
        }
        [] => {
            let path = files[0].path.display();
            let note = format!("{path} has no function {name}; is it another build?");
            Answer::without_code(Outcome::NoSymbol, note)
        }
        [SymbolMatch { file, symbol }] => {
            let (path, own) = (file.path, symbol.size);
            let reason = format!(
                "{name} has size {own:#x} in {}, not {size:#x}",
                path.display()
            );
            Answer::wrong_build(Mismatch { path, reason })
        }
        [first, ..] => {
            let (path, count) = (first.file.path, matches.len());
            let reason = format!("none of the {count} symbols named {name} has size {size:#x}");
            Answer::wrong_build(Mismatch { path, reason })
        }
    };
    Err(answer.into())
}

fn is_at_logged_address(frame: &LogFrame, found: &SymbolMatch<'_, '_>) -> bool {
    let address = found
        .symbol
        .start
        .value()
        .wrapping_add(frame.location.offset);
    (frame.address).is_some_and(|logged| logged % PAGE_SIZE == address % PAGE_SIZE)
}

/// Why the address that the log has beside a frame cannot be that of any of these symbols.
fn address_mismatch(frame: &LogFrame, matching: &[SymbolMatch<'_, '_>]) -> Option<String> {
    // `%p` may print a hash of 32 bits in place of an address, and a loader places modules freely.
    let address = frame.address.filter(|&address| address > u32::MAX.into())?;
    let is_kernel = frame.location.module.is_none() && matching[0].file.identity.release.is_some();
    if !is_kernel
        || matching
            .iter()
            .any(|found| is_at_logged_address(frame, found))
    {
        return None;
    }
    let text = &frame.text;
    Some(format!(
        "{text} is at {address:#x} in the log, and at another offset in its page here"
    ))
}
