//! The name of a Linux kernel module.

use super::units::Units;
use crate::container::DebugFile;

impl DebugFile {
    /// The name of a Linux kernel module, with `_` for `-` as the kernel prints it. None for any
    /// other file, and for a module whose contents do not give its name.
    pub fn module_name(&self) -> Option<&str> {
        let read = || {
            if !self.is_object() {
                return None;
            }
            let mut files = [self].into_iter().chain(self.stripped());
            let name = files.find_map(stated_name).or_else(|| unit_name(self))?;
            Some(name.replace('-', "_"))
        };
        self.module_name.get_or_init(read).as_deref()
    }
}

/// From `.modinfo`, which has it since Linux 4.13, or else from the module's `struct module`.
fn stated_name(file: &DebugFile) -> Option<String> {
    let strings = |section: &str| {
        file.named_section(section)
            .unwrap_or_default()
            .split(|&byte| byte == 0)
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
        let path = str::from_utf8(units.open(index).ok()?.name?).ok()?;
        Some(path.strip_suffix(".mod.c")?.rsplit('/').next()?.to_owned())
    })
}
