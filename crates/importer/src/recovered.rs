//! Each operation's position and scopes as plain data, for a caller that edits the compiler's own DWARF.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::metadata::{Metadata, Node};
use crate::target::Target;
use crate::{mir, unit};

/// A function of the user's file whose code is what the IR compiles to.
#[derive(Debug)]
pub struct Function {
    /// The name of its symbol.
    pub name: String,
    /// The ELF index of its section.
    pub section: usize,
    /// The value of its symbol, which in an object is an offset in the section.
    pub address: u64,
    /// Its `DISubprogram`.
    pub subprogram: Rc<Subprogram>,
    /// The source file that its unit was compiled from.
    pub unit: UnitSource,
    /// Every inlined copy and lexical block that some location lies in. Parents come first.
    pub scopes: Vec<Scope>,
    /// The packets, which cover all of its code.
    pub packets: Vec<Packet>,
}

/// What a compilation unit's `DW_AT_name` and `DW_AT_comp_dir` say (§3.1.1).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnitSource {
    /// The primary source file, as the compiler was given it.
    pub name: PathBuf,
    /// The directory in which the compiler ran.
    pub directory: PathBuf,
}

/// A source file, with what a line table may say of it (§6.2.4.1).
#[derive(Debug, Default)]
pub struct SourceFile {
    /// The path, which is absolute or else relative to the unit's directory.
    pub path: PathBuf,
    /// The checksum of the contents.
    pub md5: Option<[u8; 16]>,
    /// The contents, which `-gembed-source` records.
    pub text: Option<String>,
}

/// A function as the source declares it.
#[derive(Debug)]
pub struct Subprogram {
    /// The name in the source.
    pub name: Option<String>,
    /// The mangled name.
    pub linkage_name: Option<String>,
    /// Where it is defined. The column is 0.
    pub position: Position,
    /// The line of the brace that opens its body, which the prologue's row has.
    pub opening_line: u32,
    /// Whether other units can name it.
    pub is_external: bool,
    /// Whether its type says that it returns a value.
    pub returns_value: bool,
}

/// A place in the source.
#[derive(Clone, Debug)]
#[allow(
    missing_docs,
    reason = "each is the line table's register of that name"
)]
pub struct Position {
    pub file: Rc<SourceFile>,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
}

/// An inlined copy or a lexical block.
#[derive(Debug)]
pub struct Scope {
    /// An index in [`Function::scopes`]. None is the function itself.
    pub parent: Option<usize>,
    /// Which of the two it is.
    pub kind: ScopeKind,
}

/// What tells a scope from its siblings.
#[derive(Debug)]
pub enum ScopeKind {
    /// An inlined copy.
    Inlined {
        /// The function that was inlined.
        callee: Rc<Subprogram>,
        /// The position of the call.
        call: Position,
    },
    /// A lexical block.
    Block {
        /// The name of each variable that it declares.
        declares: Rc<[String]>,
    },
}

/// A position in one copy of the source.
#[derive(Clone, Debug)]
pub struct Location {
    /// The position.
    pub position: Position,
    /// The innermost scope, as an index in [`Function::scopes`]. None is the function itself.
    pub scope: Option<usize>,
}

/// One packet, or a run of data from an `asm` statement.
#[derive(Debug)]
pub struct Packet {
    /// The offset in bytes from the function's start.
    pub offset: u64,
    /// The size in bytes.
    pub size: u64,
    /// The location from which the compiler made the whole packet's row and scopes.
    pub leader: Option<Location>,
    /// The operations in order of `op_index`. There is at least one.
    pub operations: Vec<Operation>,
}

/// One operation of a packet.
#[derive(Debug)]
pub struct Operation {
    /// The assembly text. A branch within the function has its distance from the packet, as in `jump .-0x20`.
    pub text: String,
    /// None if the compiler gave it no location.
    pub location: Option<Location>,
}

impl UnitSource {
    pub(crate) fn of<'m>(metadata: &Metadata<'m>, unit: Node<'m>) -> Self {
        let file = metadata.follow(unit, "file");
        let field = |name| file.and_then(|file| file.text(name)).unwrap_or_default();
        Self {
            name: field("filename").into(),
            directory: field("directory").into(),
        }
    }
}

/// Converts the functions of one module, which share their files and subprograms.
pub(crate) struct Converter<'c, 'm> {
    metadata: &'c Metadata<'m>,
    declared: HashMap<&'m str, Rc<[String]>>,
    /// By the `DIFile`, and the directory that its path is relative to.
    files: HashMap<(&'m str, PathBuf), Rc<SourceFile>>,
    subprograms: HashMap<(&'m str, PathBuf), Rc<Subprogram>>,
    /// The directory of the current function's unit.
    directory: PathBuf,
    /// The current function's scopes, and each one's index by its node and its `inlinedAt`.
    scopes: Vec<Scope>,
    scope_indexes: HashMap<(&'m str, Option<&'m str>), Option<usize>>,
}

impl<'c, 'm> Converter<'c, 'm> {
    pub fn new(metadata: &'c Metadata<'m>) -> Self {
        let declared = metadata.names_by_block().into_iter();
        Self {
            metadata,
            declared: declared.map(|(key, names)| (key, names.into())).collect(),
            files: HashMap::new(),
            subprograms: HashMap::new(),
            directory: PathBuf::new(),
            scopes: Vec::new(),
            scope_indexes: HashMap::new(),
        }
    }

    /// None for a function that has no debug information.
    pub fn function(
        &mut self,
        function: &unit::Function<'_, 'm>,
        target: &dyn Target,
    ) -> Option<Function> {
        let node = function.subprogram?;
        let unit = UnitSource::of(self.metadata, self.metadata.follow(node, "unit")?);
        self.directory = unit.directory.clone();
        self.scope_indexes.clear();
        let mut packets = Vec::new();
        for packet in &function.packets {
            let leader = self.location(packet.leader);
            let operations = packet.ops.iter().map(|(text, location)| Operation {
                text: target.movable_text(text, function.symbol.address + packet.offset),
                location: self.location(*location),
            });
            packets.push(Packet {
                offset: packet.offset,
                size: packet.size,
                leader,
                operations: operations.collect(),
            });
        }
        Some(Function {
            name: function.symbol.name.clone(),
            section: function.symbol.section,
            address: function.symbol.address,
            subprogram: self.subprogram(node),
            unit,
            scopes: std::mem::take(&mut self.scopes),
            packets,
        })
    }

    fn location(&mut self, location: mir::Location<'m>) -> Option<Location> {
        let node = self.metadata.get(location?)?;
        Some(Location {
            position: self.position(node),
            scope: self.scope(node),
        })
    }

    /// The innermost scope of a `DILocation`. That scope and those around it are added if they are new.
    fn scope(&mut self, location: Node<'m>) -> Option<usize> {
        let metadata = self.metadata;
        // Each scope from the inside out, with the call that its function was inlined at.
        let outward = metadata.chain(location, "inlinedAt").flat_map(|location| {
            let call = metadata.follow(location, "inlinedAt");
            metadata
                .local_scopes(location)
                .map(move |node| (node, call))
        });
        let (mut new, mut parent) = (Vec::new(), None);
        for (node, call) in outward {
            let key = (node.key, call.map(|call| call.key));
            if let Some(&known) = self.scope_indexes.get(&key) {
                parent = known;
                break;
            }
            new.push((key, node, call));
        }
        for (key, node, call) in new.into_iter().rev() {
            let kind = if node.is_subprogram() {
                call.map(|call| ScopeKind::Inlined {
                    callee: self.subprogram(node),
                    call: self.position(call),
                })
            } else {
                let declares = self.declared.get(node.key).cloned().unwrap_or_default();
                Some(ScopeKind::Block { declares })
            };
            if let Some(kind) = kind {
                self.scopes.push(Scope { parent, kind });
                parent = Some(self.scopes.len() - 1);
            }
            self.scope_indexes.insert(key, parent);
        }
        parent
    }

    fn position(&mut self, location: Node<'m>) -> Position {
        let scope = self.metadata.follow(location, "scope");
        Position {
            file: scope.map(|scope| self.file(scope)).unwrap_or_default(),
            line: location.number("line"),
            column: location.number("column"),
            discriminator: scope.map_or(0, |scope| scope.number("discriminator")),
        }
    }

    fn subprogram(&mut self, node: Node<'m>) -> Rc<Subprogram> {
        let key = (node.key, self.directory.clone());
        if let Some(known) = self.subprograms.get(&key) {
            return Rc::clone(known);
        }
        let flags = node.field("spFlags").unwrap_or_default();
        let subprogram = Rc::new(Subprogram {
            name: node.text("name"),
            linkage_name: node.text("linkageName"),
            position: Position {
                file: self.file(node),
                line: node.number("line"),
                column: 0,
                discriminator: 0,
            },
            opening_line: node.number("scopeLine"),
            is_external: !flags.contains("DISPFlagLocalToUnit"),
            returns_value: self.metadata.returns_value(node),
        });
        self.subprograms.insert(key, Rc::clone(&subprogram));
        subprogram
    }

    fn file(&mut self, scope: Node<'m>) -> Rc<SourceFile> {
        let Some(node) = self.metadata.follow(scope, "file") else {
            return Rc::default();
        };
        let read = || {
            let directory = node.text("directory").unwrap_or_default();
            let mut path = PathBuf::from(node.text("filename").unwrap_or_default());
            if self.directory != Path::new(&directory) {
                path = Path::new(&directory).join(path);
            }
            let is_md5 = node.field("checksumkind") == Some("CSK_MD5");
            let checksum = node.text("checksum").and_then(|digits| {
                let number = u128::from_str_radix(&digits, 16).ok()?;
                is_md5.then(|| number.to_be_bytes())
            });
            Rc::new(SourceFile {
                path,
                md5: checksum,
                text: node.text("source"),
            })
        };
        let key = (node.key, self.directory.clone());
        Rc::clone(self.files.entry(key).or_insert_with(read))
    }
}
