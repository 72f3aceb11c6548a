//! The names that identify a finding across rebuilds. Stored baselines and SARIF fingerprints
//! contain them, so the names that an earlier release stored must still match.

use opdwarf_linter::Finding;
use opdwarf_linter::statistics::{last_part, without_clones, without_positions};

use crate::former_names;

/// Identifies a finding without offsets or line numbers. Only the last component of each path is
/// kept, since the rest depends on where the build ran.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    pub file: String,
    pub rule: String,
    pub unit: Option<String>,
    pub source: Option<String>,
    pub function: Option<String>,
    pub subject: Option<String>,
}

impl FindingKey {
    /// `file` comes from `stable_name`.
    pub fn new(file: &str, finding: &Finding) -> Self {
        let unit = finding.unit.as_deref();
        let subject = finding
            .subject
            .as_deref()
            .filter(|&subject| Some(subject) != unit);
        let subject = subject.map(|name| {
            if name.starts_with(['/', '.']) {
                last_part(name)
            } else {
                name
            }
        });
        // rustc adds `/@/` and the name of a codegen unit, which has a hash in it.
        let unit = unit.map(|name| name.split_once("/@/").map_or(name, |(path, _)| path));
        Self {
            file: file.to_owned(),
            rule: finding.rule.name().to_owned(),
            unit: unit.map(|name| last_part(name).to_owned()),
            source: (finding.source.as_ref()).map(|source| last_part(&source.file).to_owned()),
            function: finding.function.as_deref().map(without_positions),
            subject: subject.map(without_positions),
        }
    }

    /// Whether the function or the subject has a demangled name.
    pub fn has_cpp_name(&self) -> bool {
        let mut names = self.function.iter().chain(&self.subject);
        names.any(|name| former_names::is_cpp(name))
    }

    /// The key with only those parts of its names that every demangler spells alike.
    pub fn unqualified(&self) -> Self {
        Self {
            function: self.function.as_deref().map(former_names::unqualified),
            subject: self.subject.as_deref().map(former_names::unqualified),
            ..self.clone()
        }
    }

    /// The key without clone suffixes such as `.isra.0`, for comparing two builds. Stored keys keep
    /// the suffixes.
    pub fn without_clones(self) -> Self {
        let plain = |name: Option<String>| Some(without_clones(&name?).to_owned());
        Self {
            function: plain(self.function),
            subject: plain(self.subject),
            ..self
        }
    }
}

/// A finding's section and offset, after its companion file if it has one: `.debug_info+0x2b`, or
/// `a.dwo, .debug_info.dwo+0x2b`.
pub fn binary_location(finding: &Finding) -> String {
    let place = format!("{}+{:#x}", finding.section, finding.offset);
    match &finding.companion {
        Some(companion) => format!("{}, {place}", companion.display()),
        None => place,
    }
}

/// A file's name without its directory and its compression suffix: `fs/nfs/nfs.ko.xz` is `nfs.ko`,
/// and `lib/libz.a(crc32.o)` is `libz.a(crc32.o)`.
pub fn file_name(path: &str) -> String {
    // A member of a thin archive has a path of its own.
    let member = path
        .strip_suffix(')')
        .and_then(|path| path.rsplit_once('('));
    if let Some((archive, member)) = member {
        return format!("{}({})", uncompressed(archive), uncompressed(member));
    }
    uncompressed(path).to_owned()
}

/// Whether the file is named as in `.build-id/ab/cdef0123….debug`, so that each build renames it.
pub fn is_named_by_build_id(path: &str) -> bool {
    /// The shortest id that a linker computes has 8 bytes, of which the first names the directory.
    const MIN_DIGITS: usize = 14;
    let stem = last_part(path).split('.').next().unwrap_or_default();
    let is_in_index = path.rsplit(['/', '\\']).nth(2) == Some(".build-id");
    stem.bytes().all(|byte| byte.is_ascii_hexdigit()) && (stem.len() >= MIN_DIGITS || is_in_index)
}

/// `ls-9.3-4.fc39.x86_64.debug` is `ls.debug`. RPM adds its package's version, release and machine.
fn without_rpm_version(name: &str) -> Option<String> {
    const MACHINES: [&str; 10] = [
        "aarch64",
        "arm",
        "armv7hl",
        "i386",
        "i686",
        "loongarch64",
        "ppc64le",
        "riscv64",
        "s390x",
        "x86_64",
    ];
    let (rest, machine) = name.strip_suffix(".debug")?.rsplit_once('.')?;
    let mut parts = rest.rsplitn(3, '-');
    let (release, version, file) = (parts.next()?, parts.next()?, parts.next()?);
    let starts_with_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    (MACHINES.contains(&machine) && starts_with_digit(release) && starts_with_digit(version))
        .then(|| format!("{file}.debug"))
}

/// The file's name without what a rebuild changes. `libz.so.1.3` and `libz-1.3.so` are `libz.so`.
/// All files that are named by build id have one name, and their findings differ by their units.
pub fn stable_name(path: &str) -> String {
    let name = file_name(path);
    if is_named_by_build_id(path) {
        return format!(
            "BUILD-ID{}",
            name.trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
        );
    }
    let name = without_rpm_version(&name).unwrap_or(name);
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<&str> = name.split('.').collect();
    let Some(at @ 1..) = parts.iter().rposition(|&part| part == "so") else {
        return name;
    };
    let stem = parts[..at].join(".");
    let stem = match stem.rsplit_once('-') {
        Some((library, version)) if version.split('.').all(is_number) => library,
        _ => &stem,
    };
    let rest = parts[at + 1..].iter().skip_while(|part| is_number(part));
    let kept: Vec<&str> = [stem, "so"].into_iter().chain(rest.copied()).collect();
    kept.join(".")
}

fn uncompressed(path: &str) -> &str {
    let name = last_part(path);
    let mut stems = [".xz", ".zst", ".gz"]
        .iter()
        .map(|suffix| name.strip_suffix(suffix));
    stems.find_map(|stem| stem).unwrap_or(name)
}
