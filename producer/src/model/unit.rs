//! A unit, and the tables that go with it.

use opdwarf_yaml::{Bytes, Name, Node, Number, mapping};

use super::either::Either;
use super::program::{Function, Type, Variable};
use super::scalars::{Any, Word};
use crate::program::Position;

type Byte = Number<0, 255>;

mapping! {
    /// A unit: a program with `name`, DIEs with `dies`, or with neither only tables.
    Unit {
        /// The program's primary source file.
        optional name: Name,
        /// The program's compilation directory. Default: `.`
        optional comp_dir: Name,
        /// The program's functions, in any order.
        optional functions: Vec<Function>,
        /// The program's types.
        optional types: Vec<Type>,
        /// The program's global variables.
        optional variables: Vec<Variable>,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for the program.
        optional die: Node,
        /// The unit's DIEs: as a rule one, which has the others as `children`.
        optional dies: Vec<Node>,
        /// What other values call the start of its header.
        optional label: Name,
        /// A DW_UT_ name. Default: by the first DIE's tag.
        optional r#type: Name,
        /// The version of DWARF. Default: 5.
        optional version: Number<2, 6>,
        /// Whether it has the 64-bit format. Default: false.
        optional dwarf64: bool,
        /// In bytes. Default: the target's.
        optional address_size: Number<1, 8>,
        /// The label of a type unit's type.
        optional type_die: Node,
        /// A type unit's signature. Default: a hash of `type_die`.
        optional signature: Any,
        /// What pairs a skeleton unit with its split unit.
        optional dwo_id: Any,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
        /// Its abbreviation table.
        optional abbreviations: Abbreviations,
        /// Its line table.
        optional lines: Lines,
        /// Its part of `.debug_aranges`.
        optional aranges: Aranges,
        /// Its part of `.debug_rnglists` or `.debug_ranges`.
        optional range_lists: Lists,
        /// Its part of `.debug_loclists` or `.debug_loc`.
        optional location_lists: Lists,
        /// Its part of `.debug_addr`.
        optional addresses: Table,
        /// Its part of `.debug_str_offsets`.
        optional string_offsets: Table,
    }
}

mapping! {
    /// Choices about a unit's abbreviation table, which is derived from the DIEs.
    Abbreviations {
        /// Units that give the same name, or none, share a table.
        optional table: Name,
        /// False leaves out the zero that ends the table.
        optional terminator: bool,
        /// Lets `abbrev` give one code to two abbreviations.
        optional duplicates: bool,
    }
}

mapping! {
    /// A table of addresses or of strings. The indexed forms add what it lacks.
    Table {
        /// What a base attribute calls it.
        optional label: Name,
        /// Its first entries.
        optional entries: Vec<Node>,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
    }
}

mapping! {
    /// A table of lists. Lists that stand in attributes are added to it.
    Lists {
        /// What a base attribute calls it.
        optional label: Name,
        /// The labels of the first lists that have an index.
        optional offsets: Vec<Node>,
        /// Its first entries, with their labels and terminators.
        optional entries: Node,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
    }
}

mapping! {
    /// A set of address ranges.
    Aranges {
        /// Each as `[start, length]`. Default: the program's functions.
        optional ranges: Vec<Node>,
        /// The byte that pads the header. Default: 0.
        optional fill: Byte,
        /// False leaves out the pair of zeros that ends the set.
        optional terminator: bool,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
    }
}

mapping! {
    /// A line table.
    Lines {
        /// What `stmt_list` calls it.
        optional label: Name,
        /// Default: the unit's.
        optional version: Number<2, 6>,
        /// Default: the unit's.
        optional dwarf64: bool,
        /// Default: the target's.
        optional min_inst_length: Byte,
        /// Default: the target's, or 1 before DWARF 4.
        optional max_ops: Byte,
        /// Default: true.
        optional default_is_stmt: bool,
        /// Default: -5, or less for a small `line_range`.
        optional line_base: Node,
        /// Default: 14, or less where the portable encoding needs it.
        optional line_range: Byte,
        /// Default: 13, or more for a proposal's standard opcodes.
        optional opcode_base: Number<1, 255>,
        /// Default: those of the known opcodes.
        optional standard_opcode_lengths: Bytes,
        /// The form of each DW_LNCT_ content type of a directory.
        optional directory_format: Node,
        /// Each a path, or a mapping by content type. Default: in DWARF 5, `comp_dir`.
        optional directories: Vec<Node>,
        /// The form of each DW_LNCT_ content type of a file.
        optional file_format: Node,
        /// Each a path, or a mapping by content type. Paths that DIEs and rows name are added.
        optional files: Vec<Node>,
        /// Bytes between the files and the program.
        optional padding: Bytes,
        /// Rows, for which dwgen chooses the opcodes. Text among them is written as opcodes.
        optional rows: Vec<Either<Node, Row>>,
        /// Opcodes, after any rows.
        optional opcodes: Node,
        /// False lets the rows stop without `end_sequence`.
        optional terminator: bool,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
    }
}

mapping! {
    /// A row. Its address and position default to those of the row before it in the sequence.
    Row {
        /// Its address.
        optional address: Node,
        /// Default: 0.
        optional op_index: Byte,
        /// FILE:LINE or FILE:LINE:COLUMN.
        optional at: Position,
        /// A path or an index, in place of that in `at`.
        optional file: Node,
        /// In place of that in `at`.
        optional line: Word,
        /// In place of that in `at`.
        optional column: Word,
        /// Default: the table's `default_is_stmt`.
        optional is_stmt: bool,
        /// Default: false.
        optional basic_block: bool,
        /// Default: false.
        optional prologue_end: bool,
        /// Default: false.
        optional epilogue_begin: bool,
        /// Default: 0.
        optional isa: Word,
        /// Default: 0.
        optional discriminator: Word,
        /// It marks the first address past the sequence.
        optional end_sequence: bool,
    }
}
