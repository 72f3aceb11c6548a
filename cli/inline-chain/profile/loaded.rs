//! Where the file lay in the sampled process, and so what a sampled number means.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use opdwarf_reader::internal::Image;

use super::perf::Mmap;

/// What perf calls the kernel. In an mmap event, the name of the symbol at its offset follows.
pub const KERNEL: &str = "[kernel.kallsyms]";

const NO_OFFSETS: &str = "perf gives offsets in the program's file, which a separate debug file \
                          does not keep; give the program itself, with --debug-dir if need be";

/// A sampled place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Spot {
    /// By a symbol or a section.
    Written(String),
    Address(u64),
    /// With the name of the file that it is in, if that is known.
    Outside(Option<Rc<str>>),
    /// perf puts it in the file, but the file has no code there.
    Misplaced,
    /// Some versions of perf print a call graph's frames as offsets in their files, and others as
    /// addresses. These are the file's addresses under each reading.
    Frame {
        as_address: Option<u64>,
        as_offset: Option<u64>,
        is_named: bool,
    },
}

#[derive(Clone)]
struct Mapping {
    end: u64,
    /// What to subtract from an address, to get an offset in the file or the kernel's own address.
    bias: u64,
    /// None for our file.
    other: Option<Rc<str>>,
}

pub struct Loaded<'i, 'a> {
    image: &'i Image<'a>,
    names: Vec<String>,
    is_kernel: bool,
    bias: Option<u64>,
    /// By start. They do not overlap.
    mappings: BTreeMap<u64, Mapping>,
    is_mapped: bool,
}

/// A path as perf prints it, without its directory.
fn base_name(path: &str) -> &str {
    let path = path.strip_suffix(" (deleted)").unwrap_or(path);
    path.rsplit('/').next().unwrap_or(path)
}

impl<'i, 'a> Loaded<'i, 'a> {
    pub fn new(image: &'i Image<'a>, path: &Path, dso: Option<&Path>, bias: Option<u64>) -> Self {
        // perf names the target of a link, such as a library's.
        let target = path.canonicalize().ok();
        let paths = dso.map_or([Some(path), target.as_deref()], |dso| [Some(dso), None]);
        let mut names = Vec::new();
        for path in paths.into_iter().flatten() {
            let name = base_name(&path.to_string_lossy()).to_owned();
            names.extend(name.strip_suffix(".debug").map(str::to_owned));
            names.push(name);
        }
        let is_kernel = image.symbol("linux_banner").is_some();
        names.extend(is_kernel.then(|| KERNEL.to_owned()));
        Self {
            image,
            names,
            is_kernel,
            bias,
            mappings: BTreeMap::new(),
            is_mapped: false,
        }
    }

    fn is_ours(&self, path: &str) -> bool {
        self.names.iter().any(|name| name == base_name(path))
    }

    /// A later mapping takes the place of those that it overlaps.
    pub fn map(&mut self, event: &Mmap<'_>) -> Result<(), String> {
        if !event.is_code || event.size == 0 {
            return Ok(());
        }
        let (path, offset) = match event.path.strip_prefix(KERNEL) {
            Some(symbol) => (KERNEL, self.image.symbol(symbol).unwrap_or(event.start)),
            None => (event.path, event.offset),
        };
        let is_ours = self.is_ours(path);
        if is_ours && self.bias.is_none() && !self.is_kernel && !self.image.has_file_offsets() {
            return Err(NO_OFFSETS.to_owned());
        }
        if let Some(sampled) = event.build_id.filter(|id| is_ours && !id.is_empty())
            && let own = self.image.build_id()
            && !own.is_empty()
            && !own.starts_with(sampled)
        {
            return Err(format!(
                "the sampled {path} has build id {sampled}, but this file has {own}"
            ));
        }
        let end = event.start.saturating_add(event.size);
        self.split_at(event.start);
        self.split_at(end);
        while let Some((&start, _)) = self.mappings.range(event.start..end).next() {
            self.mappings.remove(&start);
        }
        let mapping = Mapping {
            end,
            bias: event.start.wrapping_sub(offset),
            other: (!is_ours).then(|| base_name(path).into()),
        };
        self.mappings.insert(event.start, mapping);
        self.is_mapped |= is_ours;
        Ok(())
    }

    fn split_at(&mut self, address: u64) {
        let before = self.mappings.range_mut(..address).next_back();
        if let Some((_, mapping)) = before.filter(|(_, mapping)| mapping.end > address) {
            let rest = mapping.clone();
            mapping.end = address;
            self.mappings.insert(address, rest);
        }
    }

    fn mapping(&self, pc: u64) -> Option<&Mapping> {
        let (_, mapping) = self.mappings.range(..=pc).next_back()?;
        (pc < mapping.end).then_some(mapping)
    }

    /// An address in the running program.
    pub fn sample(&self, pc: u64, dso: Option<&str>) -> Spot {
        let mapping = self.mapping(pc);
        let other = match dso {
            Some("[unknown]") => return Spot::Outside(None),
            Some(dso) => (!self.is_ours(dso)).then(|| base_name(dso).into()),
            None => mapping.and_then(|mapping| mapping.other.clone()),
        };
        let address = match (self.bias, mapping.filter(|it| it.other.is_none())) {
            (Some(bias), _) => Some(pc.wrapping_sub(bias)),
            (None, Some(mapping)) if self.is_kernel => Some(pc.wrapping_sub(mapping.bias)),
            (None, Some(mapping)) => self.image.at_file_offset(pc.wrapping_sub(mapping.bias)),
            (None, None) => (!self.is_mapped).then_some(pc),
        };
        match address.filter(|&address| self.image.is_code(address)) {
            _ if other.is_some() => Spot::Outside(other),
            Some(address) => Spot::Address(address),
            None if dso.is_some() => Spot::Misplaced,
            None => Spot::Outside(None),
        }
    }

    /// A frame of a call graph.
    pub fn frame(&self, number: u64, dso: Option<&str>) -> Result<Spot, String> {
        let spot = self.sample(number, dso);
        let as_address = match spot {
            _ if self.is_kernel => return Ok(spot),
            Spot::Outside(_) if dso.is_some() => return Ok(spot),
            Spot::Address(address) => Some(address),
            _ => None,
        };
        let is_unplaced = self.image.is_movable && self.bias.is_none() && !self.is_mapped;
        if is_unplaced && !self.image.has_file_offsets() {
            return Err(NO_OFFSETS.to_owned());
        }
        let as_offset = self.image.at_file_offset(number);
        if as_address.is_none() && as_offset.is_none() {
            return Ok(spot);
        }
        Ok(Spot::Frame {
            as_address: as_address.filter(|_| !is_unplaced),
            as_offset,
            is_named: dso.is_some(),
        })
    }
}
