//! Chooses one architecture of a universal Mach-O file.

use super::bytes::Bytes;
use super::error::{Error, ErrorKind};
use super::macho::universal;
use super::magic;

/// The slice for an architecture, or the only one if none is asked for. A file that is not
/// universal is given back, unless it is Mach-O for another architecture.
pub(super) fn choose(whole: Bytes, wanted: Option<&str>) -> Result<Bytes, Error> {
    let refuse = |message: String| Err(Error::new(ErrorKind::NoSuchArchitecture, message));
    if !magic::is_universal(whole.as_ref()) {
        return match wanted.zip(universal::architecture_of(whole.as_ref())) {
            Some((wanted, own)) if wanted != own => {
                refuse(format!("it is for {own}, not {wanted}"))
            }
            _ => Ok(whole),
        };
    }
    let slices = universal::slices(whole.as_ref())?;
    let names = Vec::from_iter(slices.iter().map(|slice| &*slice.architecture)).join(", ");
    let is_wanted = |slice: &&universal::Slice| {
        wanted.map_or(slices.len() == 1, |wanted| slice.architecture == wanted)
    };
    match (slices.iter().find(is_wanted), wanted) {
        (Some(slice), _) => Ok(whole.within(slice.range.clone())),
        (None, Some(wanted)) => refuse(format!("it has no slice for {wanted}, only for {names}")),
        (None, None) => refuse(format!(
            "it is a universal file for {names}; choose one with --arch, or as in `FILE({})`",
            slices[0].architecture
        )),
    }
}
