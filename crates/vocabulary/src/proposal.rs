//! Proposal files: new codes, declared in YAML. The doc comments here are the schema's descriptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use opdwarf_codes::{Class, Classes, Kind, Language, Opcode, without_prefix};
use opdwarf_yaml::{Field, Mistakes, Name, Number, Span, mapping};

use crate::names::Set;
use crate::{Tables, Vocabulary};

mapping! {
    /// New DWARF codes, for dwgen and dwlint.
    Proposal {
        /// The version of the proposal format.
        required version: Number<1, 1>,
        /// What messages call the proposal.
        required name: Name,
        /// New tags.
        optional tags: Vec<Tag>,
        /// New attributes.
        optional attributes: Vec<Attribute>,
        /// New expression operations.
        optional operations: Vec<Operation>,
        /// New line opcodes. One whose name starts with DW_LNS_ is standard, and any other extended.
        optional line_opcodes: Vec<Operation>,
    }
}

mapping! {
    /// A new tag.
    Tag {
        /// With or without DW_TAG_.
        required name: Name,
        /// Vendors have 0x4080 to 0xffff.
        required code: Number<1, 0xffff>,
        /// The tags that may own it. Default: any.
        optional parents: Vec<Located>,
        /// The known name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new attribute.
    Attribute {
        /// With or without DW_AT_.
        required name: Name,
        /// Vendors have 0x2000 to 0x3fff.
        required code: Number<1, 0xffff>,
        /// The classes that its value may have.
        required classes: Vec<Class>,
        /// The tags that may carry it. Default: any.
        optional tags: Vec<Located>,
        /// An attribute of the unit's own DIE, without which the code is some other vendor's.
        optional requires: Located,
        /// The known name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new expression operation or line opcode.
    Operation {
        /// With or without its DW_ prefix.
        required name: Name,
        /// Vendors have 0xe0 to 0xff of the operations, and 0x80 to 0xff of the extended opcodes.
        required code: Number<1, 0xff>,
        /// The kind of each operand. Default: none.
        optional operands: Vec<Kind>,
        /// The known name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

/// The name of a tag or attribute, with its position in the proposal file.
pub struct Located(Name, Span);

opdwarf_yaml::schema!(; Located, {"type": ["string", "integer"]});

impl opdwarf_yaml::Decode for Located {
    fn decode(
        node: opdwarf_yaml::Node,
        key: &str,
        decoder: &mut opdwarf_yaml::Decoder<'_, '_>,
    ) -> Option<Self> {
        let span = node.span;
        Some(Self(Name::decode(node, key, decoder)?, span))
    }
}

/// Where a new tag or attribute may stand.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Placement {
    /// The allowed parents of a new tag, or the tags that may have a new attribute. Empty allows all.
    pub tags: Vec<u16>,
    /// The attribute that the unit's root DIE must have for the new attribute's code to have this
    /// meaning.
    pub requires: Option<u16>,
}

/// What a proposal says about one of its codes, apart from the name and the encoding.
#[derive(Clone)]
pub struct Declaration {
    /// The name of the proposal.
    pub proposal: Box<str>,
    /// The known name whose code the proposal takes over.
    pub replaces: Option<Box<str>>,
    /// Where the tag or attribute may appear.
    pub placement: Placement,
}

/// The codes that proposals have declared.
#[derive(Clone, Default)]
pub struct Declared {
    /// The new tags, by code.
    pub tags: BTreeMap<u16, Declaration>,
    /// The new attributes, by code.
    pub attributes: BTreeMap<u16, Declaration>,
    /// The new expression operations, by opcode.
    pub operations: BTreeMap<Opcode, Declaration>,
    /// The new line opcodes, by opcode.
    pub line_opcodes: BTreeMap<Opcode, Declaration>,
}

/// The keys that a DIE has in a model apart from its attributes. A new attribute cannot have one of
/// these names.
pub const DIE_KEYS: [&str; 10] = [
    "tag",
    "label",
    "children",
    "attributes",
    "has_children",
    "terminator",
    "abbrev",
    "code",
    "bytes",
    "data",
];

/// How a declaration's name and code collide with the known ones.
struct Collision<'k> {
    prefix: &'k str,
    /// The known name that already has the declared code.
    existing_name: Option<&'k str>,
    /// Whether the declared name already has another code, or is a keyword of models.
    is_name_taken: bool,
    /// Whether any known use of the code has the same classes or operands.
    is_alike: bool,
}

struct Declarer<'d> {
    tables: &'d mut Tables,
    proposal: &'d str,
    mistakes: &'d mut Mistakes,
}

impl Vocabulary {
    /// Adds the codes of a proposal that is already decoded, such as one written inside a model.
    /// Clashes and other faults are added to `mistakes`, and the remaining codes are still declared.
    pub fn declare(&mut self, proposal: &Proposal, mistakes: &mut Mistakes) {
        let mut declarer = Declarer {
            tables: Arc::make_mut(&mut self.0),
            proposal: proposal.name.get().map_or("", |name| &name.0),
            mistakes,
        };
        // Names first, since any entry may refer to any other.
        let tags: Vec<_> = proposal
            .tags
            .items()
            .iter()
            .map(|tag| declarer.name(Set::Tag, &tag.name, &tag.code, &tag.replaces, None))
            .collect();
        let attributes: Vec<_> = proposal
            .attributes
            .items()
            .iter()
            .map(|attribute| declarer.attribute(attribute))
            .collect();
        for (code, tag) in tags.into_iter().zip(proposal.tags.items()) {
            let declaration = declarer.declaration(&tag.replaces, tag.parents.items(), None);
            declarer
                .tables
                .declared
                .tags
                .extend(code.map(|code| (code, declaration)));
        }
        for (code, attribute) in attributes.into_iter().zip(proposal.attributes.items()) {
            let declaration = declarer.declaration(
                &attribute.replaces,
                attribute.tags.items(),
                attribute.requires.get(),
            );
            declarer
                .tables
                .declared
                .attributes
                .extend(code.map(|code| (code, declaration)));
        }
        for operation in proposal.operations.items() {
            declarer.operation(Language::Expression, operation);
        }
        for operation in proposal.line_opcodes.items() {
            declarer.operation(Language::Line, operation);
        }
    }
}

impl Declarer<'_> {
    fn attribute(&mut self, attribute: &Attribute) -> Option<u16> {
        let (classes, span) = attribute.classes.spanned()?;
        if classes.is_empty() {
            self.mistakes.add(span, "`classes` is empty");
        }
        let classes = Classes::of(classes);
        let code = self.name(
            Set::Attribute,
            &attribute.name,
            &attribute.code,
            &attribute.replaces,
            Some(classes),
        )?;
        self.tables.classes.insert(code, classes);
        if attribute.replaces.get().is_some() {
            self.tables.names.remove(&Set::Values(code));
        }
        Some(code)
    }

    fn name(
        &mut self,
        set: Set,
        name: &Field<Name>,
        code: &Field<Number<1, 0xffff>>,
        replaces: &Field<Name>,
        classes: Option<Classes>,
    ) -> Option<u16> {
        let names = self.tables.names.get_mut(&set)?;
        let (short, (code, code_span)) = (
            without_prefix(&name.get()?.0, names.prefix),
            code.spanned()?,
        );
        let code = code.0 as u16;
        let is_key = set == Set::Attribute && DIE_KEYS.contains(&&*short.to_ascii_lowercase());
        let collision = Collision {
            prefix: names.prefix,
            existing_name: names.name(code),
            is_name_taken: is_key || names.code(short).is_some_and(|other| other != code),
            is_alike: classes
                .zip(self.tables.classes.get(&code))
                .is_none_or(|(new, old)| new == *old),
        };
        collision.check(
            (short, name.span()?),
            (code, code_span),
            replaces,
            self.mistakes,
        )?;
        names.insert(code, short);
        Some(code)
    }

    fn declaration(
        &mut self,
        replaces: &Field<Name>,
        tags: &[Located],
        requires: Option<&Located>,
    ) -> Declaration {
        let mut find = |set: Set, Located(name, span): &Located| {
            self.tables.names[&set].find(&name.0, *span, self.mistakes)
        };
        Declaration {
            proposal: self.proposal.into(),
            replaces: replaces.get().map(|name| (*name.0).into()),
            placement: Placement {
                tags: tags.iter().filter_map(|tag| find(Set::Tag, tag)).collect(),
                requires: requires.and_then(|attribute| find(Set::Attribute, attribute)),
            },
        }
    }

    fn operation(&mut self, language: Language, operation: &Operation) -> Option<()> {
        let ((Name(name), name_span), (code, code_span)) =
            (operation.name.spanned()?, operation.code.spanned()?);
        let (code, operands) = (code.0 as u8, operation.operands.items());
        let (prefix, opcode) = match language {
            Language::Line if without_prefix(name, "DW_LNS_") != &**name => {
                ("DW_LNS_", Opcode::Byte(code))
            }
            Language::Line => ("DW_LNE_", Opcode::Extended(code)),
            _ => ("DW_OP_", Opcode::Byte(code)),
        };
        let operands_span = operation.operands.span().unwrap_or(name_span);
        if prefix == "DW_LNS_"
            && operands
                .iter()
                .any(|kind| !matches!(kind, Kind::Uleb128 | Kind::Sleb128))
        {
            let help = "readers skip an unknown one by counting LEB128s (DWARF 5 §6.2.4); make it a DW_LNE_ opcode";
            self.mistakes
                .add(
                    operands_span,
                    "a standard opcode's operands must be uleb128 or sleb128",
                )
                .help(help);
        } else if prefix == "DW_LNS_" && (code == u8::MAX || operands.len() > 255) {
            self.mistakes.add(
                code_span,
                "a standard opcode's code must be below 255, and it has at most 255 operands",
            );
        } else if prefix == "DW_LNE_" {
            // A line table belongs to no one unit.
            let needs_unit = |kind: &&Kind| {
                matches!(
                    kind,
                    Kind::AddressIndex | Kind::Reference(_) | Kind::ReferenceUleb128 | Kind::Branch
                )
            };
            if let Some(kind) = operands.iter().find(needs_unit) {
                self.mistakes.add(
                    operands_span,
                    format!("a line opcode cannot have a `{}` operand", kind.word()),
                );
            }
        }

        let short = without_prefix(name, prefix);
        let is_data = self.tables.operations[&Language::Data]
            .named(short)
            .is_some();
        let is_entry = language == Language::Expression
            && self.tables.operations[&Language::LocationList]
                .named(short)
                .is_some();
        let operations = self.tables.operations.get_mut(&language)?;
        let existing = operations.get(opcode);
        let collision = Collision {
            prefix,
            existing_name: existing
                .map(|existing| &*existing.name)
                .or(operations.taken.get(&opcode).copied()),
            is_name_taken: is_data
                || is_entry
                || operations
                    .named(short)
                    .is_some_and(|other| other.opcode != opcode),
            is_alike: existing.is_none_or(|existing| *existing.operands == *operands),
        };
        collision.check(
            (short, name_span),
            (code.into(), code_span),
            &operation.replaces,
            self.mistakes,
        )?;
        operations.insert(prefix, short, opcode, operands);
        let declaration = self.declaration(&operation.replaces, &[], None);
        match language {
            Language::Line => self
                .tables
                .declared
                .line_opcodes
                .insert(opcode, declaration),
            _ => self.tables.declared.operations.insert(opcode, declaration),
        };
        Some(())
    }
}

impl Collision<'_> {
    /// Reports a malformed name or a clash, and then returns None. Declaring a known code again
    /// unchanged is not a clash, so a proposal may be given twice.
    fn check(
        &self,
        (name, name_span): (&str, Span),
        (code, code_span): (u16, Span),
        replaces: &Field<Name>,
        mistakes: &mut Mistakes,
    ) -> Option<()> {
        let prefix = self.prefix;
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let replaced = replaces
            .get()
            .map(|replaced| without_prefix(&replaced.0, prefix));
        let rival = self.existing_name.filter(|existing| {
            !replaced.is_some_and(|replaced| replaced.eq_ignore_ascii_case(existing))
        });
        match rival {
            _ if !is_word => mistakes.add(
                name_span,
                format!("the name `{name}` must be a letter, then letters, digits and `_`"),
            ),
            _ if self.is_name_taken => {
                mistakes.add(name_span, format!("the name `{name}` is taken"))
            }
            Some(rival) if !rival.eq_ignore_ascii_case(name) => {
                let clash = mistakes.add(
                    code_span,
                    format!("the code {code:#x} of {prefix}{name} clashes with {prefix}{rival}"),
                );
                clash.help(format!(
                    "choose a free code, or take this one over with `replaces: {rival}`"
                ));
                clash
            }
            Some(_) if !self.is_alike => mistakes.add(
                name_span,
                format!("{prefix}{name} is known already, with other classes or operands"),
            ),
            None if self.existing_name.is_none() && replaced.is_some() => mistakes.add(
                code_span,
                format!("the code {code:#x} is free, so it replaces nothing"),
            ),
            _ => return Some(()),
        };
        None
    }
}
