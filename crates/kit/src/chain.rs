//! A chain of inlined calls, as a case states it and as a reader gives it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A function, with the operation's position in the innermost frame and the call's in the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// The function's name.
    pub function: Option<String>,
    /// The source file. Only the last component of its path is compared.
    pub file: Option<String>,
    /// The source line. Both 0 and null mean that it is unknown.
    pub line: Option<u64>,
}

impl Frame {
    /// What is compared. Readers differ in whether they join a file's name to its directories.
    fn key(&self) -> (Option<&str>, Option<&str>, u64) {
        let path = self.file.as_deref();
        let name = path.and_then(|path| path.rsplit(['/', '\\']).next());
        (self.function.as_deref(), name, self.line.unwrap_or(0))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function.as_deref().unwrap_or("??");
        let file = self.file.as_deref().unwrap_or("??");
        write!(f, "{function}[{file}:{}]", self.line.unwrap_or(0))
    }
}

/// The frames of one operation, innermost first. Empty where no function has the address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Chain(pub Vec<Frame>);

impl Chain {
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let keys = self.0.iter().map(Frame::key);
        keys.eq(other.0.iter().map(Frame::key))
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((innermost, callers)) = self.0.split_first() else {
            return f.write_str("nothing");
        };
        write!(f, "{innermost}")?;
        callers.iter().try_for_each(|frame| write!(f, " @ {frame}"))
    }
}
