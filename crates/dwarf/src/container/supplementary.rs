//! Finds the file that holds the DIEs and strings which several files share (§7.3.6).

use std::path::{Path, PathBuf};

use super::file::DebugFile;
use super::search;
use super::supplementary_link::{GNU, SupplementaryLink};
use super::unread::Unread;

impl SupplementaryLink {
    /// Opens the supplementary file. None if the link names no file, as in the supplementary file
    /// itself.
    pub fn follow(&self, from: &DebugFile) -> Option<Result<Box<DebugFile>, Unread>> {
        let places = self.places(from, Path::new(self.name.as_ref()?));
        let (options, mismatch) = (&from.options, |file: &DebugFile| self.mismatch(file));
        let found = search::first(places, options, mismatch);
        Some(found.or_else(|unread| search::fetch(unread, &self.id, options, mismatch)))
    }

    fn places(&self, from: &DebugFile, name: &Path) -> Vec<PathBuf> {
        let (beside, roots) = (from.directories(), &from.options.debug_directories);
        let mut places: Vec<_> = beside
            .iter()
            .map(|directory| directory.join(name))
            .collect();
        places.extend(search::by_build_id(roots, &self.id));
        // Distributions name it by where it is installed, in the `.dwz` of their debug directory.
        let in_dwz: PathBuf = name.iter().skip_while(|part| *part != ".dwz").collect();
        if !in_dwz.as_os_str().is_empty() {
            places.extend(roots.iter().map(|root| root.join(&in_dwz)));
        } else if name.is_absolute() {
            places.extend(roots.iter().map(|root| search::below(root, name)));
        }
        places.extend(
            (beside.iter()).filter_map(|directory| Some(directory.join(name.file_name()?))),
        );
        places
    }

    /// How a candidate differs from the file that the link asks for, if it does.
    fn mismatch(&self, file: &DebugFile) -> Option<String> {
        match &file.link {
            _ if self.section == GNU => search::other_id("build id", file.build_id(), &self.id),
            Some(Ok(Self { name: None, .. })) if self.id.is_empty() => None,
            Some(Ok(Self { name: None, id, .. })) => search::other_id("checksum", id, &self.id),
            _ => Some("has no .debug_sup that marks it as a supplementary file".to_owned()),
        }
    }
}
