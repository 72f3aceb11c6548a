//! The way from an object to one of its members or elements, as C writes it.

use std::ops::Range;

use opdwarf_dwarf::meaning::types::Type;

use crate::answer::Member;

/// The way from an object to a part of it, as in `[2].point.x`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct MemberPath {
    pub text: String,
    /// Where the outermost member's name lies in the text.
    outermost: Option<Range<usize>>,
}

impl MemberPath {
    pub fn with_member(&self, name: &str) -> Self {
        let dot = if self.text.is_empty() { "" } else { "." };
        let text = format!("{}{dot}{name}", self.text);
        let own = text.len() - name.len()..text.len();
        Self {
            outermost: self.outermost.clone().or(Some(own)),
            text,
        }
    }

    pub fn with_subscripts(&self, subscripts: &str) -> Self {
        Self {
            text: format!("{}{subscripts}", self.text),
            ..self.clone()
        }
    }

    /// Turns `bits[0]` into `bits[]`.
    pub fn forget_last_index(&mut self) {
        if let Some(bracket) = self.text.rfind('[')
            && self
                .outermost
                .as_ref()
                .is_none_or(|name| name.end <= bracket)
        {
            self.text.replace_range(bracket.., "[]");
        }
    }

    /// Without the subscripts of an object that is itself an array. None if no member is left.
    pub fn member(&self, ty: Type<'_, '_>) -> Option<Member> {
        let outermost = self.outermost.clone()?;
        Some(Member {
            path: self.text[outermost.start..].to_owned(),
            name: self.text[outermost].to_owned(),
            type_name: ty.name(),
        })
    }
}
