//! The kernel and its modules. A module is opened only when the log names it.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use opdwarf_reader::{DebugFile, Error, Image, OpenOptions};
use walkdir::WalkDir;

use super::identity::Identity;

/// The files under the directories, by the names of their modules.
#[derive(Default)]
pub struct Modules(HashMap<String, Vec<(PathBuf, OnceCell<DebugFile>)>>);

/// A kernel has `_` wherever a file's name has `-`.
pub fn spelling(name: &str) -> String {
    name.replace('-', "_")
}

/// The name of the module in `NAME.ko`, which may be a `.debug` file, and may be compressed.
pub fn module_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let compressed = [".gz", ".xz", ".zst"].map(|end| name.strip_suffix(end));
    let name = compressed.into_iter().flatten().next().unwrap_or(name);
    let name = name.strip_suffix(".debug").unwrap_or(name);
    name.strip_suffix(".ko").map(spelling)
}

impl Modules {
    /// Adds a file under the name of the module that it holds.
    pub fn add(&mut self, name: &str, path: PathBuf) {
        let files = self.0.entry(spelling(name)).or_default();
        files.push((path, OnceCell::new()));
    }

    /// Adds the modules of a tree, and reads only its directories. `unread` gets each one that
    /// cannot be read.
    pub fn add_tree(&mut self, root: &Path, mut unread: impl FnMut(walkdir::Error)) {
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
                        self.add(&name, entry.into_path());
                    }
                }
                // A link that leads nowhere, or back up the tree, hides no module.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if error.path().is_some_and(|path| !path.exists()) => {}
                Err(error) => unread(error),
            }
        }
    }
}

pub struct Opened<'a> {
    pub path: &'a Path,
    pub image: Image<'a>,
    pub build_id: String,

    /// From a kernel's banner or a module's `vermagic`. It has no release if the file has neither.
    pub identity: Identity,
    /// The paths of this build's other copies.
    pub copies: Vec<&'a Path>,
}

impl<'a> Opened<'a> {
    pub fn new(path: &'a Path, file: &'a DebugFile) -> Self {
        let image = Image::new(file);
        let kernel = image.kernel_banner().and_then(Identity::from_banner);
        let identity = kernel.or_else(|| image.module_release().map(Identity::of_release));
        Self {
            path,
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
    pub opened: Vec<Opened<'a>>,
    pub failed: Vec<(&'a Path, Error)>,
}

pub struct Files<'a> {
    kernel: Builds<'a>,
    modules: &'a Modules,
    options: &'a OpenOptions,
    named: HashMap<String, Builds<'a>>,
}

impl<'a> Files<'a> {
    pub fn new(kernel: Option<Opened<'a>>, modules: &'a Modules, options: &'a OpenOptions) -> Self {
        Self {
            kernel: Builds {
                opened: Vec::from_iter(kernel),
                failed: Vec::new(),
            },
            modules,
            options,
            named: HashMap::new(),
        }
    }

    pub fn kernel(&self) -> Option<&Opened<'a>> {
        self.kernel.opened.first()
    }

    /// Opens the files of a module, if they are not open yet.
    pub fn open(&mut self, module: &str) {
        let (modules, options) = (self.modules, self.options);
        self.named
            .entry(spelling(module))
            .or_insert_with_key(|name| {
                let mut builds = Builds::default();
                for (path, cell) in modules.0.get(name).into_iter().flatten() {
                    match DebugFile::open_with(path, options) {
                        Ok(file) => builds.add(Opened::new(path, cell.get_or_init(|| file))),
                        Err(error) => builds.failed.push((path, error)),
                    }
                }
                builds
            });
    }

    /// The files of a module that has been opened, or the kernel's.
    pub fn of(&self, module: Option<&str>) -> &Builds<'a> {
        module.map_or(&self.kernel, |module| &self.named[&spelling(module)])
    }
}

impl<'a> Builds<'a> {
    /// A module, its debug file and a link to either are one build.
    fn add(&mut self, new: Opened<'a>) {
        let is_same = |old: &&mut Opened<'_>| {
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
