//! Identifies a kernel's build from a log's lines or from a file's banner.

use crate::patterns::patterns;

patterns! {
    /// `linux_banner`: the release, and then `(BUILDER) (COMPILER) VERSION`.
    BANNER = r"^Linux version (\d[\w.+~-]*)( [(#].*|$)";
    /// `dump_stack_print_info`, hung tasks, and each machine's own line before Linux 3.10. Red Hat
    /// adds dashes to the letters of the taint.
    AFTER_TAINT = r"(?:Not tainted|Tainted:[A-Za-z -]*) +\(?(\d+\.\d[\w.+~-]*)(.*)";
    /// lockdep's `print_kernel_ident`.
    BEFORE_TAINT = r"^(\d+\.\d[\w.+~-]*)( #.*) (?:Not tainted|Tainted:)";
    /// 32-bit x86 in early 2.6.
    AFTER_FLAGS = r"^EFLAGS: \w+ +\((\d+\.\d[\w.+~-]*)(.*)";
    /// The header of ftrace's latency tracers, from `print_trace_header`.
    LATENCY_TRACE = r"^# \S+ latency trace v[\d.]+ on (\d+\.\d[\w.+~-]*)(.*)";
    NUMBER = r"^ *(#\d[\w.+~-]*)(.?)";
    /// Debian gives every build the number 1, and adds its package's version.
    PACKAGE = r" Debian (\d[\w.+~:-]*)(.?)";
    /// With `CONFIG_STACKTRACE_BUILD_ID`.
    BUILD_ID = r" ([0-9a-f]{40})\b";
}

/// What is known of a kernel's build. A field is None if nothing states it.
#[derive(Clone, Default)]
pub struct KernelIdentity {
    /// The release, as `uname -r` prints it.
    pub release: Option<String>,
    /// The first word of `uname -v`, such as `#1`.
    number: Option<String>,
    package: Option<String>,
    compiler: Option<String>,
    /// All of `uname -v`, which has the time of the build. A long line may have lost its end.
    version: Option<String>,
    /// The build id, in hexadecimal.
    pub(crate) id: Option<String>,
}

/// The word, unless a pager, a mail program or another message's time stamp cut it short. `after` is the
/// text that follows it.
fn uncut(word: &str, after: &str) -> Option<String> {
    let is_cut = word.ends_with('-') || after.starts_with(['>', '$', '[']);
    // A mail's sentence may end in the word.
    (!is_cut).then(|| word.trim_end_matches('.').to_owned())
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The build id, unless it is all zeros, as a kernel without one prints it.
pub fn known_id(id: &str) -> Option<String> {
    id.contains(|digit| digit != '0').then(|| id.to_owned())
}

impl KernelIdentity {
    /// Parses a `Linux version` line.
    pub fn from_banner(line: &str) -> Option<Self> {
        let found = BANNER.captures(line[line.find("Linux version ")?..].trim_end())?;
        let rest = found.get(2)?.as_str();
        let (tools, version) = rest.split_at(rest.rfind(" #").unwrap_or(rest.len()));
        let compiler = tools
            .split_once(") (")
            .map(|(_, compiler)| compiler.trim_end());
        let mut identity = Self::new(&found[1], version);
        if !version.is_empty() {
            identity.compiler =
                compiler.map(|text| single_spaced(text.strip_suffix(')').unwrap_or(text)));
            identity.version = Some(single_spaced(version.trim_end_matches(['>', '$'])));
        }
        Some(identity)
    }

    /// Parses the line of an oops or a warning that names the kernel's release.
    pub(crate) fn from_report(message: &str) -> Option<Self> {
        let marks = ["ainted", "EFLAGS: ", " latency trace "];
        if !marks.iter().any(|mark| message.contains(mark)) {
            return None;
        }
        let patterns = [&AFTER_TAINT, &BEFORE_TAINT, &AFTER_FLAGS, &LATENCY_TRACE];
        let found = patterns
            .iter()
            .find_map(|pattern| pattern.captures(message))?;
        Some(Self {
            id: BUILD_ID.captures(&found[2]).and_then(|id| known_id(&id[1])),
            ..Self::new(&found[1], &found[2])
        })
    }

    fn new(release: &str, rest: &str) -> Self {
        let word = |found: regex_lite::Captures<'_>| uncut(&found[1], &found[2]);
        Self {
            release: uncut(release, rest),
            number: NUMBER.captures(rest).and_then(word),
            package: PACKAGE.captures(rest).and_then(word),
            ..Self::default()
        }
    }

    /// The identity of which only the release is known, as from a module's `vermagic`.
    pub fn of_release(release: &str) -> Self {
        let is_compared =
            |character: char| character.is_ascii_alphanumeric() || "_.+~-".contains(character);
        let release = release.split(|character| !is_compared(character)).next();
        Self::new(release.unwrap_or_default(), "")
    }

    /// The first field in which two builds differ: its name, its value here, and its value in
    /// `other`.
    pub(crate) fn difference<'b>(
        &'b self,
        other: &'b Self,
    ) -> Option<(&'static str, &'b str, &'b str)> {
        let parts = [
            ("release", &self.release, &other.release),
            ("build number", &self.number, &other.number),
            ("package version", &self.package, &other.package),
            ("compiler", &self.compiler, &other.compiler),
            ("version", &self.version, &other.version),
            ("build id", &self.id, &other.id),
        ];
        parts.into_iter().find_map(|(name, ours, theirs)| {
            let (ours, theirs) = (ours.as_deref()?, theirs.as_deref()?);
            let is_same = ours == theirs
                || (name == "version" && (ours.starts_with(theirs) || theirs.starts_with(ours)));
            (!is_same).then_some((name, ours, theirs))
        })
    }

    /// Fills in the unknown fields from another description of the same build.
    pub(crate) fn add(&mut self, other: Self) {
        let old = std::mem::take(self);
        *self = Self {
            release: old.release.or(other.release),
            number: old.number.or(other.number),
            package: old.package.or(other.package),
            compiler: old.compiler.or(other.compiler),
            version: old.version.or(other.version),
            id: old.id.or(other.id),
        };
    }

    /// Whether the release is known to be older than this major and minor number.
    pub(crate) fn is_before(&self, limit: (u32, u32)) -> bool {
        let release = self.release.as_deref().unwrap_or("");
        let mut numbers = release.split(['.', '-']).map(|number| number.parse().ok());
        let numbers = numbers.next().flatten().zip(numbers.next().flatten());
        numbers.is_some_and(|numbers| numbers < limit)
    }
}
