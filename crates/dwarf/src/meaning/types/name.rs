//! A type's name, as a cast in C spells it.

use gimli::constants::*;

use super::{MAX_TYPE_LINKS, Type, TypeNode, qualifier};
use crate::meaning::die::Die;

/// How many types one name may mention. Function types can repeat each other, or loop.
const MAX_TYPES: usize = 500;

impl<'u, 'a> Type<'u, 'a> {
    /// The type's name as a cast in C spells it. A part that cannot be read is `??`, and one that is
    /// too long to spell is `...`.
    pub fn name(self) -> String {
        self.spell(&mut { MAX_TYPES })
    }

    /// Builds the declarator from the outside in, until a type has a name of its own.
    fn spell(mut self, budget: &mut usize) -> String {
        let (mut declarator, mut qualifiers) = (String::new(), Vec::new());
        let base = loop {
            let (die, tag) = match self.node {
                _ if *budget == 0 => break "...".to_owned(),
                TypeNode::Void => break "void".to_owned(),
                TypeNode::Unknown => break "??".to_owned(),
                TypeNode::Die(die, tag) => (die, tag),
            };
            *budget -= 1;
            if let Some(word) = qualifier(tag) {
                if !qualifiers.contains(&word) {
                    qualifiers.push(word);
                }
                self = self.inner();
                continue;
            }
            if self.indexed == 0
                && let Some(name) = die.source_name(self.units)
            {
                break self.tagged(tag, Some(self.scoped(die, name)));
            }
            let is_suffix = matches!(tag, DW_TAG_array_type | DW_TAG_subroutine_type);
            if is_suffix && !declarator.is_empty() && !declarator.starts_with(['[', '(']) {
                declarator = format!("({declarator})");
            }
            let sign = match tag {
                DW_TAG_pointer_type => "*".to_owned(),
                DW_TAG_reference_type => "&".to_owned(),
                DW_TAG_rvalue_reference_type => "&&".to_owned(),
                DW_TAG_ptr_to_member_type => format!("{}::*", self.containing(die).spell(budget)),
                DW_TAG_array_type => {
                    let count = self.count().map(|count| count.to_string());
                    declarator += &format!("[{}]", count.unwrap_or_default());
                    self = self.element().unwrap_or(self.with(TypeNode::Unknown));
                    continue;
                }
                DW_TAG_subroutine_type => {
                    declarator += &self.parameters(die, budget);
                    qualifiers.clear();
                    String::new()
                }
                DW_TAG_typedef | DW_TAG_subrange_type => String::new(),
                _ => break self.tagged(tag, None),
            };
            if !sign.is_empty() {
                let own = std::mem::take(&mut qualifiers).join(" ");
                let gap = if own.is_empty() || declarator.is_empty() {
                    ""
                } else {
                    " "
                };
                declarator = format!("{sign}{own}{gap}{declarator}");
            }
            self = self.inner();
        };
        let words = qualifiers.into_iter().chain([&*base, &*declarator]);
        Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
    }

    fn is_c(self) -> bool {
        matches!(self.language(), None | Some(DW_LNAME_C | DW_LNAME_ObjC))
    }

    /// Puts `struct`, `union` or `enum` before a name in C, and before `{...}` for a type without a
    /// name.
    fn tagged(self, tag: DwTag, name: Option<String>) -> String {
        let keyword = match tag {
            DW_TAG_structure_type => "struct",
            DW_TAG_class_type => "class",
            DW_TAG_union_type => "union",
            DW_TAG_enumeration_type => "enum",
            DW_TAG_unspecified_type => return name.unwrap_or_else(|| "void".to_owned()),
            _ => return name.unwrap_or_else(|| "??".to_owned()),
        };
        match name {
            Some(name) if !self.is_c() => name,
            name => format!("{keyword} {}", name.as_deref().unwrap_or("{...}")),
        }
    }

    /// Qualifies a name with the namespaces and classes around its declaration.
    pub(super) fn scoped(self, mut die: Die<'u, 'a>, name: String) -> String {
        if self.tag() == Some(DW_TAG_base_type) || self.is_c() {
            return name;
        }
        let mut names = vec![name];
        while names.len() < MAX_TYPE_LINKS {
            let declaration = die
                .with_origins(self.units)
                .last()
                .map_or(die, |(die, _)| die);
            let Some(outer) = declaration
                .parent()
                .map(|parent| Self::at(self.units, parent))
            else {
                break;
            };
            let unnamed = match outer.node {
                TypeNode::Die(_, DW_TAG_namespace) => "(anonymous namespace)",
                TypeNode::Die(_, DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type) => {
                    "{...}"
                }
                _ => break,
            };
            die = outer.die().unwrap_or(die);
            names.push(
                die.source_name(self.units)
                    .unwrap_or_else(|| unnamed.to_owned()),
            );
        }
        names.reverse();
        names.join("::")
    }

    /// The class of a pointer to a member (§5.14).
    fn containing(self, die: Die<'u, 'a>) -> Self {
        let class = die.inherited(self.units, DW_AT_containing_type);
        let class = class.and_then(|(die, value)| die.follow(self.units, value));
        self.with(class.map_or(TypeNode::Unknown, |class| Self::at(self.units, class).node))
    }

    /// The parameter list of a subroutine type, in parentheses (§5.10).
    fn parameters(self, die: Die<'u, 'a>, budget: &mut usize) -> String {
        let flag = |die: Die<'u, 'a>, name| die.inherits_flag(self.units, name);
        let is_c = self.is_c();
        if is_c
            && !flag(die, DW_AT_prototyped)
            && die
                .children()
                .all(|(tag, _)| tag != DW_TAG_formal_parameter)
        {
            return "()".to_owned();
        }
        let mut names = Vec::new();
        for (tag, child) in die.children() {
            match tag {
                _ if *budget == 0 => {
                    names.push("...".to_owned());
                    break;
                }
                DW_TAG_formal_parameter if !flag(child, DW_AT_artificial) => {
                    names.push(self.with(Self::of(self.units, child).node).spell(budget));
                }
                DW_TAG_unspecified_parameters => names.push("...".to_owned()),
                _ => {}
            }
        }
        if names.is_empty() && is_c {
            "(void)".to_owned()
        } else {
            format!("({})", names.join(", "))
        }
    }
}
