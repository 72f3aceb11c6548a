//! Copies the proposals into the model, so that it builds by itself.

use std::collections::{BTreeMap, BTreeSet};

use opdwarf_vocabulary::{Declaration, Language, Opcode, Set, Vocabulary};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml};

/// All declarations as one proposal, since each proposal may use another's names. None if there are none.
pub fn merged(vocabulary: &Vocabulary) -> Option<Mapping> {
    let declared = vocabulary.declared();
    let all = declared
        .tags
        .values()
        .chain(declared.attributes.values())
        .chain(declared.operations.values())
        .chain(declared.line_opcodes.values());
    let names: BTreeSet<&str> = all.map(|declaration| &*declaration.proposal).collect();
    if names.is_empty() {
        return None;
    }

    let name = |set: Set, code: u16| {
        vocabulary
            .names(set)
            .name(code)
            .map_or_else(|| yaml::number(yaml::hex(code)), Yaml::from)
    };
    let tags = |declaration: &Declaration| {
        declaration
            .placement
            .tags
            .iter()
            .map(|&tag| name(Set::Tag, tag))
            .collect::<Vec<_>>()
    };
    let entry = |name: Yaml, code: u16, declaration: &Declaration| {
        let mut out = Mapping::default()
            .with("name", name)
            .with("code", yaml::number(yaml::hex(code)));
        if let Some(replaced) = &declaration.replaces {
            out.put("replaces", &**replaced);
        }
        out
    };
    let tag = |(&code, declaration): (&u16, &Declaration)| {
        let mut out = entry(name(Set::Tag, code), code, declaration);
        out.put_some("parents", tags(declaration));
        out
    };
    let attribute = |(&code, declaration): (&u16, &Declaration)| {
        let mut out = entry(name(Set::Attribute, code), code, declaration).with(
            "classes",
            vocabulary.classes(code).unwrap_or_default().words(),
        );
        out.put_some("tags", tags(declaration));
        if let Some(required) = declaration.placement.requires {
            out.put("requires", name(Set::Attribute, required));
        }
        out
    };
    let operations = |language: Language, all: &BTreeMap<Opcode, Declaration>| {
        let operation = |(&opcode, declaration): (&Opcode, &Declaration)| {
            let (operation, Opcode::Byte(code) | Opcode::Extended(code)) =
                (vocabulary.operations(language).get(opcode)?, opcode)
            else {
                return None;
            };
            let mut out = entry(operation.to_string().into(), code.into(), declaration);
            out.put_some(
                "operands",
                operation
                    .operands
                    .iter()
                    .map(|kind| kind.word())
                    .collect::<Vec<_>>(),
            );
            Some(out)
        };
        all.iter().filter_map(operation).collect::<Vec<_>>()
    };

    let mut out = Mapping::default()
        .with("version", 1_u8)
        .with("name", Vec::from_iter(names).join(" and "));
    out.put_some("tags", declared.tags.iter().map(tag).collect::<Vec<_>>());
    out.put_some(
        "attributes",
        declared
            .attributes
            .iter()
            .map(attribute)
            .collect::<Vec<_>>(),
    );
    out.put_some(
        "operations",
        operations(Language::Expression, &declared.operations),
    );
    out.put_some(
        "line_opcodes",
        operations(Language::Line, &declared.line_opcodes),
    );
    Some(out)
}
