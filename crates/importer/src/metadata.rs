//! The debug metadata of an LLVM module, as its text form prints it.

use std::collections::HashMap;

/// A specialised node, such as `!DILocation(line: 3, scope: !12)`.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    /// `!12`, or the whole text of a node that has no number. Equal nodes have equal keys.
    pub key: &'m str,
    kind: &'m str,
    fields: &'m str,
}

#[derive(Default)]
pub struct Metadata<'m> {
    by_number: HashMap<&'m str, Node<'m>>,
    /// The first element of each tuple, such as `null` for `!7 = !{null, !8}`.
    first_elements: HashMap<&'m str, &'m str>,
}

impl<'m> Node<'m> {
    fn parse(key: &'m str, text: &'m str) -> Option<Self> {
        let (kind, fields) = text
            .trim_start_matches("distinct ")
            .strip_prefix('!')?
            .split_once('(')?;
        Some(Self { key, kind, fields })
    }

    pub fn is_subprogram(&self) -> bool {
        self.kind == "DISubprogram"
    }

    pub fn field(&self, name: &str) -> Option<&'m str> {
        let mut rest = self.fields;
        loop {
            let (key, after) = rest.split_once(": ")?;
            let value = first_value(after);
            if key == name {
                return Some(value);
            }
            rest = after[value.len()..].strip_prefix(", ")?;
        }
    }

    /// The value of a numeric field. LLVM leaves out a field whose value is 0.
    pub fn number(&self, name: &str) -> u32 {
        self.field(name)
            .and_then(|value| value.parse().ok())
            .unwrap_or(0)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.field(name)
            .map(unquote)
            .filter(|text| !text.is_empty())
    }
}

impl<'m> Metadata<'m> {
    /// Takes a line such as `!7 = distinct !DISubprogram(...)`, and ignores any other.
    pub fn add(&mut self, line: &'m str) {
        let Some((key, text)) = line.split_once(" = ") else {
            return;
        };
        if let Some(elements) = text.strip_prefix("!{") {
            self.first_elements.insert(key, first_value(elements));
        } else if let Some(node) = Node::parse(key, text) {
            self.by_number.insert(key, node);
        }
    }

    /// The `DICompileUnit` nodes, in no particular order.
    pub fn units(&self) -> impl Iterator<Item = Node<'m>> {
        let nodes = self.by_number.values().copied();
        nodes.filter(|node| node.kind == "DICompileUnit")
    }

    pub fn has_units(&self) -> bool {
        self.units().next().is_some()
    }

    pub fn get(&self, reference: &'m str) -> Option<Node<'m>> {
        self.by_number
            .get(reference)
            .copied()
            .or_else(|| Node::parse(reference, reference))
    }

    pub fn follow(&self, node: Node<'m>, field: &str) -> Option<Node<'m>> {
        self.get(node.field(field)?)
    }

    /// A node, then those that this field leads to. LLVM's verifier has ruled out cycles.
    pub fn chain(&self, first: Node<'m>, field: &str) -> impl Iterator<Item = Node<'m>> {
        std::iter::successors(Some(first), move |&node| self.follow(node, field))
            .take(self.by_number.len() + 1)
    }

    /// The function whose source a location is in.
    pub fn subprogram(&self, location: Node<'m>) -> Option<Node<'m>> {
        self.chain(location, "scope").find(Node::is_subprogram)
    }

    /// The lexical blocks around a location or a declaration from the inside out, and then its function.
    /// A `DILexicalBlockFile` only changes the file or the discriminator, and is no scope.
    pub fn local_scopes(&self, node: Node<'m>) -> impl Iterator<Item = Node<'m>> {
        let mut is_inside = true;
        (self.chain(node, "scope").skip(1))
            .take_while(move |scope| std::mem::replace(&mut is_inside, !scope.is_subprogram()))
            .filter(|scope| scope.kind != "DILexicalBlockFile")
    }

    /// The names of the variables of each lexical block, by the block's key.
    pub fn names_by_block(&self) -> HashMap<&'m str, Vec<String>> {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for &node in self.by_number.values() {
            if matches!(node.kind, "DILocalVariable" | "DIGlobalVariable")
                && let Some(block) = self.local_scopes(node).next()
                && block.kind == "DILexicalBlock"
            {
                names
                    .entry(block.key)
                    .or_default()
                    .extend(node.text("name"));
            }
        }
        names
    }

    /// Whether a `DISubprogram` has a result. Its type lists that first, with `null` for `void`.
    pub fn returns_value(&self, subprogram: Node<'m>) -> bool {
        let types = (self.follow(subprogram, "type")).and_then(|r#type| r#type.field("types"));
        let result = types.and_then(|types| self.first_elements.get(types));
        result.is_some_and(|result| result.starts_with('!'))
    }
}

/// The value at the start of the text, up to the comma or bracket that ends it.
pub fn first_value(text: &str) -> &str {
    let (mut depth, mut is_quoted) = (0_usize, false);
    let is_end = |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '{' => depth += 1,
            ',' | ')' | '}' if depth == 0 => return true,
            ')' | '}' => depth -= 1,
            _ => {}
        }
        false
    };
    &text[..text.find(is_end).unwrap_or(text.len())]
}

/// A string of the IR, where `\XX` is a byte and `\\` a backslash.
pub fn unquote(text: &str) -> String {
    let mut rest = text.trim_matches('"');
    let mut bytes = Vec::new();
    while let Some((before, after)) = rest.split_once('\\') {
        let byte = after
            .get(..2)
            .and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([byte.unwrap_or(b'\\')]));
        rest = after
            .get(if byte.is_some() { 2 } else { 1 }..)
            .unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_found_past_strings_and_nested_nodes() {
        let mut metadata = Metadata::default();
        metadata.add(
            r#"!1 = distinct !DISubprogram(name: "operator()(a, line: 9\22\\\C3\A9", line: 7)"#,
        );
        let location = metadata
            .get("!DILocation(scope: !1, inlinedAt: !DILocation(line: 2, scope: !1), column: 5)")
            .unwrap();
        assert_eq!((location.number("line"), location.number("column")), (0, 5));
        assert_eq!(
            metadata
                .follow(location, "inlinedAt")
                .unwrap()
                .number("line"),
            2
        );
        let subprogram = metadata.subprogram(location).unwrap();
        assert_eq!(
            subprogram.text("name").unwrap(),
            "operator()(a, line: 9\"\\é"
        );
        assert_eq!(subprogram.number("line"), 7);
    }
}
