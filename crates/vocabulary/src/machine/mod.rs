//! Machines: those that dwgen knows by name, and those that a YAML file describes.

mod description;
mod file;
mod known;
mod register_list;
mod register_operands;
mod relocations;
mod write;

pub use description::Description as StatedDescription;
pub use file::{
    InvalidMachine, is_machine_path, machine_schema, read_machine, read_machine_and_path,
    read_machine_at,
};
pub use known::{DescribedParts, MACHINES, Machine, SYMBOL_TYPES};
pub use register_operands::is_register_operand;
pub use relocations::Relocations;
pub use write::machine_yaml;
