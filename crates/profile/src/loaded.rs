//! Tracks where the file was loaded in the sampled processes, and so which of its addresses a
//! sampled number may mean.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use opdwarf_oops::KernelIdentity;
use opdwarf_reader::{Image, Machine};

use crate::location::{PerfSample, SampleLocation};
use crate::mappings::{Mapping, Mappings};
use crate::perf::{Mmap, PerfAddress};

/// What perf calls the kernel. In an mmap event, the name of the symbol at its offset follows.
const KERNEL: &str = "[kernel.kallsyms]";

const NO_OFFSETS: &str = "perf gives offsets in the program's file, which a separate debug file \
                          does not keep; give the program itself, with --debug-dir if need be";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Program,
    Kernel,
    /// A kernel module, or another relocatable file.
    Module,
}

/// The profiled file, with what perf's header and mmap events have said about it.
pub struct LoadedFile {
    pub kind: FileKind,
    /// The names that perf may have for the file.
    names: Vec<String>,
    canonical_path: Option<PathBuf>,
    /// What `--dso` gave, if that is a whole path.
    only_path: Option<String>,
    release: Option<String>,
    bias: Option<u64>,
    by_process: HashMap<u32, Mappings>,
    /// The mappings of all processes, for samples that name no process.
    all: Mappings,
    /// The mappings that have the file's name, for samples that name the file.
    namesakes: Mappings,
    /// Some mmap event has mapped the file.
    is_mapped: bool,
    /// The file is a kernel whose addresses have the top bit set, which no program's have.
    is_in_upper_half: bool,
    /// Why a sampled file with the same name is another build.
    pub other_build: Option<String>,
    /// Why every sample in the file is uncertain.
    pub doubt: Option<String>,
    build_id: String,
}

/// A path as perf prints it, without its directory.
pub fn base_name(path: &str) -> &str {
    let path = path.strip_suffix(" (deleted)").unwrap_or(path);
    path.rsplit('/').next().unwrap_or(path)
}

/// `nfs_acl` for `nfs-acl.ko.xz`, `nfs_acl.ko.debug` or `[nfs_acl]`.
fn module_name(name: &str) -> String {
    let name = name.split_once(".ko").map_or(name, |(name, _)| name);
    name.trim_matches(['[', ']']).replace('-', "_")
}

/// The machines whose programs run where `uname -m` prints this.
fn machines_of(name: &str) -> &'static [Machine] {
    const PREFIXES: [(&str, &[Machine]); 12] = [
        ("x86", &[Machine::X86]),
        ("i686", &[Machine::X86]),
        ("i386", &[Machine::X86]),
        ("aarch64", &[Machine::Arm64, Machine::Arm]),
        ("arm64", &[Machine::Arm64, Machine::Arm]),
        ("armv", &[Machine::Arm, Machine::Arm64]),
        ("ppc", &[Machine::PowerPc]),
        ("s390", &[Machine::S390]),
        ("riscv", &[Machine::RiscV]),
        ("loongarch", &[Machine::LoongArch]),
        ("mips", &[Machine::Mips]),
        ("sparc", &[Machine::Sparc]),
    ];
    let known = PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix));
    known.map_or(&[], |(_, machines)| machines)
}

impl LoadedFile {
    pub fn new(image: &Image<'_>, path: &Path, dso: Option<&Path>, bias: Option<u64>) -> Self {
        // perf names the target of a link, such as a library's.
        let target = path.canonicalize().ok();
        let paths = dso.map_or([Some(path), target.as_deref()], |dso| [Some(dso), None]);
        let mut names = Vec::new();
        for path in paths.into_iter().flatten() {
            let name = base_name(&path.to_string_lossy()).to_owned();
            names.extend(name.strip_suffix(".debug").map(str::to_owned));
            names.push(name);
        }
        names.extend(image.module_name().map(str::to_owned));
        let (kind, identity) = if image.symbol("linux_banner").is_some() {
            (
                FileKind::Kernel,
                image.kernel_banner().and_then(KernelIdentity::from_banner),
            )
        } else if image.symbolizer.units().layout().is_relocatable {
            (
                FileKind::Module,
                image.module_release().map(KernelIdentity::of_release),
            )
        } else {
            (FileKind::Program, None)
        };
        let only_path = dso.filter(|dso| dso.is_absolute());
        Self {
            kind,
            names,
            canonical_path: target,
            only_path: only_path.map(|dso| dso.to_string_lossy().into_owned()),
            release: identity.and_then(|identity| identity.release),
            bias,
            by_process: HashMap::new(),
            all: Mappings::default(),
            namesakes: Mappings::default(),
            is_mapped: false,
            is_in_upper_half: image.symbol("linux_banner") >= Some(1 << 63),
            other_build: None,
            doubt: None,
            build_id: image.build_id(),
        }
    }

    /// Whether perf's path is that of the file itself, or the one that `--dso` gave.
    pub fn is_own_path(&self, path: &str) -> bool {
        self.only_path.as_deref() == Some(path)
            || self.canonical_path.as_deref() == Some(Path::new(path))
    }

    fn has_profiled_name(&self, path: &str) -> bool {
        let name = base_name(path);
        match self.kind {
            FileKind::Kernel
                if name == KERNEL || name.starts_with("vmlinux") || path == "/proc/kcore" =>
            {
                true
            }
            FileKind::Module => self
                .names
                .iter()
                .any(|own| module_name(own) == module_name(name)),
            _ => self.names.iter().any(|own| own == name),
        }
    }

    /// Compares a line of `perf script --header`, after its `#`, with the file.
    pub fn comment(&mut self, image: &Image<'_>, comment: &str) -> Result<(), String> {
        let Some((field, value)) = comment.split_once(" : ") else {
            return Ok(());
        };
        let (value, machine) = (value.trim(), image.machine);
        match field.trim() {
            "arch" if !machines_of(value).is_empty() && !machines_of(value).contains(&machine) => {
                Err(format!(
                    "the samples are from {value:.40}, but this file is for {machine}"
                ))
            }
            "os release" => {
                let sampled = KernelIdentity::of_release(value).release;
                let Some((own, sampled)) = self.release.as_ref().zip(sampled) else {
                    return Ok(());
                };
                if *own != sampled {
                    let message = format!(
                        "the sampled kernel has release {sampled:.80}, but this file has {own:.80}"
                    );
                    // A kernel may load a module of another release.
                    if self.kind == FileKind::Kernel {
                        return Err(message);
                    }
                    self.doubt = Some(message);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Records an mmap event.
    pub fn map(&mut self, image: &Image<'_>, event: &Mmap<'_>) -> Result<(), String> {
        if !event.is_code || event.size == 0 {
            return Ok(());
        }
        let (path, offset) = match event.path.strip_prefix(KERNEL) {
            Some(symbol) => {
                // The event's offset is that symbol's address in the running kernel.
                let running = if event.offset == 0 {
                    event.start
                } else {
                    event.offset
                };
                let own = image.symbol(symbol);
                (
                    KERNEL,
                    own.map(|own| event.start.wrapping_sub(running).wrapping_add(own)),
                )
            }
            None => (event.path, Some(event.offset)),
        };
        let sampled_id = event
            .build_id
            .filter(|id| id.contains(|digit| digit != '0'));
        // Older versions of perf pad a build id with zeros, and none has room for more than 20 bytes.
        let is_same_build = match sampled_id {
            Some(id) if !self.build_id.is_empty() => {
                Some(id.starts_with(&self.build_id) || self.build_id.starts_with(id))
            }
            _ => None,
        };
        let has_profiled_name = self.has_profiled_name(path) || is_same_build == Some(true);
        let is_profiled_file = has_profiled_name && is_same_build != Some(false);
        if has_profiled_name
            && !is_profiled_file
            && let Some(id) = sampled_id
        {
            let own = &self.build_id;
            self.other_build = Some(format!(
                "the sampled {path:.300} has build id {id:.80}, but this file has {own:.80}"
            ));
        }
        if is_profiled_file && !self.has_profiled_name(path) {
            self.names.push(base_name(path).to_owned());
        }
        if is_profiled_file
            && self.bias.is_none()
            && self.kind == FileKind::Program
            && !image.has_file_offsets()
        {
            return Err(NO_OFFSETS.to_owned());
        }
        // Where the kernel hides its addresses, perf maps it from 0.
        if path == KERNEL && is_profiled_file && (offset.is_none() || event.start == 0) {
            return Ok(());
        }
        let mapping = Mapping {
            end: event.start.saturating_add(event.size),
            bias: event.start.wrapping_sub(offset.unwrap_or(0)),
            path: path.into(),
            process: event.process,
            is_profiled_file,
            is_same_build: is_same_build == Some(true),
            is_contested: false,
        };
        if let Some(process) = event.process {
            self.by_process
                .entry(process)
                .or_default()
                .insert(event.start, mapping.clone());
        }
        if has_profiled_name {
            self.namesakes.insert(event.start, mapping.clone());
        }
        self.all.insert(event.start, mapping);
        self.is_mapped |= is_profiled_file;
        Ok(())
    }

    /// Interprets a number on a line that is not in perf's format.
    pub fn number(&self, image: &Image<'_>, number: u64) -> SampleLocation {
        let ip = PerfAddress {
            header: "",
            value: number,
            symbol: None,
            offset: None,
            dso: None,
            is_inlined: false,
        };
        if self.is_mapped {
            return self.sample(image, &ip, None);
        }
        let address = number.wrapping_sub(self.bias.unwrap_or(0));
        if image.is_code(address) && self.all.at(number).is_none() {
            return SampleLocation::Address(address);
        }
        self.sample(image, &ip, None)
    }

    /// Interprets the address of a sample without a call graph.
    pub fn sample(
        &self,
        image: &Image<'_>,
        ip: &PerfAddress<'_>,
        task: Option<u32>,
    ) -> SampleLocation {
        self.location(image, ip, task, false)
    }

    /// Interprets the address of a frame in a call graph.
    pub fn frame(
        &self,
        image: &Image<'_>,
        ip: &PerfAddress<'_>,
        task: Option<u32>,
    ) -> Result<SampleLocation, String> {
        let location = self.location(image, ip, task, true);
        let needs_offsets =
            image.is_movable && self.kind == FileKind::Program && self.bias.is_none();
        if needs_offsets
            && matches!(location, SampleLocation::Sampled(_))
            && !image.has_file_offsets()
        {
            return Err(NO_OFFSETS.to_owned());
        }
        Ok(location)
    }

    /// The mapping that holds an address: the task's own, or else the latest of any process.
    fn mapping(&self, ip: &PerfAddress<'_>, task: Option<u32>) -> Option<&Mapping> {
        let own = task.and_then(|task| self.by_process.get(&task)?.at(ip.value));
        let own = own.filter(|own| {
            ip.dso
                .is_none_or(|dso| base_name(dso) == base_name(&own.path))
        });
        let shared = if ip.dso.is_some() {
            &self.namesakes
        } else {
            &self.all
        };
        own.or_else(|| shared.at(ip.value))
    }

    fn location(
        &self,
        image: &Image<'_>,
        ip: &PerfAddress<'_>,
        task: Option<u32>,
        is_frame: bool,
    ) -> SampleLocation {
        let is_in_kernel = ip.dso == Some(KERNEL) || ip.value >> 63 == 1;
        let elsewhere = |path: Option<&str>| SampleLocation::Elsewhere {
            file: path.map(|path| base_name(path).into()),
            is_in_kernel,
            symbol: if is_frame {
                ip.symbol.map(str::to_owned)
            } else {
                None
            },
        };
        match ip.dso {
            Some("[unknown]") if !is_in_kernel => return SampleLocation::Nowhere,
            Some("[unknown]") => return elsewhere(None),
            Some(dso) if !self.has_profiled_name(dso) => return elsewhere(Some(dso)),
            _ => {}
        }
        let mapping = self.mapping(ip, task);
        if let Some(other) =
            mapping.filter(|mapping| !mapping.is_profiled_file && !mapping.is_contested)
        {
            return elsewhere(Some(&other.path));
        }
        let own = mapping.filter(|mapping| mapping.is_profiled_file);
        let as_address = match (self.bias, own, self.kind) {
            (Some(bias), ..) => Some(ip.value.wrapping_sub(bias)),
            (None, Some(own), FileKind::Kernel) => Some(ip.value.wrapping_sub(own.bias)),
            (None, Some(own), FileKind::Program) => {
                image.at_file_offset(ip.value.wrapping_sub(own.bias))
            }
            (None, None, FileKind::Program) if image.is_movable => {
                (!is_frame && !self.is_mapped && image.is_code(ip.value)).then_some(ip.value)
            }
            // A process's address is in no mapping only if it is not in the profiled file.
            (None, None, _) if self.is_mapped && ip.dso.is_none() => None,
            (None, None, _) => Some(ip.value),
            (None, Some(_), FileKind::Module) => None,
        };
        let is_in_code = as_address.is_some_and(|address| image.is_code(address));
        if ip.dso.is_none() && !is_in_code && is_in_kernel && self.kind == FileKind::Program {
            return elsewhere(None);
        }
        // A kernel's profile has the addresses of programs too.
        if ip.dso.is_none() && !is_in_kernel && !is_in_code && self.is_in_upper_half {
            return elsewhere(None);
        }
        let may_be_offset = is_frame && self.kind == FileKind::Program;
        SampleLocation::Sampled(Box::new(PerfSample {
            number: ip.value,
            as_address,
            as_offset: may_be_offset
                .then(|| image.at_file_offset(ip.value))
                .flatten(),
            is_unplaced: self.bias.is_none() && (own.is_none() || self.kind == FileKind::Module),
            path: ip.dso.map(Rc::from).or_else(|| Some(own?.path.clone())),
            symbol: ip.symbol.map(str::to_owned),
            offset: ip.offset,
            is_frame,
            is_in_kernel: is_in_kernel || self.kind != FileKind::Program,
            is_inlined: ip.is_inlined,
            is_same_build: own.is_some_and(|own| own.is_same_build),
            is_contested: mapping.is_some_and(|mapping| mapping.is_contested),
        }))
    }
}
