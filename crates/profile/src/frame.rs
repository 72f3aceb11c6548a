//! A frame as a profile counts it, and its labels in tables and stacks.

use std::fmt;

use opdwarf_reader::Frame;
use serde::{Serialize, Serializer};

/// The part of a frame that is uncertain.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Uncertainty {
    /// The frame is certain.
    #[default]
    Nothing,
    /// The function is certain, but its line is not.
    Line,
    /// Even the function is uncertain.
    Function,
}

impl Uncertainty {
    fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }
}

impl Serialize for Uncertainty {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(!self.is_nothing())
    }
}

/// A function and a source line in a sampled chain, or a stand-in for the code of another file.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ProfileFrame {
    /// The function's name. For another file, its name in square brackets.
    pub function: Option<String>,
    /// The source file.
    pub file: Option<String>,
    /// The source line, or 0 if it is unknown.
    pub line: u64,
    /// The function is inlined into the next frame outwards, and not called from it.
    #[serde(rename = "inlined", skip_serializing_if = "std::ops::Not::not")]
    pub is_inlined: bool,
    /// The frame stands for code that is not in the profiled file.
    #[serde(rename = "outside", skip_serializing_if = "std::ops::Not::not")]
    pub is_outside: bool,
    /// The part of the frame that may be wrong.
    #[serde(rename = "inexact", skip_serializing_if = "Uncertainty::is_nothing")]
    pub uncertainty: Uncertainty,
    /// The other functions that it may be, as where the linker folded several into one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    /// The file and line that declare the function. A finished profile has this only where it
    /// distinguishes functions of the same name.
    #[serde(skip)]
    pub declared: Option<String>,
    /// The column of the declaration. A finished profile has it in `declared`, if it is needed
    /// there.
    #[serde(skip)]
    pub(crate) declared_column: u64,
}

impl ProfileFrame {
    pub(crate) fn new(frame: &Frame, is_inlined: bool) -> Self {
        Self {
            function: frame.function().map(str::to_owned),
            file: frame.file().map(str::to_owned),
            line: frame.line(),
            is_inlined,
            ..Self::default()
        }
    }

    /// A frame for code in the file that the DWARF does not cover.
    pub(crate) fn symbol(function: Option<String>) -> Self {
        Self {
            function,
            ..Self::default()
        }
    }

    pub(crate) fn outside(file: Option<&str>) -> Self {
        let name = file.unwrap_or("outside").trim_matches(['[', ']']);
        Self {
            function: Some(format!("[{name}]")),
            is_outside: true,
            ..Self::default()
        }
    }

    /// The frame without its line: what all frames in one function have in common.
    pub(crate) fn whole_function(&self) -> Self {
        let is_uncertain = self.uncertainty == Uncertainty::Function;
        Self {
            file: None,
            line: 0,
            is_inlined: false,
            uncertainty: if is_uncertain {
                Uncertainty::Function
            } else {
                Uncertainty::Nothing
            },
            ..self.clone()
        }
    }

    /// The function's name, or `??` if it is unknown.
    pub fn name(&self) -> &str {
        self.function.as_deref().unwrap_or("??")
    }

    /// The function as a table or a stack without lines names it.
    pub fn function_label(&self) -> String {
        let declared = self
            .declared
            .as_ref()
            .map(|source| format!(" (at {source})"));
        let mark = self.mark(Uncertainty::Function);
        format!("{}{}{mark}", self.name(), declared.unwrap_or_default())
    }

    /// What follows the name of a frame that is at least this unsure.
    fn mark(&self, least: Uncertainty) -> String {
        const SHOWN: usize = 3;
        match self.alternatives.len() {
            _ if self.uncertainty < least => String::new(),
            0 => " (inexact)".to_owned(),
            1..=SHOWN => format!(" (or {})", self.alternatives.join(", ")),
            count => format!(
                " (or {} and {} more)",
                self.alternatives[..SHOWN].join(", "),
                count - SHOWN
            ),
        }
    }

    /// Whether the frame is in the profiled file and has no source line.
    pub fn lacks_line(&self) -> bool {
        self.line == 0 && !self.is_outside
    }
}

impl fmt::Display for ProfileFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match (self.file.as_deref(), self.line) {
            _ if self.is_outside => {}
            (None, 0) => write!(f, "[no line]")?,
            (Some(file), 0) => write!(f, "[{file}, no line]")?,
            (file, line) => write!(f, "[{}:{line}]", file.unwrap_or("??"))?,
        }
        f.write_str(&self.mark(Uncertainty::Line))
    }
}
