//! The program model: functions, their code, variables and types.

use opdwarf_yaml::{Bytes, Name, Node, Number, mapping};

use super::elf::{Binding, Visibility};
use super::scalars::{Any, Word};
use crate::program::{MAX_CODE_BYTES, Position};

mapping! {
    /// A function. With `bundles` it has code; without, it exists only inlined or called.
    Function {
        /// Its name, which is unique in the unit.
        required name: Name,
        /// Where it is declared, as FILE:LINE or FILE:LINE:COLUMN.
        optional decl: Position,
        /// The address of its first bundle.
        optional address: Any,
        /// The binding of its symbol. Default: global, or local if another unit has a function of its name.
        optional binding: Binding,
        /// The visibility of its symbol. Default: default.
        optional visibility: Visibility,
        /// More symbols for its code.
        optional aliases: Vec<Alias>,
        /// Its `bytes` refer to other code or data, and the model has no relocations for that. It builds only as an executable.
        optional lacks_relocations: bool,
        /// The copies inlined into its code, in any order.
        optional inlines: Vec<Inline>,
        /// Its code.
        optional bundles: Vec<Bundle>,
        /// More of its code, at other addresses.
        optional parts: Vec<Part>,
        /// The type of its result. Default: void.
        optional returns: Name,
        /// Its parameters, in order.
        optional parameters: Vec<Variable>,
        /// Its variables.
        optional variables: Vec<Variable>,
        /// Its lexical blocks and those of its copies, in any order.
        optional blocks: Vec<Block>,
        /// An expression or a location list.
        optional frame_base: Node,
        /// The id of the bundle or operation where it is entered. Default: the first.
        optional entry: Name,
        /// Other names by which it can be entered.
        optional entry_points: Vec<EntryPoint>,
        /// The function that it is a clone or a part of.
        optional origin: Name,
        /// It is the middle of a function, and no entry.
        optional outlined: bool,
        /// The call frame instructions that hold at its first bundle.
        optional cfi: Node,
        /// The label of its CIE in `frames`. Default: the first.
        optional cie: Name,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
        /// The same for its abstract instance, where it has code too.
        optional abstract_die: Node,
    }
}

mapping! {
    /// A stretch of a split function's code.
    Part {
        /// The name of its symbol. Default: the function's, with `.cold`.
        optional name: Name,
        /// The address of its first bundle.
        required address: Any,
        /// Its code.
        required bundles: Vec<Bundle>,
        /// The call frame instructions that hold at its first bundle.
        optional cfi: Node,
    }
}

mapping! {
    /// One inlined copy of a function.
    Inline {
        /// What `in` calls this copy. It is unique in the function.
        required id: Name,
        /// The function that is inlined: this unit's, else the only one of that name.
        required function: Name,
        /// Where it is called, as FILE:LINE or FILE:LINE:COLUMN.
        required call: Position,
        /// The id of the copy or block that holds the call. Default: the function itself.
        optional r#in: Name,
        /// Where the function's parameters are in this copy.
        optional parameters: Vec<Variable>,
        /// Where the function's variables are in this copy.
        optional variables: Vec<Variable>,
        /// The id of the bundle or operation where it is entered.
        optional entry: Name,
        /// It is the middle of a function, and no call.
        optional outlined: bool,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// A lexical block.
    Block {
        /// What `in` calls this block. It is unique among the function's copies and blocks.
        required id: Name,
        /// The id of the copy or block that holds it. Default: the function itself.
        optional r#in: Name,
        /// Parameters, which some compilers wrongly put here.
        optional parameters: Vec<Variable>,
        /// Its variables.
        optional variables: Vec<Variable>,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// Another way into a function.
    EntryPoint {
        /// Its name.
        required name: Name,
        /// The id of the bundle or operation where it is.
        required entry: Name,
        /// Where it is declared, as FILE:LINE or FILE:LINE:COLUMN.
        optional decl: Position,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// The operations at one address.
    Bundle {
        /// At most `max_ops` operations. An operation's place in the list is its op_index.
        required ops: Vec<Op>,
        /// Its size in bytes, a multiple of `min_inst_length`. Default: the least that holds its bytes.
        optional size: Number<1, MAX_CODE_BYTES>,
        /// Its machine code, in place of its operations' `bytes`.
        optional bytes: Bytes,
        /// What `entry`, `from` and `to` call it.
        optional id: Name,
        /// The call frame instructions that hold from this bundle on.
        optional cfi: Node,
    }
}

mapping! {
    /// One operation.
    Op {
        /// Its source position, as FILE:LINE or FILE:LINE:COLUMN. Line 0 means no line.
        required at: Position,
        /// The id of the copy or block that owns it. Default: the function itself.
        optional r#in: Name,
        /// What `entry`, `from` and `to` call it.
        optional id: Name,
        /// Its machine code. Default: zeros.
        optional bytes: Bytes,
        /// Its assembly text, for `inline-chain --list`.
        optional text: Name,
        /// The call that it makes.
        optional call: Box<Call>,
        /// The location views that come before it at its address, where `max_ops` is 1.
        optional views: Vec<Op>,
        /// Default: true.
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
    }
}

mapping! {
    /// A call site. It returns to the end of its bundle.
    Call {
        /// The function that is called.
        optional function: Name,
        /// An expression for the address that an indirect call goes to.
        optional target: Node,
        /// It is a tail call.
        optional tail: bool,
        /// What it passes.
        optional parameters: Vec<Argument>,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// What a call passes for one parameter.
    Argument {
        /// An expression for where it is passed.
        required location: Node,
        /// An expression for its value.
        optional value: Node,
    }
}

mapping! {
    /// A parameter or a variable. In a copy or a block, one with no `type` is its function's of that name.
    Variable {
        /// Its name.
        required name: Name,
        /// The id of its type.
        optional r#type: Name,
        /// Where it is declared, as FILE:LINE or FILE:LINE:COLUMN.
        optional decl: Position,
        /// An expression that holds throughout its scope.
        optional location: Node,
        /// Where it is in each stretch of the code.
        optional locations: Vec<Location>,
        /// Its constant value.
        optional value: Node,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// An entry of a location list.
    Location {
        /// The id of the first bundle. Default: the function's start.
        optional from: Name,
        /// The id of the first bundle past the last. Default: the function's end.
        optional to: Name,
        /// An expression.
        required location: Node,
    }
}

mapping! {
    /// A type. It has one of the keys from `base` to `array`, where a type's id may be `void`.
    Type {
        /// Its name in the source.
        optional name: Name,
        /// What the model calls it, which is unique in the unit. Default: its name.
        optional id: Name,
        /// A base type's DW_ATE_ encoding.
        optional base: Name,
        /// The type that it points to.
        optional pointer: Name,
        /// The type that it qualifies.
        optional r#const: Name,
        /// The type that it qualifies.
        optional volatile: Name,
        /// The type that it names.
        optional typedef: Name,
        /// Its members.
        optional r#struct: Vec<Member>,
        /// Its members.
        optional union: Vec<Member>,
        /// The type of its elements.
        optional array: Name,
        /// An array's number of elements, or a list with one for each dimension.
        optional count: Node,
        /// In bytes. Required of a base type, and derived for the others.
        optional size: Any,
        /// Where it is declared, as FILE:LINE or FILE:LINE:COLUMN.
        optional decl: Position,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// A member of a struct or a union.
    Member {
        /// Its name.
        optional name: Name,
        /// The id of its type.
        required r#type: Name,
        /// In bytes. Default: after the member before it, at its type's natural alignment.
        optional offset: Any,
        /// Attributes, children and other DIE keys, laid over the DIE that is derived for it.
        optional die: Node,
    }
}

mapping! {
    /// Another symbol with a function's address and size. It has no DIE.
    Alias {
        /// The symbol's name.
        required name: Name,
        /// Default: global.
        optional binding: Binding,
        /// Default: default.
        optional visibility: Visibility,
    }
}
