//! Finds the file that holds the DIEs and strings which several files share (§7.3.6).

use std::path::{Path, PathBuf};

use super::file::DebugFile;
use super::search;
use super::supplementary_link::{GNU, Link};
use super::unread::Unread;

impl Link {
    /// None unless the link names a file.
    pub fn follow(&self, from: &DebugFile) -> Option<Result<Box<DebugFile>, Unread>> {
        let places = self.places(from, Path::new(self.name.as_ref()?));
        Some(search::first(places, |file| self.mismatch(file)))
    }

    fn places(&self, from: &DebugFile, name: &Path) -> Vec<PathBuf> {
        let (beside, roots) = (from.directories(), &from.debug_directories);
        let mut places: Vec<_> = beside.iter().map(|it| it.join(name)).collect();
        places.extend(search::by_build_id(roots, &self.id));
        // Distributions name it by where it is installed, in the `.dwz` of their debug directory.
        let in_dwz: PathBuf = name.iter().skip_while(|part| *part != ".dwz").collect();
        if !in_dwz.as_os_str().is_empty() {
            places.extend(roots.iter().map(|root| root.join(&in_dwz)));
        } else if name.is_absolute() {
            places.extend(roots.iter().map(|root| search::below(root, name)));
        }
        places.extend((beside.iter()).filter_map(|it| Some(it.join(name.file_name()?))));
        places
    }

    fn mismatch(&self, file: &DebugFile) -> Option<String> {
        match &file.link {
            _ if self.section == GNU => search::other_id("build id", file.build_id(), &self.id),
            Some(Ok(Self { name: None, id, .. })) => {
                search::other_id("checksum", id, &self.id).filter(|_| !self.id.is_empty())
            }
            _ => Some("has no .debug_sup that marks it as a supplementary file".to_owned()),
        }
    }
}
