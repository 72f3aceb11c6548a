//! The values of `--encoding`.

use clap::ValueEnum;
use opdwarf_producer::Encoding;

#[derive(Clone, Copy, ValueEnum)]
pub enum EncodingArg {
    /// A row for every operation, by opcodes that most readers decode correctly
    Portable,
    /// Only the rows that the rules need, by any opcode
    Compact,
    /// No op_index and no masks: a whole bundle has one chain
    Legacy,
}

impl From<EncodingArg> for Encoding {
    fn from(encoding: EncodingArg) -> Self {
        match encoding {
            EncodingArg::Portable => Self::Portable,
            EncodingArg::Compact => Self::Compact,
            EncodingArg::Legacy => Self::Legacy,
        }
    }
}
