//! The aspects of a file that a model can state a checksum of.

/// The part of a file that one checksum under an `assumes` key covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aspect {
    /// The offset and tag of each DIE, and the bounds of each unit.
    Dies,
    /// What decides whether and under which name an index lists each DIE.
    Names,
    /// The address ranges of the units.
    Addresses,
    /// The attributes and forms that go with each abbreviation code.
    Abbreviations,
    /// Where each stated string starts, and how many entries each table of string offsets states.
    Strings,
    /// The bounds of each line table.
    Lines,
    /// The size of each `.dwo` section.
    Package,
    /// Where the section's own `data` starts, after what is derived for the section.
    Start,
    /// What lies around each of the section's `relocations`.
    Relocations,
}

impl Aspect {
    pub(crate) const ALL: [Self; 9] = [
        Self::Dies,
        Self::Names,
        Self::Addresses,
        Self::Abbreviations,
        Self::Strings,
        Self::Lines,
        Self::Package,
        Self::Start,
        Self::Relocations,
    ];

    /// The aspect's key under `assumes`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Dies => "dies",
            Self::Names => "names",
            Self::Addresses => "addresses",
            Self::Abbreviations => "abbreviations",
            Self::Strings => "strings",
            Self::Lines => "lines",
            Self::Package => "package",
            Self::Start => "start",
            Self::Relocations => "relocations",
        }
    }

    /// Describes the change that makes this aspect's checksum differ, for an error message.
    pub(super) fn change(self) -> &'static str {
        match self {
            Self::Dies => "DIEs have moved or changed their tags",
            Self::Names => "DIEs have changed their names or attributes",
            Self::Addresses => "the units' address ranges have changed",
            Self::Abbreviations => "DIEs have changed their tags, attributes or forms",
            Self::Strings => "strings have moved",
            Self::Lines => "line tables have moved or changed their sizes",
            Self::Package => "the package's sections have changed their sizes",
            Self::Start => "what comes before them has changed its size",
            Self::Relocations => "the fields that they apply to may have moved",
        }
    }
}
