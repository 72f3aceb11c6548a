//! The file that holds DIEs and strings which several files share (DWARF 5 §7.3.6), and dwz's
//! older link to it.

use std::path::{Path, PathBuf};

use gimli::{Reader, RunTimeEndian};
use object::Object;

use crate::file::{DebugFile, Slice};
use crate::search::{self, Unread};
use crate::sections::read_section;

const STANDARD: &str = ".debug_sup";
const GNU: &str = ".gnu_debugaltlink";

/// What a file's `.debug_sup` or `.gnu_debugaltlink` says.
pub(crate) struct Link {
    section: &'static str,
    /// None in the supplementary file itself.
    pub name: Option<String>,
    /// A checksum, or in GNU's form a build id.
    id: Vec<u8>,
}

/// Why such a section cannot be used.
pub struct BadLink {
    pub section: &'static str,
    pub offset: usize,
    pub message: String,
}

type Fault = (usize, String);

impl Link {
    pub fn read(
        elf: &object::File<'_>,
        data: &[u8],
        endian: RunTimeEndian,
    ) -> Option<Result<Self, BadLink>> {
        let named = |name| Some((name, elf.section_by_name(name)?));
        let (section, header) = named(GNU).or_else(|| named(STANDARD))?;
        let contents = read_section(&header, data).map_err(|cause| (0, cause));
        let link = contents.and_then(|(_, bytes)| match section {
            GNU => Self::gnu(Slice::new(&bytes, endian)),
            _ => Self::standard(Slice::new(&bytes, endian)),
        });
        Some(link.map_err(|(offset, message)| BadLink {
            section,
            offset,
            message,
        }))
    }

    fn gnu(mut rest: Slice<'_>) -> Result<Self, Fault> {
        let name = rest.read_null_terminated_slice();
        let name = name.map_err(|_| (0, "the file name has no NUL at its end".to_owned()))?;
        if rest.is_empty() {
            return Err((name.len() + 1, "no build id follows the file name".into()));
        }
        Ok(Self {
            section: GNU,
            name: Some(name.to_string_lossy().into_owned()),
            id: rest.to_vec(),
        })
    }

    fn standard(all: Slice<'_>) -> Result<Self, Fault> {
        let cut = |offset: usize, field: &'static str| {
            move |_| (offset, format!("{field} runs past the end of the section"))
        };
        let mut rest = all;
        let version = rest.read_u16().map_err(cut(0, "version"))?;
        if version != 5 {
            return Err((0, format!("the version is {version}, not 5")));
        }
        let flag = rest.read_u8().map_err(cut(2, "is_supplementary"))?;
        let name = rest.read_null_terminated_slice();
        let name = name.map_err(cut(3, "sup_filename"))?.to_string_lossy();
        match (flag, name.is_empty()) {
            (0, false) | (1, true) => {}
            (0, true) => return Err((3, "is_supplementary is 0, but no file is named".into())),
            (1, false) => return Err((3, format!("is_supplementary is 1, but `{name}` is named"))),
            _ => return Err((2, format!("is_supplementary is {flag}, not 0 or 1"))),
        }
        let at = rest.offset_from(all);
        let length = rest.read_uleb128().map_err(cut(at, "sup_checksum_len"))?;
        let id = rest.split(usize::try_from(length).unwrap_or(usize::MAX));
        Ok(Self {
            section: STANDARD,
            name: (flag == 0).then(|| name.into_owned()),
            id: id.map_err(cut(at, "sup_checksum"))?.to_vec(),
        })
    }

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
