//! Compares the `[module build-id]` that a Linux kernel prints after a frame with the file.

use opdwarf_dwarf::container::{DebugFile, Error, ErrorKind};

/// What perf and other tools call the kernel itself.
const KERNEL_NAMES: [&str; 3] = ["kernel", "kernel.kallsyms", "vmlinux"];

/// A kernel prints this many digits of a build id, and pads a shorter one with zeros.
const BUILD_ID_DIGITS: usize = 40;

/// Refuses a frame that is from another file, given what it has in brackets. Where only the file's
/// name differs, the result is a warning instead, since files get renamed.
pub(crate) fn check_frame(file: &DebugFile, brackets: &str) -> Result<Option<String>, Error> {
    let is_hexadecimal = |word: &str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut words = brackets.split_whitespace();
    let (module, build_id) = match (words.next(), words.next()) {
        (Some(id), None) if id.len() == BUILD_ID_DIGITS && is_hexadecimal(id) => (None, Some(id)),
        (module, id) => (module, id.filter(|id| is_hexadecimal(id))),
    };
    let doubt = module.map(|name| check_module(file, name)).transpose()?;
    let own: String = (file.build_id().iter())
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let Some(logged) = build_id.map(str::to_ascii_lowercase) else {
        return Ok(doubt.flatten());
    };
    if own.is_empty() {
        Ok(doubt.flatten())
    } else if own.starts_with(&logged) || logged.starts_with(&own) {
        Ok(None)
    } else {
        Err(other_build(format!(
            "the address is from the build {logged}, but this file has build id {own}"
        )))
    }
}

fn check_module(file: &DebugFile, logged: &str) -> Result<Option<String>, Error> {
    // A list of modules has their taint flags, as in `nvidia(POE)`.
    let logged = logged.split_once('(').map_or(logged, |(name, _)| name);
    let wanted = logged.replace('-', "_");
    let is_kernel = KERNEL_NAMES.contains(&logged);
    let place = if is_kernel {
        "the address is in the kernel itself".to_owned()
    } else {
        format!("the address is in the module `{logged}`")
    };
    let given = file.stripped().unwrap_or(file).path();
    let file_name = given.and_then(|path| path.file_name()?.to_str());
    let file_name = file_name.unwrap_or_default().replace('-', "_");
    match file.module_name() {
        Some(own) if own == wanted => Ok(None),
        Some(own) => Err(other_build(format!(
            "{place}, but this file is the module `{own}`"
        ))),
        // Any other object may be one of those that the module was linked from.
        None if file.is_object() => Ok(match file_name.split_once(".ko") {
            Some((stem, _)) if stem != wanted => {
                Some(format!("{place}, but this file is named for `{stem}`"))
            }
            _ => None,
        }),
        // Profilers put a program's or a library's own name there.
        None if is_kernel || wanted.rsplit('/').next() == Some(&file_name) => Ok(None),
        None => Err(other_build(format!(
            "{place}, but this file is not a module; give {logged}.ko"
        ))),
    }
}

fn other_build(message: String) -> Error {
    Error::new(ErrorKind::OtherBuild, message)
}
