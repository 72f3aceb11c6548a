//! The kernel and its modules. A module is opened only when the log names it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use opdwarf_reader::internal::Image;
use opdwarf_reader::{DebugFile, Error, OpenOptions};
use walkdir::WalkDir;

/// The files under the directories, by the names of their modules.
pub struct Modules(HashMap<String, Vec<(PathBuf, OnceCell<DebugFile>)>>);

/// A kernel has `_` wherever a file's name has `-`.
fn spelling(name: &str) -> String {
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
    /// Reads only the directories. `unread` gets each one that cannot be read.
    pub fn find<'p>(
        roots: impl Iterator<Item = &'p Path>,
        mut unread: impl FnMut(walkdir::Error),
    ) -> Self {
        let mut modules: HashMap<_, Vec<_>> = HashMap::new();
        for entry in roots.flat_map(|root| WalkDir::new(root).sort_by_file_name()) {
            match entry {
                Ok(entry) => {
                    if let Some(name) = module_name(entry.path()).filter(|_| entry.path().is_file())
                    {
                        let file = (entry.into_path(), OnceCell::new());
                        modules.entry(name).or_default().push(file);
                    }
                }
                Err(error) => unread(error),
            }
        }
        Self(modules)
    }
}

pub struct Opened<'a> {
    pub path: &'a Path,
    pub image: Image<'a>,
    pub build_id: String,
}

impl<'a> Opened<'a> {
    pub fn new(path: &'a Path, file: &'a DebugFile) -> Self {
        let image = Image::new(file);
        Self {
            path,
            build_id: image.build_id(),
            image,
        }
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

    pub fn of(&mut self, module: Option<&str>) -> &Builds<'a> {
        let Some(module) = module else {
            return &self.kernel;
        };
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
            })
    }
}

impl<'a> Builds<'a> {
    /// A module, its debug file and a link to either are one build.
    fn add(&mut self, new: Opened<'a>) {
        let is_same = |old: &Opened<'_>| match new.build_id.is_empty() {
            true => old.image.bytes() == new.image.bytes(),
            false => old.build_id == new.build_id,
        };
        if !self.opened.iter().any(is_same) {
            self.opened.push(new);
        }
    }
}
