//! Declares tags and attributes, with the constraints on their DIEs.

use std::sync::Arc;

use opdwarf_codes::{Class, Classes};
use opdwarf_yaml::Span;

use super::claims::Claim;
use super::declared::{DeclaredAttribute, DeclaredTag};
use super::declarer::Declarer;
use super::format::{Attribute, Located, Tag};
use crate::Vocabulary;
use crate::names::Set;

impl Declarer<'_> {
    pub fn tags_and_attributes(&mut self, tags: &[Tag], attributes: &[Attribute]) {
        // Names first, since any entry may refer to any other.
        let tag_codes: Vec<_> = tags.iter().map(|tag| self.name_tag(tag)).collect();
        let attribute_codes: Vec<_> = attributes
            .iter()
            .map(|attribute| self.name_attribute(attribute))
            .collect();
        for (code, tag) in tag_codes.into_iter().zip(tags) {
            let declared = DeclaredTag {
                proposal: Arc::clone(&self.proposal),
                takes_over: code.is_some_and(|code| self.takes_over(Set::Tag, code)),
                parents: self.find_all(Set::Tag, &tag.parents),
                needs: self.find_all(Set::Attribute, &tag.needs),
            };
            self.tables
                .declared
                .tags
                .extend(code.map(|code| (code, declared)));
        }
        for (code, attribute) in attribute_codes.into_iter().zip(attributes) {
            let declared = self.attribute(code, attribute);
            if let Some(code) = code.filter(|_| declared.takes_over) {
                (self.extensions().redefined_attributes).insert(code, declared.requires);
            }
            self.tables
                .declared
                .attributes
                .extend(code.map(|code| (code, declared)));
        }
    }

    fn name_tag(&mut self, tag: &Tag) -> Option<u16> {
        let claim = Claim::new(&tag.name, &tag.code, &tag.replaces)?;
        self.claim_code(Set::Tag, &claim, true)?;
        Some(claim.code)
    }

    fn name_attribute(&mut self, attribute: &Attribute) -> Option<u16> {
        let (classes, span) = attribute.classes.spanned()?;
        if classes.is_empty() {
            self.mistakes.add(span, "`classes` is empty");
        }
        let classes = Classes::of(classes);
        let claim = Claim::new(&attribute.name, &attribute.code, &attribute.replaces)?;
        let is_alike = (self.tables.classes.get(&claim.code)).is_none_or(|known| *known == classes);
        self.claim_code(Set::Attribute, &claim, is_alike)?;
        self.tables.classes.insert(claim.code, classes);
        Some(claim.code)
    }

    /// Whether a declared code is built in under another name, or as an attribute with other classes.
    fn takes_over(&self, set: Set, code: u16) -> bool {
        let built_in = Vocabulary::default();
        let (Some(old), Some(new)) = (
            built_in.names(set).name(code),
            self.tables.names[&set].name(code),
        ) else {
            return false;
        };
        let has_other_classes = set == Set::Attribute
            && built_in
                .classes(code)
                .is_some_and(|old| Some(&old) != self.tables.classes.get(&code));
        has_other_classes || !old.eq_ignore_ascii_case(new)
    }

    fn attribute(&mut self, code: Option<u16>, attribute: &Attribute) -> DeclaredAttribute {
        for (key, span, class) in [
            ("targets", attribute.targets.span(), Class::Reference),
            ("enumeration", attribute.enumeration.span(), Class::Constant),
            ("section", attribute.section.span(), Class::Offset),
        ] {
            self.check_class(attribute, key, span, class);
        }
        let (needs, excludes) = (
            self.find_all(Set::Attribute, &attribute.needs),
            self.find_all(Set::Attribute, &attribute.excludes),
        );
        if let Some(span) = attribute.excludes.span()
            && let Some(&both) = excludes
                .iter()
                .find(|&other| needs.contains(other) || Some(*other) == code)
        {
            let name = self.tables.names[&Set::Attribute].full_name(both);
            self.mistakes.add(
                span,
                format!(
                    "no DIE could have this attribute, since it both needs and excludes {name}"
                ),
            );
        }
        DeclaredAttribute {
            proposal: Arc::clone(&self.proposal),
            takes_over: code.is_some_and(|code| self.takes_over(Set::Attribute, code)),
            tags: self.find_all(Set::Tag, &attribute.tags),
            requires: (attribute.requires.get()).and_then(|name| self.find(Set::Attribute, name)),
            needs,
            excludes,
            targets: self.find_all(Set::Tag, &attribute.targets),
            enumeration: (attribute.enumeration.get()).and_then(|name| self.find_enumeration(name)),
            section: (attribute.section.get()).and_then(|name| self.find_section(name)),
        }
    }

    /// Reports a key that is given, and that concerns a class which the attribute lacks.
    fn check_class(&mut self, attribute: &Attribute, key: &str, span: Option<Span>, class: Class) {
        if let (Some(span), Some(classes)) = (span, attribute.classes.get())
            && !classes.contains(&class)
        {
            let class = Classes::of(&[class]).words().concat();
            self.mistakes.add(
                span,
                format!("`{key}` needs the class {class} among `classes`"),
            );
        }
    }

    fn find_section(&mut self, Located(name, span): &Located) -> Option<usize> {
        let names = self
            .tables
            .declared
            .sections
            .iter()
            .map(|section| section.name);
        let index = names.clone().position(|known| *known == *name.0);
        if index.is_none() {
            let help = || "declare it under `sections`".to_owned();
            self.mistakes
                .unknown(*span, "section", &name.0, names, help);
        }
        index
    }
}
