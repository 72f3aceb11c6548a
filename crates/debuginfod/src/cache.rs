//! The cache that elfutils' client keeps: `BUILD_ID/debuginfo`, which is empty after a miss.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

/// elfutils refuses a longer build id too.
const MAX_ID_SIZE: usize = 64;
const DEFAULT_MISS_SECONDS: u64 = 600;

/// A build id in lowercase hex digits, which is the only form in which it enters a path or a URL.
pub struct HexId(String);

impl HexId {
    pub fn new(id: &[u8]) -> Result<Self, String> {
        if !(1..=MAX_ID_SIZE).contains(&id.len()) {
            return Err(format!(
                "the build id has {} bytes, not 1 to {MAX_ID_SIZE}",
                id.len()
            ));
        }
        Ok(Self(id.iter().map(|byte| format!("{byte:02x}")).collect()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What the cache knows of one build id.
pub enum State {
    File,
    /// No server had the file a short while ago.
    RecentMiss,
    Unknown,
}

/// The place of one build id's file in the cache.
pub struct Entry<'c> {
    root: &'c Path,
    directory: PathBuf,
    pub path: PathBuf,
}

impl<'c> Entry<'c> {
    pub fn new(root: &'c Path, id: &HexId) -> Self {
        let directory = root.join(id.as_str());
        let path = directory.join("debuginfo");
        Self {
            root,
            directory,
            path,
        }
    }

    pub fn state(&self) -> State {
        let Ok(metadata) = self.path.metadata() else {
            return State::Unknown;
        };
        if metadata.len() > 0 {
            return State::File;
        }
        let age = metadata
            .modified()
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age < self.miss_lifetime()) {
            State::RecentMiss
        } else {
            State::Unknown
        }
    }

    fn miss_lifetime(&self) -> Duration {
        let text = fs::read_to_string(self.root.join("cache_miss_s")).unwrap_or_default();
        Duration::from_secs(text.trim().parse().unwrap_or(DEFAULT_MISS_SECONDS))
    }

    /// A file to download into, which is deleted unless it is given to [`keep`](Self::keep).
    pub fn draft(&self) -> io::Result<NamedTempFile> {
        self.make_directory()?;
        NamedTempFile::with_prefix_in("debuginfo.", &self.directory)
    }

    /// Renames a draft into place, so that no other client sees part of it.
    pub fn keep(&self, draft: NamedTempFile) -> io::Result<()> {
        // Other clients take any file that is not empty as whole, even after a crash.
        draft.as_file().sync_all()?;
        draft.persist(&self.path)?;
        Ok(())
    }

    /// Records that no server has the file, unless another client has fetched it meanwhile.
    pub fn record_miss(&self) -> io::Result<()> {
        self.make_directory()?;
        if self
            .path
            .metadata()
            .is_ok_and(|metadata| metadata.len() == 0)
        {
            fs::remove_file(&self.path)?;
        }
        File::create_new(&self.path).map(drop)
    }

    fn make_directory(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        // A server may need a password, so its files are for this user only.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.directory)
    }
}
