//! The kernel and its modules. A module is opened only when the log names it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use opdwarf_reader::{DebugFile, Error, Image, OpenOptions};
use walkdir::WalkDir;

use crate::identity::KernelIdentity;

/// The files that may hold a log's code: a kernel, and its modules.
#[derive(Default)]
pub struct KernelFiles {
    kernel: Option<(PathBuf, DebugFile)>,
    /// The files that may hold each module, by the module's name. A cell is filled when its file is opened.
    modules: HashMap<String, Vec<(PathBuf, OnceCell<DebugFile>)>>,
    options: OpenOptions,
}

/// A module's name as the kernel prints it, with `_` wherever its file's name has `-`.
pub fn kernel_spelling(name: &str) -> String {
    name.replace('-', "_")
}

/// The name of the module in `NAME.ko`, which may be a `.debug` file, and may be compressed.
fn module_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let compressed = [".gz", ".xz", ".zst"].map(|end| name.strip_suffix(end));
    let name = compressed.into_iter().flatten().next().unwrap_or(name);
    let name = name.strip_suffix(".debug").unwrap_or(name);
    name.strip_suffix(".ko").map(kernel_spelling)
}

impl KernelFiles {
    /// Starts with no files. Modules will be opened with these options.
    pub fn new(options: OpenOptions) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Adds a file that was opened from `path`. It is a module if its name or its contents say so, and
    /// otherwise the kernel.
    pub fn add_file(&mut self, path: &Path, file: DebugFile) {
        let stated = file.module_name().map(str::to_owned);
        let names = BTreeSet::from_iter(stated.into_iter().chain(module_name(path)));
        if names.is_empty() {
            self.kernel = Some((path.to_owned(), file));
        }
        for name in names {
            self.add_module(&name, path.to_owned());
        }
    }

    /// Adds a file under the name of the module that it holds.
    fn add_module(&mut self, name: &str, path: PathBuf) {
        let files = self.modules.entry(kernel_spelling(name)).or_default();
        files.push((path, OnceCell::new()));
    }

    /// Adds the modules under a directory, or one module. Only directories are read now, and `warn`
    /// is called for each one that cannot be read.
    pub fn add_module_tree(&mut self, root: &Path, mut warn: impl FnMut(String)) -> io::Result<()> {
        if !root.metadata()?.is_dir() && module_name(root).is_none() {
            return Err(io::Error::other(
                "it is neither a directory nor named as a module is, NAME.ko",
            ));
        }
        let mut followed = HashSet::new();
        let is_wanted = |entry: &walkdir::DirEntry| {
            if entry.depth() == 0 || !(entry.path_is_symlink() && entry.file_type().is_dir()) {
                return true;
            }
            // Each release has these two links to the kernel's source, which holds no installed module.
            let is_source = entry.file_name() == "build" || entry.file_name() == "source";
            !is_source && (entry.path().canonicalize()).is_ok_and(|target| followed.insert(target))
        };
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) => {
                    if let Some(name) = module_name(entry.path())
                        && entry.file_type().is_file()
                    {
                        self.add_module(&name, entry.into_path());
                    }
                }
                // A link that leads nowhere, or back up the tree, hides no module.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if error.path().is_some_and(|path| !path.exists()) => {}
                Err(error) => warn(error.to_string()),
            }
        }
        Ok(())
    }
}

pub struct OpenFile<'a> {
    pub path: &'a Path,
    pub file: &'a DebugFile,
    pub image: Image<'a>,
    pub build_id: String,
    /// From a kernel's banner or a module's `vermagic`. It has no release if the file has neither.
    pub identity: KernelIdentity,
    /// The paths of this build's other copies.
    pub copies: Vec<&'a Path>,
}

impl<'a> OpenFile<'a> {
    pub fn new(path: &'a Path, file: &'a DebugFile) -> Self {
        let image = Image::new(file);
        let kernel = image.kernel_banner().and_then(KernelIdentity::from_banner);
        let identity = kernel.or_else(|| image.module_release().map(KernelIdentity::of_release));
        Self {
            path,
            file,
            build_id: image.build_id(),
            identity: identity.unwrap_or_default(),
            copies: Vec::new(),
            image,
        }
    }

    /// Whether this module is installed for a release that it was not built for, as Red Hat and SUSE
    /// do where the kernel's interface has not changed.
    pub fn is_weak_update_of(&self, release: &str) -> bool {
        let directory = Path::new(release).join("weak-updates");
        let paths = self.copies.iter().chain([&self.path]);
        let mut ancestors = paths.flat_map(|path| path.ancestors());
        ancestors.any(|ancestor| ancestor.ends_with(&directory))
    }
}

/// The files that could be the kernel, or one module.
#[derive(Default)]
pub struct Builds<'a> {
    pub opened: Vec<OpenFile<'a>>,
    pub failed: Vec<(&'a Path, Error)>,
}

/// The kernel, and the modules that the log has named so far.
pub struct OpenFiles<'a> {
    kernel: Builds<'a>,
    files: &'a KernelFiles,
    named: HashMap<String, Builds<'a>>,
}

impl<'a> OpenFiles<'a> {
    pub fn new(files: &'a KernelFiles) -> Self {
        let kernel = files
            .kernel
            .iter()
            .map(|(path, file)| OpenFile::new(path, file));
        Self {
            kernel: Builds {
                opened: Vec::from_iter(kernel),
                failed: Vec::new(),
            },
            files,
            named: HashMap::new(),
        }
    }

    pub fn kernel(&self) -> Option<&OpenFile<'a>> {
        self.kernel.opened.first()
    }

    /// Opens the files of a module, if they are not open yet.
    pub fn open(&mut self, module: &str) {
        let (modules, options) = (&self.files.modules, &self.files.options);
        self.named
            .entry(kernel_spelling(module))
            .or_insert_with_key(|name| {
                let mut builds = Builds::default();
                for (path, cell) in modules.get(name).into_iter().flatten() {
                    match DebugFile::open_with(path, options) {
                        Ok(file) => builds.add(OpenFile::new(path, cell.get_or_init(|| file))),
                        Err(error) => builds.failed.push((path, error)),
                    }
                }
                builds
            });
    }

    /// The files of a module that has been opened, or the kernel's.
    pub fn of(&self, module: Option<&str>) -> &Builds<'a> {
        module.map_or(&self.kernel, |module| &self.named[&kernel_spelling(module)])
    }
}

impl<'a> Builds<'a> {
    /// Adds a file. A module, its debug file and a link to either count as one build.
    fn add(&mut self, new: OpenFile<'a>) {
        let is_same = |old: &&mut OpenFile<'_>| {
            if new.build_id.is_empty() {
                return old.image.bytes() == new.image.bytes();
            }
            old.build_id == new.build_id
        };
        match self.opened.iter_mut().find(is_same) {
            Some(old) => {
                old.copies.push(new.path);
                // A debug file may lack the `vermagic` that its module has.
                old.identity.add(new.identity);
            }
            None => self.opened.push(new),
        }
    }
}
