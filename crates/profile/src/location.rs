//! The address of a sample or a caller as it was read, before it is placed in the file.

use std::rc::Rc;

/// Where a sample or a caller is, as far as its own line tells.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SampleLocation {
    /// An address that is written with a symbol or a section, such as `main+4`.
    Written(String),
    /// An address of the file's code, from a line that is not perf's.
    Address(u64),
    /// An address that perf gives to the file, or gives to no file in particular.
    Sampled(Box<PerfSample>),
    /// In another file, or in the kernel where no name is given.
    Elsewhere {
        file: Option<Rc<str>>,
        is_in_kernel: bool,
        /// perf's symbol for a frame of a call graph, which tells how the frame after it was left.
        symbol: Option<String>,
    },
    /// In no known file.
    Nowhere,
}

/// An address from perf that may be in the profiled file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PerfSample {
    /// The address as perf prints it.
    pub number: u64,
    /// The file's address if the number is one in the process. None where no bias is known.
    pub as_address: Option<u64>,
    /// The file's address if the number is an offset in it, as in some perf versions' call graphs.
    pub as_offset: Option<u64>,
    /// Neither a mapping nor `--load-bias` says where the file lay.
    pub is_unplaced: bool,
    pub path: Option<Rc<str>>,
    pub symbol: Option<String>,
    pub offset: Option<u64>,
    /// The address is from a call graph.
    pub is_frame: bool,
    pub is_in_kernel: bool,
    pub is_inlined: bool,
    /// Its mapping has the profiled file's build id.
    pub is_same_build: bool,
    /// The sample may be from another process than its mapping is.
    pub is_contested: bool,
}
