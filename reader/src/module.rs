//! Compares the `[module build-id]` that a Linux kernel prints after a frame with the file.

use object::{Object, ObjectKind, ObjectSection};

use crate::error::{Error, ErrorKind};
use crate::file::DebugFile;
use crate::units::Units;

/// What perf and other tools call the kernel itself.
const KERNEL_NAMES: [&str; 3] = ["kernel", "kernel.kallsyms", "vmlinux"];

/// A kernel prints this many digits of a build id, and pads a shorter one with zeros.
const BUILD_ID_DIGITS: usize = 40;

impl DebugFile {
    /// The name of a Linux kernel module, with `_` for `-` as the kernel prints it. None for any
    /// other file, and for a module whose contents do not give its name.
    pub fn module_name(&self) -> Option<&str> {
        let read = || {
            if !self.is_object() {
                return None;
            }
            let mut files = [self].into_iter().chain(self.stripped.as_deref());
            let name = files.find_map(stated_name).or_else(|| unit_name(self))?;
            Some(name.replace('-', "_"))
        };
        self.module_name.get_or_init(read).as_deref()
    }

    fn is_object(&self) -> bool {
        object::File::parse(self.bytes()).is_ok_and(|elf| elf.kind() == ObjectKind::Relocatable)
    }

    /// Refuses a frame that is from another file, given what it has in brackets. Where only the
    /// file's name speaks against it, the result is that doubt, since files get renamed.
    pub(crate) fn check_frame(&self, brackets: &str) -> Result<Option<String>, Error> {
        let is_hexadecimal = |word: &str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut words = brackets.split_whitespace();
        let (module, build_id) = match (words.next(), words.next()) {
            (Some(id), None) if id.len() == BUILD_ID_DIGITS && is_hexadecimal(id) => {
                (None, Some(id))
            }
            (module, id) => (module, id.filter(|id| is_hexadecimal(id))),
        };
        let doubt = module.map(|name| self.check_module(name)).transpose()?;
        let own: String = (self.build_id().iter())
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

    fn check_module(&self, logged: &str) -> Result<Option<String>, Error> {
        // A list of modules has their taint flags, as in `nvidia(POE)`.
        let logged = logged.split_once('(').map_or(logged, |(name, _)| name);
        let wanted = logged.replace('-', "_");
        let is_kernel = KERNEL_NAMES.contains(&logged);
        let place = if is_kernel {
            "the address is in the kernel itself".to_owned()
        } else {
            format!("the address is in the module `{logged}`")
        };
        let given = self.stripped.as_deref().unwrap_or(self).path.as_deref();
        let file_name = given.and_then(|path| path.file_name()?.to_str());
        let file_name = file_name.unwrap_or_default().replace('-', "_");
        match self.module_name() {
            Some(own) if own == wanted => Ok(None),
            Some(own) => Err(other_build(format!(
                "{place}, but this file is the module `{own}`"
            ))),
            // Any other object may be one of those that the module was linked from.
            None if self.is_object() => Ok(match file_name.split_once(".ko") {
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
}

fn other_build(message: String) -> Error {
    Error::new(ErrorKind::OtherBuild, message)
}

/// From `.modinfo`, which has it since Linux 4.13, or else from the module's `struct module`.
fn stated_name(file: &DebugFile) -> Option<String> {
    let elf = object::File::parse(file.bytes()).ok()?;
    let strings = |section: &str| {
        let data = elf
            .section_by_name(section)
            .and_then(|found| found.data().ok());
        data.unwrap_or_default().split(|&byte| byte == 0)
    };
    // Until it is relocated, that structure holds no other text, wherever its layout puts the name.
    let is_text = |bytes: &&[u8]| !bytes.is_empty() && bytes.iter().all(u8::is_ascii_graphic);
    let name = (strings(".modinfo").find_map(|entry| entry.strip_prefix(b"name=")))
        .or_else(|| strings(".gnu.linkonce.this_module").find(is_text))?;
    Some(String::from_utf8_lossy(name).into_owned())
}

/// A separate debug file has the contents of neither section, but has the unit `NAME.mod.c`.
fn unit_name(file: &DebugFile) -> Option<String> {
    let units = Units::new(file);
    (0..units.count()).rev().find_map(|index| {
        let path = units.open(index).ok()?.raw.name?.to_string().ok()?;
        let name = path.strip_suffix(".mod.c")?.rsplit('/').next()?;
        Some(name.to_owned())
    })
}
