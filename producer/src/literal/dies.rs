//! Reads DIEs, and the keys that a program lays over those that are derived for it.

use std::collections::HashMap;

use gimli::{DwAt, DwTag};
use opdwarf_vocabulary::{DIE_KEYS, Language, Set};
use opdwarf_yaml::{Field, Node, Value as Yaml};

use super::{Interpreter, Wanted};
use crate::assembly::{Label, Number};
use crate::dwarf::{Attribute, InfoEntry, Instruction, Operand};
use crate::overlay::Overlay;

impl<'t> Interpreter<'_, 't, '_> {
    pub fn overlay(&mut self, field: &Field<Node>) -> Option<Box<Overlay>> {
        let (mut overlay, children) = self.die_keys(field.get()?, "die");
        overlay.children = children.map(|children| self.dies(children));
        Some(Box::new(overlay))
    }

    pub fn dies(&mut self, nodes: &[Node]) -> Vec<InfoEntry> {
        let mut out = Vec::new();
        nodes.iter().for_each(|node| self.die(node, &mut out));
        out
    }

    fn die(&mut self, node: &Node, out: &mut Vec<InfoEntry>) {
        let entries = self.entries(node, "dies");
        let has = |key: &str| entries.iter().any(|(word, ..)| *word == key);
        if !has("tag")
            && entries
                .iter()
                .all(|(word, ..)| ["label", "bytes", "data"].contains(word))
        {
            return entries
                .into_iter()
                .for_each(|(word, _, value)| out.extend(self.raw_entry(word, value)));
        }
        if !has("tag") {
            self.mistake(node.span, "the key `tag` is missing here");
        }
        let (overlay, children) = self.die_keys(node, "dies");
        overlay.open(DwTag(0), Vec::new(), children.is_some(), out);
        children
            .into_iter()
            .flatten()
            .for_each(|child| self.die(child, out));
        overlay.close(children.is_some(), out);
    }

    fn raw_entry(&mut self, word: &str, value: &Node) -> Option<InfoEntry> {
        Some(match word {
            "label" => InfoEntry::Label(self.label_of(value)?),
            "data" => InfoEntry::Raw(self.instructions(value, word, Language::Data)),
            _ => {
                let bytes = Operand::Bytes(self.decoder.bytes(value, word)?);
                InfoEntry::Raw(vec![Instruction::derived(
                    self.vocabulary,
                    Language::Data,
                    "bytes",
                    [bytes],
                )])
            }
        })
    }

    fn label_of(&mut self, node: &Node) -> Option<Label> {
        let name = self
            .decoder
            .scalar(node)
            .or_else(|| self.decoder.expected(node, "label", "a name"))?;
        Some(self.define(name, node.span))
    }

    fn die_keys<'n>(&mut self, node: &'n Node, key: &str) -> (Overlay, Option<&'n [Node]>)
    where
        't: 'n,
    {
        let (mut overlay, mut children, mut seen) = (Overlay::default(), None, Vec::new());
        let mut merged: HashMap<DwAt, usize> = HashMap::new();
        for (word, key_node, value) in self.entries(node, key) {
            let span = if value.span.length == 0 {
                key_node.span
            } else {
                value.span
            };
            if DIE_KEYS.contains(&word) {
                if seen.contains(&word) {
                    self.mistake(key_node.span, format!("`{word}` is given twice"));
                }
                seen.push(word);
            }

            match (word, &value.value) {
                ("tag", _) => {
                    let name = self.decoder.scalar(value).or_else(|| {
                        self.decoder
                            .mistakes
                            .add(span, "`tag` needs a name or a number")
                            .none()
                    });
                    overlay.tag = name
                        .and_then(|name| {
                            self.vocabulary
                                .names(Set::Tag)
                                .find(name, span, self.decoder.mistakes)
                        })
                        .map(DwTag);
                }
                (_, Yaml::Null) if DIE_KEYS.contains(&word) => {}
                ("label", _) => overlay.label = self.label_of(value),
                ("has_children", _) => overlay.has_children = self.decoder.flag(value, word),
                ("terminator", _) => {
                    overlay.lacks_terminator = self.decoder.flag(value, word) == Some(false)
                }
                ("code", _) => overlay.code = self.number(value, word, Wanted::Address),
                ("abbrev", _) => {
                    let code = self.decoder.integer(value).filter(|&code| code > 0);
                    overlay.abbrev = code
                        .or_else(|| self.decoder.expected(value, word, "a number from 1"))
                        .map(|code| Number::new(code).at(span));
                }
                ("children", Yaml::List(items)) => children = Some(&items[..]),
                ("attributes", Yaml::List(items)) => {
                    for (word, key_node, value) in items
                        .iter()
                        .flat_map(|item| self.entries(item, word))
                        .collect::<Vec<_>>()
                    {
                        let attribute =
                            self.keyed_attribute(word, key_node, value, &mut overlay.next);
                        overlay.repeated.extend(attribute);
                    }
                }
                ("children" | "attributes", _) => {
                    _ = self.decoder.expected::<()>(value, word, "a list")
                }
                ("bytes" | "data", _) => {
                    _ = self.mistake(
                        key_node.span,
                        format!("`{word}` makes an entry of its own, with no `tag` or attributes"),
                    )
                }
                _ => {
                    let Some(mut attribute) =
                        self.keyed_attribute(word, key_node, value, &mut overlay.next)
                    else {
                        continue;
                    };
                    if attribute.span.length == 0 {
                        attribute.span = span;
                    }
                    // An attribute that a merge key (`<<`) brought in is overridden, even under another spelling of its name.
                    if let Some(place) = merged.remove(&attribute.name) {
                        overlay.attributes[place] = attribute;
                    } else {
                        merged.extend(
                            (key_node.span < node.span)
                                .then_some((attribute.name, overlay.attributes.len())),
                        );
                        overlay.attributes.push(attribute);
                    }
                }
            }
        }
        let mut names: Vec<_> = overlay
            .attributes
            .iter()
            .map(|attribute| (attribute.name, attribute.span))
            .collect();
        names.sort_unstable();
        for pair in names.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let name = self.vocabulary.names(Set::Attribute).full_name(pair[1].0.0);
            self.mistake(pair[1].1, format!("{name} is given twice"))
                .help("for the fault, put the second in the list `attributes`");
        }
        (overlay, children)
    }

    fn keyed_attribute(
        &mut self,
        word: &str,
        key: &Node,
        value: &Node,
        next: &mut Option<Label>,
    ) -> Option<Attribute> {
        let names = self.vocabulary.names(Set::Attribute);
        let Some(name) = names
            .code(word)
            .or_else(|| u16::try_from(self.decoder.integer(key)?).ok())
            .map(DwAt)
        else {
            let help = || {
                if word.contains(':') {
                    "put a space after the colon".to_owned()
                } else {
                    "give a DW_AT_ name or a number up to 0xffff; a proposal can declare new names"
                        .to_owned()
                }
            };
            // A missing space is a likelier cause than a misspelling, so such a key gets no suggestion.
            let known = (!word.contains(':'))
                .then(|| names.all().chain(DIE_KEYS))
                .into_iter()
                .flatten();
            self.decoder.mistakes.unknown(
                key.span,
                "attribute",
                names.without_prefix(word),
                known,
                help,
            );
            return None;
        };
        if name == gimli::DW_AT_sibling {
            self.names.next = Some(*next.get_or_insert_with(|| self.object.label("sibling")));
        }
        let attribute = self.attribute(name, word, value);
        self.names.next = None;
        attribute
    }
}
